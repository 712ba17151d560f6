/* File-system results as runs, with the tables and words that text and HTML both make of them. */
#ifndef RAWIO_CMD_FS_SHOW_FS_RUNS_H
#define RAWIO_CMD_FS_SHOW_FS_RUNS_H

#include "report/tables/rows.h"
#include "report/view.h"

/* The rows that share an ID and a run number: one line of Bonnie++'s table. */
struct fs_run_rows {
    char name[ID_LIMIT + 16];            /* the ID, numbered if it has several runs */
    const struct result *first;          /* any row has the settings of the whole run */
    const struct result *of[TEST_COUNT]; /* NULL for a test that was skipped */
};

/* Points into the document. Freed with free(runs.items). */
typedef LIST(struct fs_run_rows) fs_run_list;

fs_run_list fs_runs_of(const struct document *document);

/* Adds what is known of the settings: "1 GiB file, 8 KiB chunks, 16384 empty files". */
void describe_fs_run(const struct fs_run_rows *run, struct buffer *out);

/* The test's name, and for a per-character test its meaning: "putc stdio". */
struct label fs_test_label(const struct result *row);

/* What rawio's own stat tests leave unmeasured; NULL if the rows have none of them. */
const char *fs_stat_caveat(const row_list *rows);

/* Grouped by test, with the columns that some row has a figure for. */
struct table fs_runs_table(const fs_run_list *runs);

/* The rows that --raw held against a raw device; only headings if there are none. */
struct table fs_shares_table(const fs_run_list *runs);

extern const struct view fs_view;

/* Its parts. */
text_section text_fs;
html_section html_fs;

#endif
