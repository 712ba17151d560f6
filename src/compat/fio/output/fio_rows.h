/* The figures that all of fio's formats show. One that was not measured is 0, as in fio. */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_ROWS_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_ROWS_H

#include "base/stats.h"
#include "compat/fio/fio_job.h"
#include "compat/fio/output/fio_disks.h"
#include "compat/fio/output/fio_idleness.h"

#define FIO_DEPTH_CLASSES 7
#define FIO_LATENCY_CLASSES 32

/* In nanoseconds. */
struct fio_latency {
    uint64_t count, min, max;
    double mean, deviation;
    uint64_t percentiles[FIO_MOST_PERCENTILES];
    const struct latency *source;
};

/* Of a rate, taken over one window of time after another. */
struct fio_samples {
    struct moments moments;
    double min, max;
};

struct fio_priority {
    unsigned io_class, level;
    struct fio_latency latency; /* the whole under lat_percentiles, or else the completion */
};

struct fio_direction {
    struct op_figures sum;
    struct fio_samples kib_per_s, iops;
    /* The rest come from fio_report_finish(). */
    uint64_t runtime_ms;
    double bytes_per_s, ios_per_s;
    double group_pct; /* of the group's bandwidth */
    struct fio_latency latency;
    struct fio_latency submission, completion; /* without the first, the second is all of it */
    LIST(struct fio_priority) priorities;      /* empty unless the I/Os had several */
};

/* A clone, or under group_reporting several. */
struct fio_row {
    const struct fio_job *job; /* the first */
    unsigned clones;
    int error;
    unsigned failed; /* of the clones; an error that was passed over fails none */
    struct fio_direction of[FIO_DIRECTIONS];
    struct latency flushes;
    double longest_seconds[FIO_DIRECTIONS], total_seconds, user_seconds, sys_seconds;
    struct run_counts counts;
    bool queued; /* a clone had a depth above 1 */
    /* The rest come from fio_report_finish(). */
    struct fio_latency flush_latency;
    double user_pct, sys_pct;
    double depth_pct[FIO_DEPTH_CLASSES], batch_pct[FIO_DEPTH_CLASSES];
    double latency_pct[FIO_LATENCY_CLASSES];
};

/* One direction of all the rows of a group. */
struct fio_group_sum {
    uint64_t bytes, least_ms, most_ms;
    double bytes_per_s, least_bytes_per_s, most_bytes_per_s;
};

struct fio_report {
    const struct fio_job_set *set;
    LIST(struct fio_row) rows;
    fio_disk_list disks;
    /* NULL in a status, and the second unless it was asked for. */
    const struct document *document;
    const struct fio_idleness *idleness;
    uint64_t unix_ms, elapsed_s;
    char date[32];
};

struct fio_latency_class {
    const char *unit, *label; /* "us", "250" */
    uint64_t below_ns;
};

extern const struct fio_latency_class fio_latency_classes[FIO_LATENCY_CLASSES];
extern const char *const fio_depth_labels[FIO_DEPTH_CLASSES],
    *const fio_batch_labels[FIO_DEPTH_CLASSES];

void fio_samples_add(struct fio_samples *samples, double value);
double fio_samples_deviation(const struct fio_samples *samples);

void fio_report_add(struct fio_report *report, struct fio_row *row, const struct result *result);
void fio_report_finish(struct fio_report *report, uint64_t elapsed_ns);
void fio_report_free(struct fio_report *report);

/* The rows of a group follow each other. */
bool fio_row_begins_group(const struct fio_report *report, const struct fio_row *row);
struct fio_group_sum fio_report_group(const struct fio_report *report, const struct fio_row *first,
                                      enum io_op op);

/* The formats. */
void fio_write_normal(const struct fio_report *report, struct buffer *out);
void fio_write_terse(const struct fio_report *report, unsigned version, struct buffer *out);
void fio_write_json(const struct fio_report *report, bool with_bins, struct buffer *out);

/* What the normal format prints before the run. */
void fio_write_banner(const struct fio_job_set *set, struct buffer *out);

#endif
