/* In place of the usual table: a row for each load, and the knees. */
#include <math.h>
#include <stdlib.h>

#include "cmd/sweep/show/sweep_view.h"
#include "report/text/sections.h"

#define BAR_COLUMNS 8

static bool is_knee(const struct document *document, const struct result *row)
{
    FOR_EACH (const struct knee, knee, knees_of(document))
        if (knee_is_at(knee, row))
            return true;
    return false;
}

struct sweep_columns {
    bool loads;
    const struct metric_list *figures;
};

static void add_row(struct table *table, const struct document *document, const struct result *row,
                    const struct sweep_columns *columns, const char *bar)
{
    if (row->test == TEST_MX)
        table_cell(table, "%s %u%%", test_names[row->test], mix_pct(row->job.load.mix, IO_READ));
    else
        table_cell(table, "%s", test_names[row->test]);
    if (columns->loads)
        table_cell(table, "%s", row->load);
    table_cell(table, "%s", row->id);
    table_cell(table, "%s", record_label(row->job.record_min, row->job.record_max).text);
    table_cell(table, "%u", row->workers);
    table_cell(table, "%u", row->depth);
    for (size_t i = 0; i < columns->figures->count; i++)
        table_metric(table, row, columns->figures->ids[i]);
    table_cell(table, "%s%s%s", bar, *bar ? " " : "",
               !row->complete           ? "*"
               : is_knee(document, row) ? "knee"
                                        : sweep_company(document, row).text);
}

static struct table start_table(const struct sweep_columns *columns)
{
    struct table table = {0};
    table_column(&table, 'l', "Test");
    if (columns->loads)
        table_column(&table, 'i', "Load");
    table_column(&table, 'i', "ID");
    table_column(&table, 'r', "Record");
    table_column(&table, 'r', "-p");
    table_column(&table, 'r', "-q");
    for (size_t i = 0; i < columns->figures->count; i++)
        table_column(&table, 'r', metric_heading(columns->figures->ids[i]).text);
    table_column(&table, 'l', "");
    return table;
}

static struct table sweep_table(const struct document *document, const row_list *rows,
                                const struct report_style *style)
{
    static const struct metric_list usual = {
        4, {METRIC_KIB_PER_S, METRIC_IOPS, METRIC_P50, METRIC_P99}};
    struct sweep_columns columns = {rows_have_loads(rows),
                                    style->columns ? style->columns : &usual};
    struct table table = start_table(&columns);
    for (size_t first = 0; first < rows->count;) {
        row_list group = rows_of_test(rows, first);
        double peak = 0;
        FOR_EACH_ROW (row, group)
            peak = fmax(peak, row->kib_per_s);
        for (size_t i = 0; i < group.count; i++, first++) {
            const struct result *row = group.items[i];
            if (first > 0 && (i == 0 || !text_equal(row->id, group.items[i - 1]->id)))
                table_gap(&table);
            struct bar bar = text_bar(row->kib_per_s > 0 ? row->kib_per_s / peak : 0, BAR_COLUMNS);
            add_row(&table, document, row, &columns, style->terminal ? bar.text : "");
        }
    }
    return table;
}

static void write_job(const row_list *rows, const struct report_style *style, struct buffer *out)
{
    if (rows->count == 0)
        return;
    struct buffer job = sweep_job(rows);
    text_gap(out);
    text_item(out, style, TONE_PLAIN, "Job", LABEL_COLUMNS, "-p workers at depth -q; %s",
              buffer_text(&job));
    buffer_free(&job);
}

void text_sweep(const struct document *document, const struct report_style *style,
                struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_RAW);
    struct table table = sweep_table(document, &rows, style);
    if (rows.count > 0)
        text_gap(out);
    (style->columns ? text_table_in_full : text_table)(&table, style, out);
    text_next_table(directions_table(&rows, true), style, out);
    write_job(&rows, style, out);
    FOR_EACH (const struct knee, knee, knees_of(document)) {
        text_item(out, style, TONE_STRONG, "Knee", LABEL_COLUMNS, "%s %s: %s",
                  result_key_title(knee_key(knee)).text, knee->id, knee->sentence);
    }
    detail_list details = {0};
    if (style->verbose)
        details_on_jobs(&details, &rows, true);
    details_on_short_overlaps(&details, &rows);
    details_on_figures(&details, &rows);
    text_details(&details, &rows, style, out);
    free(rows.items);
}
