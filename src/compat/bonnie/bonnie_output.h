/* One run in the tables and CSV of Bonnie and Bonnie++. */
#ifndef RAWIO_COMPAT_BONNIE_BONNIE_OUTPUT_H
#define RAWIO_COMPAT_BONNIE_BONNIE_OUTPUT_H

#include "result/document.h"

enum bonnie_dialect { BONNIE, BONNIEPP_1_03, BONNIEPP_1_98 };

struct bonnie_run {
    enum bonnie_dialect dialect;
    const char *label; /* from bonnie_safe_label() */
    const struct fs_detail *load;
    uint32_t workers;
    uint64_t seed;
    const struct document *document; /* a result for each test that was not skipped */
};

/*
 * The programs that read these formats know no quoting and escape nothing, so whatever could shift
 * a field, or become markup or a spreadsheet's formula, is replaced by an underscore.
 */
void bonnie_safe_label(const char *label, char *safe, size_t size);

void bonnie_table(const struct bonnie_run *run, struct buffer *out);

/* Bonnie's alone. */
void bonnie_html_row(const struct bonnie_run *run, struct buffer *out);

/* Bonnie++'s alone. */
void bonnie_csv_header(enum bonnie_dialect dialect, struct buffer *out);
void bonnie_csv(const struct bonnie_run *run, struct buffer *out);

#endif
