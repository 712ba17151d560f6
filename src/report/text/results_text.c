/* The table of results and what stands below it. */
#include <stdlib.h>

#include "report/text/sections.h"

void text_details(detail_list *details, const row_list *all, const struct report_style *style,
                  struct buffer *out)
{
    if (details->count > 0)
        text_gap(out);
    details_name_rows(details, all);
    FOR_EACH (const struct detail, detail, *details) {
        text_item(out, style, detail->tone, *detail->label ? detail->label : "Job", LABEL_COLUMNS,
                  "%s", detail->sentence.data);
    }
    details_free(details);
}

void text_next_table(struct table table, const struct report_style *style, struct buffer *out)
{
    if (table_has_rows(&table))
        text_gap(out);
    text_table(&table, style, out);
}

/* Whoever chooses the columns also chooses how wide the table is. */
static void write_main_table(const row_list *rows, const struct report_style *style,
                             struct buffer *out)
{
    if (!style->columns) {
        text_next_table(rows_table(rows, COLUMNS_MAIN), style, out);
        return;
    }
    struct table table = rows_table_of(rows, style->columns);
    text_gap(out);
    text_table_in_full(&table, style, out);
}

static void write_fact(const char *label, const char *name, struct buffer *fact,
                       const struct report_style *style, struct buffer *out)
{
    if (fact->length > 0)
        text_item(out, style, TONE_STRONG, label, LABEL_COLUMNS, "%s%s%s", name, *name ? ": " : "",
                  fact->data);
    buffer_free(fact);
}

static void write_setting(const struct document *document, const row_list *rows,
                          const struct report_style *style, struct buffer *out)
{
    struct buffer fact = {0};
    row_list targets = rows_by_target(rows);
    text_gap(out);
    FOR_EACH_ROW (row, targets) {
        describe_target(&row->target, &fact);
        write_fact("Target", row->id, &fact, style, out);
    }
    free(targets.items);
    describe_host(&document->host, &fact);
    write_fact("Host", "", &fact, style, out);
    buffer_add(&fact, document->started);
    write_fact("Started", "", &fact, style, out);
}

void text_results(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_RAW);
    if (rows.count == 0)
        return;
    write_main_table(&rows, style, out);
    text_next_table(directions_table(&rows, false), style, out);
    text_next_table(alone_table(&rows), style, out);
    detail_list details = {0};
    details_on_jobs(&details, &rows, style->verbose);
    details_on_phases(&details, &rows);
    details_on_figures(&details, &rows);
    FOR_EACH_VIEW (view)
        if (view->has_intervals && view_has_items(view, document) && !style->verbose)
            details_drop(&details, REPEATS_LABEL);
    text_details(&details, &rows, style, out);
    free(rows.items);
}

void text_verbose(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_ALL);
    if (style->verbose && rows.count > 0) {
        text_next_table(rows_table(&rows, COLUMNS_LATENCY), style, out);
        text_next_table(rows_table(&rows, COLUMNS_WORK), style, out);
        write_setting(document, &rows, style, out);
    }
    free(rows.items);
}

void text_classic(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_ALL);
    struct table table = rows_table(&rows, COLUMNS_CLASSIC);
    text_table_in_full(&table, style, out);
    FOR_EACH_ROW (row, rows)
        if (!row->complete)
            text_item(out, style, TONE_BAD, "Incomplete:", 2, "%s %s", test_names[row->test],
                      row_classic_id(row).text);
    free(rows.items);
}
