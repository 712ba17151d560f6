/* What a search found, in each format. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/sweep/limit.h"
#include "cmd/sweep/show/sweep_view.h"
#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/text/sections.h"

#define CHART_COLUMNS 24

static double order_of(const struct run_summary *run)
{
    return run->rate > 0 ? run->rate : INFINITY;
}

/* Stable, so that a confirming run follows the one that it confirms. */
static run_list limit_runs_by_rate(const struct limit *limit)
{
    run_list sorted = {0};
    FOR_EACH (const struct run_summary, run, limit->runs) {
        if (sorted.count == MOST_SEARCH_RUNS)
            break;
        struct run_summary *at = LIST_ADD(sorted);
        for (; at > sorted.items && order_of(at - 1) > order_of(run); at--)
            at[0] = at[-1];
        *at = *run;
    }
    return sorted;
}

/* The scale runs from half the least latency to the greatest. */
static size_t chart_column(const struct limit *limit, uint64_t ns)
{
    double least = (double)limit->max_p99_ns, most = least;
    FOR_EACH (const struct run_summary, run, limit->runs) {
        least = fmin(least, (double)run->p99_ns);
        most = fmax(most, (double)run->p99_ns);
    }
    least = fmax(least, 1) / 2;
    double share = log(fmax((double)ns, 1) / least) / log(fmax(most, 1) / least);
    return (size_t)round(share * (CHART_COLUMNS - 2));
}

/* However near the limit a p99 is, its bar ends on the right side of the line. */
static void add_chart_cell(struct table *table, const struct limit *limit, uint64_t p99_ns)
{
    char bar[CHART_COLUMNS + 1] = "";
    size_t line = chart_column(limit, limit->max_p99_ns), length = chart_column(limit, p99_ns);
    if (p99_ns > limit->max_p99_ns)
        length = length > line ? length + 1 : line + 2;
    memset(bar, ' ', line);
    memset(bar, '#', length);
    bar[line] = '|';
    table_cell(table, "%s", bar);
}

static struct table limit_table(const struct limit *limit, bool chart)
{
    struct table table = {.layout = "rrrrrl"};
    table_headings(&table, "Asked", "IOPS", "K/sec", "p50", "p99", "", NULL);
    struct label heading;
    TEXT_FORMAT(heading.text, "p99; | is %s", latency_label((double)limit->max_p99_ns).text);
    if (chart)
        table_column(&table, 'l', heading.text);
    run_list runs = limit_runs_by_rate(limit);
    FOR_EACH (const struct run_summary, run, runs) {
        if (run->rate > 0)
            table_cell(&table, "%.*f", run->rate < 100 ? 1 : 0, run->rate);
        else
            table_cell(&table, "no pace");
        table_cell(&table, "%s", figure_label(run->iops, metrics[METRIC_IOPS].unit).text);
        table_cell(&table, "%s", figure_label(run->kib_per_s, UNIT_KIB_PER_S).text);
        table_cell(&table, "%s", latency_label((double)run->p50_ns).text);
        table_cell(&table, "%s", latency_label((double)run->p99_ns).text);
        table_cell(&table, "%s", run->kept ? "kept" : run->rate > 0 ? "missed" : "");
        table_tone(&table, run->kept ? TONE_GOOD : TONE_BAD);
        if (chart)
            add_chart_cell(&table, limit, run->p99_ns);
    }
    free(runs.items);
    return table;
}

static void text_limits(const struct document *document, const struct report_style *style,
                        struct buffer *out)
{
    FOR_EACH (const struct limit, limit, limits_of(document)) {
        struct result_title title = result_key_title(limit_key(limit));
        struct table table = limit_table(limit, true);
        text_heading(out, style, "%s %s: latency against throughput", title.text, limit->id);
        text_table(&table, style, out);
        text_gap(out);
        text_item(out, style, limit->met ? TONE_GOOD : TONE_BAD, "Limit", LABEL_COLUMNS,
                  "%s %s: %s", title.text, limit->id, limit->sentence);
    }
}

/* The run with no pace has no arrivals to count its latency from, so it is not on these curves. */
static void plot_limit(struct buffer *out, const struct limit *limit)
{
    struct plot plot = {.title = "Latency against throughput",
                        .x = {.title = "IOPS", .scale = SCALE_NUMBER},
                        .y = {.title = "latency", .scale = SCALE_LATENCY},
                        .dots = true};
    plot_curve(&plot, "p99", 0);
    plot_curve(&plot, "p50", 2);
    plot_curve(&plot, "the limit, ", 1);
    struct curve *p99 = plot.curves.items, *p50 = p99 + 1, *line = p99 + 2;
    run_list runs = limit_runs_by_rate(limit);
    double widest = 0;
    FOR_EACH (const struct run_summary, run, runs) {
        widest = fmax(widest, run->iops);
        if (run->rate == 0)
            continue;
        curve_add(p99, run->iops, (double)run->p99_ns);
        curve_add(p50, run->iops, (double)run->p50_ns);
    }
    free(runs.items);
    TEXT_APPEND(line->name, "%s", latency_label((double)limit->max_p99_ns).text);
    curve_add(line, 0, (double)limit->max_p99_ns);
    curve_add(line, widest, (double)limit->max_p99_ns);
    if (limit->met) {
        p99->mark = (struct point){limit->iops, (double)limit->p99_ns};
        TEXT_COPY(p99->mark_label, iops_label(limit->iops).text);
    }
    svg_plot(out, &plot);
}

static void html_limits(const struct document *document, struct buffer *out)
{
    FOR_EACH (const struct limit, limit, limits_of(document)) {
        struct table table = limit_table(limit, false);
        html(out,
             "<section class=limit><h2>The highest rate with a p99 within %s <small>%s "
             "%s</small></h2>\n",
             latency_label((double)limit->max_p99_ns).text, result_key_title(limit_key(limit)).text,
             limit->id);
        html_callout(out, limit->met ? TONE_GOOD : TONE_BAD, limit->met ? "Found" : "None",
                     limit->sentence);
        html(out, "<div class=figures>");
        plot_limit(out, limit);
        html_table(out, &table);
        html(out, "</div></section>\n");
    }
}

static void limit_cells(struct csv *csv, const struct result *result, enum csv_stretch stretch)
{
    if (stretch != CSV_AFTER_ANSWER)
        return;
    const struct limit *found = NULL;
    FOR_EACH (const struct limit, limit, limits_of(csv->document))
        if (text_equal(limit->id, result->id) &&
            result_keys_equal(limit_key(limit), result_key(result)))
            found = limit;
    csv_member_cells(csv, "limit_", &limit_schema, found,
                     "max_p99_ns met iops high_iops cpu_bound");
}

const struct view limit_view = {
    .section = &limit_section,
    .text = text_limits,
    .in_text = POSITION_LAST,
    .in_classic = true,
    .html = html_limits,
    .in_page = POSITION_ABOVE_ROWS,
    .result_cells = limit_cells,
};
