/* CSV as RFC 4180 has it. The columns are a promise: later releases add only at the end. */
#ifndef RAWIO_REPORT_CSV_H
#define RAWIO_REPORT_CSV_H

#include "result/document.h"

/* A line for each result, and for each item of a view that has lines of its own. */
void csv_write(const struct document *document, struct buffer *out);

/* One line for an object of plain members; with no object, their headings. */
void csv_write_object(const struct schema *schema, const void *object, struct buffer *out);

/* The code that writes a row writes the header too, so the two cannot differ. */
struct csv {
    struct buffer *out;
    const struct document *document;
    const char *part; /* a prefix for the headings */
    bool header;
    bool blank;
    bool in_line;
};

/* Where a view may add columns to a result's line. Those of a release never move. */
enum csv_stretch { CSV_AFTER_PROMISES, CSV_AFTER_ANSWER, CSV_AFTER_FIGURES };

/* Returns whether the value is wanted. */
bool csv_start_cell(struct csv *csv, const char *prefix, const char *name);
void csv_truth_cell(struct csv *csv, const char *name, bool applies, bool value);

/* A column for each of the keys, which spaces divide. What JSON leaves out is empty here. */
void csv_member_cells(struct csv *csv, const char *prefix, const struct schema *schema,
                      const void *object, const char *keys);
void csv_warnings_cell(struct csv *csv, const warning_list *warnings);
void csv_identity_cells(struct csv *csv, const struct target_facts *target);
void csv_run_cells(struct csv *csv, const struct host_facts *host);
void csv_fault_cells(struct csv *csv, const fault_list *faults, uint64_t unlisted_bytes);
void csv_reasons_cell(struct csv *csv, const remark_list *remarks);

#endif
