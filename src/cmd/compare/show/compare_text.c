/* Below the usual rows: for each test the ratios to the baseline, and the verdicts in words. */
#include <math.h>

#include "cmd/compare/show/compare_tables.h"
#include "report/text/sections.h"

#define VERDICT_COLUMNS 9
#define BAR_COLUMNS 20

static enum tone tone_of(const struct comparison *comparison, enum judged_figure figure)
{
    return figure == comparison->judged_on ? comparison_tone(comparison->verdict) : TONE_PLAIN;
}

static void add_figure(struct table *table, const struct comparison *comparison,
                       enum judged_figure figure)
{
    table_cell(table, "%s", estimate_label(comparison_figure(comparison, figure)).text);
    table_tone(table, tone_of(comparison, figure));
}

static void add_bar(struct table *table, const char *id, double ratio, double longest)
{
    table_cell(table, "%s", id);
    table_cell(table, "%s", text_bar(ratio > 0 ? ratio / longest : 0, BAR_COLUMNS).text);
    table_cell(table, "%s", estimate_label((struct estimate){ratio, NAN, NAN}).text);
}

static void write_bars(const struct comparison *first, const struct comparison *end,
                       const struct report_style *style, struct buffer *out)
{
    double longest = 1;
    for (const struct comparison *comparison = first; comparison < end; comparison++)
        longest = fmax(longest, comparison->ratio);
    struct table table = {.layout = "ilr"};
    table_headings(&table, "ID", "Throughput", "", NULL);
    add_bar(&table, first->baseline, 1, longest);
    for (const struct comparison *comparison = first; comparison < end; comparison++) {
        add_bar(&table, comparison->id, comparison->ratio, longest);
        table_tone(&table, tone_of(comparison, JUDGED_THROUGHPUT));
    }
    text_table(&table, style, out);
    text_gap(out);
}

/* The p99 of each operation that some comparison has by itself. */
static void write_operations(const struct comparison *first, const struct comparison *end,
                             const struct report_style *style, struct buffer *out)
{
    enum judged_figure shown[JUDGED_FLUSH_P99];
    size_t count = 0;
    for (enum judged_figure figure = JUDGED_READ_P99; figure <= JUDGED_FLUSH_P99; figure++)
        for (const struct comparison *comparison = first; comparison < end; comparison++)
            if (comparison_figure(comparison, figure).ratio > 0) {
                shown[count++] = figure;
                break;
            }
    struct table table = {0};
    table_column(&table, 'i', "ID");
    for (size_t i = 0; i < count; i++)
        table_column(&table, 'l', judged_figure_title(shown[i]));
    for (const struct comparison *comparison = first; count > 0 && comparison < end; comparison++) {
        table_cell(&table, "%s", comparison->id);
        for (size_t i = 0; i < count; i++)
            add_figure(&table, comparison, shown[i]);
    }
    text_next_table(table, style, out);
}

static void write_group(const struct comparison *first, const struct comparison *end,
                        const struct report_style *style, struct buffer *out)
{
    text_heading(out, style, "%s against %s", result_key_title(comparison_key(first)).text,
                 first->baseline);
    if (style->terminal)
        write_bars(first, end, style, out);
    struct table table = {.layout = "illl"};
    table_headings(&table, "ID", "Throughput", "p99 latency", "CPU per I/O", NULL);
    for (const struct comparison *comparison = first; comparison < end; comparison++) {
        table_cell(&table, "%s", comparison->id);
        add_figure(&table, comparison, JUDGED_THROUGHPUT);
        add_figure(&table, comparison, JUDGED_P99);
        table_cell(&table, "%s", estimate_label(comparison->cpu_per_io).text);
    }
    text_table(&table, style, out);
    write_operations(first, end, style, out);
    for (const struct comparison *comparison = first; comparison < end; comparison++)
        text_item(out, style, comparison_tone(comparison->verdict),
                  comparison_verdict_names[comparison->verdict], VERDICT_COLUMNS, "%s",
                  comparison->sentence);
}

void text_compare(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    if (comparisons_of(document).count == 0)
        return;
    const struct comparison *first = comparisons_of(document).items;
    const struct comparison *last = first + comparisons_of(document).count;
    for (const struct comparison *end = first; first < last; first = end) {
        while (end < last && share_baseline(first, end))
            end++;
        write_group(first, end, style, out);
    }
    struct buffer legend = comparisons_legend(document);
    text_gap(out);
    text_paragraph(out, 0, "%s", legend.data);
    buffer_free(&legend);
}
