#include "cmd/report/show/sum_view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/html/html.h"
#include "report/text/sections.h"

static void add_flags(struct table *table, const struct result *row)
{
    char flags[80] = "";
    FOR_EACH (const struct warning, warning, row->warnings) {
        const char *suffix = strstr(warning->code, "-rank");
        if (suffix)
            TEXT_APPEND(flags, "%s%.*s", *flags ? ", " : "", (int)(suffix - warning->code),
                        warning->code);
    }
    table_cell(table, "%s", flags);
    table_tone(table, TONE_WARN);
}

static void add_speed(struct table *table, const struct result *sum, double speed)
{
    enum metric_id id = metric_of_speed(sum);
    double total = metric_value(sum, id);
    table_cell(table, "%s", figure_label(isnan(total) ? NAN : speed, metrics[id].unit).text);
    table_cell(table, "%s", id == METRIC_IOPS ? "/sec" : "K/sec");
    table_cell(table, "%s", figure_label(100 * speed / total, UNIT_PERCENT).text);
}

static void add_row(struct table *table, const struct result *sum, const struct result *row)
{
    const struct rank *rank = &row->rank;
    bool counts = metric_of_speed(row) == METRIC_IOPS;
    table_cell(table, "%s", *row->load ? row->load : test_names[row->test]);
    if (row == sum) {
        table_cell(table, "%s", row->total ? "total" : "sum");
        table_cell(table, "%" PRIu32 " of %" PRIu32, rank->summed, rank->count);
        add_speed(table, sum, counts ? row->iops : row->kib_per_s);
        table_cell(table, "%s", "");
    } else {
        table_cell(table, "%" PRIu32, rank->index);
        table_cell(table, "%s", row->host.name);
        add_speed(table, sum, counts ? rank->overlap_iops : rank->overlap_kib_per_s);
        table_cell(table, "+%ss", figure_label(rank->late_seconds, UNIT_SECONDS).text);
    }
    table_cell(table, "%s", figure_label(rank->overlap_pct, UNIT_PERCENT).text);
    add_flags(table, row);
}

static struct table sum_table(const struct document *document)
{
    struct table table = {.layout = "irirlrrrl"};
    table_headings(&table, "Test", "Rank", "Host", "Speed", "", "%Sum", "Start", "%Overlap", "",
                   NULL);
    const struct result *sum = NULL;
    FOR_EACH (const struct result, row, document->results) {
        if (row->rank.summed) {
            sum = row;
            table_gap(&table);
        }
        if (sum && (size_t)(row - sum) <= sum->rank.summed)
            add_row(&table, sum, row);
    }
    return table;
}

static void text_sum(const struct document *document, const struct report_style *style,
                     struct buffer *out)
{
    struct table table = sum_table(document);
    if (table_has_rows(&table))
        text_heading(out, style, "While all ranks were at work");
    text_table(&table, style, out);
}

static void html_sums(const struct document *document, struct buffer *out)
{
    struct table table = sum_table(document);
    if (table_has_rows(&table)) {
        html(out, "<section><h2>While all ranks were at work</h2><p class=lead>The sum counts only "
                  "the time that the ranks had in common. Start is a rank's delay after the first, "
                  "and %%Overlap the share of its own time that was counted.</p>");
        html_table(out, &table);
        html(out, "</section>\n");
    }
    table_free(&table);
}

const struct view sum_view = {
    .text = text_sum,
    .in_text = POSITION_BELOW_ROWS,
    .html = html_sums,
    .in_page = POSITION_ABOVE_ROWS,
};
