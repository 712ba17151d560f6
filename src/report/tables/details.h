/* What there is to say of results besides their figures, in words that text and HTML share. */
#ifndef RAWIO_REPORT_TABLES_DETAILS_H
#define RAWIO_REPORT_TABLES_DETAILS_H

#include "base/string_map.h"
#include "report/tables/rows.h"

/* Said once, however many rows it is true of. */
struct detail {
    const char *label; /* "Cliff", or a warning's code */
    enum tone tone;
    struct buffer text;
    row_list rows;
    bool names_its_rows;
    struct buffer sentence; /* from details_name_rows(): "RR da2: the text" */
};

/* A LIST() with an index. Starts zeroed. */
typedef struct {
    struct detail *items;
    size_t count;
    struct string_map numbers; /* from 1, by label and text */
} detail_list;

/* Takes the text. Nothing is said, and NULL returned, if it is empty. */
struct detail *detail_add(detail_list *details, const struct result *row, const char *label,
                          enum tone tone, struct buffer *text);

/* The job and engine that the figures are of. */
void details_on_jobs(detail_list *details, const row_list *rows, bool verbose);

#define REPEATS_LABEL "Repeats"
#define MERGED_LABEL "Merged"

/* Incomplete rows, repeats, steady state, service time, flushes, cliffs and promises. */
void details_on_figures(detail_list *details, const row_list *rows);

/* For how long the rows of a phase overlapped, and what they kept of their speed alone. */
void details_on_phase(detail_list *details, const row_list *phase, const row_list *all);
void details_on_phases(detail_list *details, const row_list *rows);
void details_on_short_overlaps(detail_list *details, const row_list *rows);

/* Each with all its evidence. */
void details_on_warnings(detail_list *details, const row_list *rows);

/* Names each detail's rows in the fewest words that single them out among `all`. */
void details_name_rows(detail_list *details, const row_list *all);

/* Only once nothing more will be added. */
void details_drop(detail_list *details, const char *label);
void details_free(detail_list *details);

/* Adds the next of a list of phrases. */
#define PHRASE(out, ...) \
    (buffer_add(out, (out)->length > 0 ? ", " : ""), buffer_format(out, __VA_ARGS__))

/* Each adds to `out` a phrase of what is known, which may be nothing. */
void describe_target(const struct target_facts *target, struct buffer *out);
void describe_host(const struct host_facts *host, struct buffer *out);

/* "200 MiB/s" and "2 min 5 s"; a dash for what is not known. */
struct label speed_label(double kib_per_s);
struct label seconds_label(double seconds);

#endif
