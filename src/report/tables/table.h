/*
 * Rows and columns of plain text, which text.h lays out for a terminal and html.h for a page.
 *
 *     struct table table = {.layout = "lir"};
 *     table_headings(&table, "Test", "ID", "K/sec", NULL);
 *     table_cell(&table, "%s", test_names[result->test]);
 *     table_cell(&table, "%s", result->id);
 *     table_metric(&table, result, METRIC_KIB_PER_S);
 *     text_table(&table, style, out);
 */
#ifndef RAWIO_REPORT_TABLES_TABLE_H
#define RAWIO_REPORT_TABLES_TABLE_H

#include "result/metric.h"

#define TABLE_MOST_COLUMNS (MOST_CHOSEN_METRICS + 8)

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_WARN, TONE_BAD };

struct cell {
    struct buffer text; /* as given: the writers make it safe */
    enum tone tone;
    bool starts_group;
};

struct table {
    /*
     * A letter a column: l left, r right, i an ID, t other text. To fit a terminal, an ID is
     * shortened and spelled out below the table, and other text is cut.
     */
    char layout[TABLE_MOST_COLUMNS + 1];
    LIST(struct cell) cells; /* row after row; the first row is the headings */
    bool gap_wanted;
};

/* Adds a column and its heading, before there is a row. */
void table_column(struct table *table, char kind, const char *heading);

/* A row ends when it has a cell for each letter of the layout. */
void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
void table_headings(struct table *table, ...) __attribute__((sentinel));
void table_metric(struct table *table, const struct result *result, enum metric_id id);
void table_tone(struct table *table, enum tone tone); /* of the last cell */
void table_gap(struct table *table);                  /* the next row starts a group */
bool table_has_rows(const struct table *table);
void table_free(struct table *table);

#endif
