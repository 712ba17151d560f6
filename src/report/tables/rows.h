/* Selections of a document's results, and the tables that text and HTML both make of them. */
#ifndef RAWIO_REPORT_TABLES_ROWS_H
#define RAWIO_REPORT_TABLES_ROWS_H

#include "report/tables/table.h"
#include "result/document.h"

enum row_kinds {
    ROWS_RAW = 1,
    ROWS_FS = 2,
    ROWS_MATRIX = 4, /* of the ssd profile, which has tables of its own */
    ROWS_ALL = ROWS_RAW | ROWS_FS | ROWS_MATRIX
};

/* Points into a document. Freed with free(rows.items). */
typedef LIST(const struct result *) row_list;

#define FOR_EACH_ROW(row, rows)                               \
    for (const struct result *row, **row##_at = (rows).items; \
         row##_at && row##_at < (rows).items + (rows).count && (row = *row##_at); row##_at++)

/* Grouped by test, the tests in the order that they first appear, and each one's totals last. */
row_list rows_by_test(const struct document *document, enum row_kinds kinds);

/* The key of a row's group: a total stands with the rows that it adds up. */
struct result_key row_group_key(const struct result *row);

/* Each named load, and each mix with other shares, is a test of its own. */
bool rows_share_test(const struct result *a, const struct result *b);

/* The rows from `first` on that have its test. */
row_list rows_of_test(const row_list *rows, size_t first);

/* The first row of each target. */
row_list rows_by_target(const row_list *rows);

/* The rows of each phase that has several. Sums of ranks are in none. */
typedef LIST(row_list) phase_list;

phase_list rows_by_phase(const row_list *rows);
void phases_free(phase_list *phases);

/* "sdb", or with a named load "sdb/reader". */
struct row_id {
    char text[ID_LIMIT + LOAD_NAME_LIMIT];
};

struct row_id row_classic_id(const struct result *row);

/* Whether IOPS say more of it than bytes a second do. */
bool row_has_small_records(const struct result *row);

/* A row that sums up others says nothing of this: each of those does. */
static inline bool result_is_verified(const struct result *row)
{
    return row->job.load.verify && !row->total && !row->rank.summed;
}

/* Its speed as a share of its speed alone. */
double row_kept_pct(const struct result *row);

#endif
