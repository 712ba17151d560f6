/* A section for each test: bars, what casts doubt on them, and the run over time. */
#include <math.h>
#include <stdlib.h>

#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/html/time_html.h"
#include "report/tables/row_tables.h"

#define NINES_STEP 0.02

static void write_bar_row(struct buffer *out, const struct result *row, double most, size_t colour)
{
    static const enum metric_id figures[] = {METRIC_IOPS, METRIC_P50, METRIC_P99, METRIC_P999,
                                             METRIC_MAX};
    html(out, "<tr%s><td class=t>%s", row->total ? " class=total" : "", row->id);
    html_flags(out, row);
    html(out, "</td><td class=chart>");
    if (!row->total)
        svg_bar(out, (struct svg_bar){metric_value(row, METRIC_KIB_PER_S),
                                      metric_value(row, METRIC_SPREAD_LOW),
                                      metric_value(row, METRIC_SPREAD_HIGH), most, colour});
    html(out, "</td><td class='r strong'>%s</td>", speed_label(row->kib_per_s).text);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        html(out, "<td class=r>%s</td>", metric_label(row, figures[i]).text);
    html(out, "</tr>\n");
}

static void write_bars(struct buffer *out, const row_list *rows)
{
    double most = 0;
    bool intervals = false;
    FOR_EACH_ROW (row, *rows) {
        if (row->total)
            continue;
        most = fmax(most, metric_value(row, METRIC_KIB_PER_S));
        most = fmax(most, metric_value(row, METRIC_SPREAD_HIGH));
        intervals |= row->spread.runs > 0;
    }
    html(out,
         "<div class=scroll><table class=bars><thead><tr><th class=t>ID</th>"
         "<th class=l colspan=2>Throughput%s</th><th class=r>IOPS</th><th class=r>p50</th>"
         "<th class=r>p99</th><th class=r>p99.9</th><th class=r>max</th></tr></thead>\n",
         intervals ? ", with the 95% interval of the mean" : "");
    for (size_t i = 0; i < rows->count; i++)
        write_bar_row(out, rows->items[i], most, rows->count > SVG_COLOURS ? 0 : i);
    html(out, "</table></div>\n");
}

/* The curve ends where one I/O is left: no higher percentile is known. */
static void trace_latency(struct curve *curve, const struct latency *latency)
{
    double total = 0, below = 0, drawn = -1;
    FOR_EACH (const struct bucket, bucket, latency->buckets)
        total += (double)bucket->count;
    FOR_EACH (const struct bucket, bucket, latency->buckets) {
        double from = log10(total / fmax(total - below, 1));
        below += (double)bucket->count;
        double to = log10(total / fmax(total - below, 1));
        if (to - drawn < NINES_STEP && below < total)
            continue;
        curve_add(curve, from, (double)bucket->ns);
        if (to - from >= NINES_STEP)
            curve_add(curve, to, (double)bucket->ns);
        drawn = to;
    }
}

static void write_plots(struct buffer *out, const row_list *rows, bool over_time)
{
    struct plot latency = {.title = "Latency by percentile",
                           .x = {.title = "percentile", .scale = SCALE_NINES},
                           .y = {.title = "latency", .scale = SCALE_LATENCY}};
    struct plot service = latency;
    service.title = "Service time by percentile";
    struct plot flush = latency;
    flush.title = "Flush latency by percentile";
    for (size_t i = 0; i < rows->count; i++) {
        const struct result *row = rows->items[i];
        trace_latency(plot_curve(&latency, row->id, i), &row->latency_ns);
        trace_latency(plot_curve(&service, row->id, i), &row->service_ns);
        trace_latency(plot_curve(&flush, row->id, i), &row->flush_ns);
        if (result_is_mixed(row) && rows->count == 1) {
            _Static_assert(MIX_OPS == 3, "each operation needs its curve");
            bool trims = row->of[IO_TRIM].ios > 0;
            trace_latency(plot_curve(&latency, trims ? "trims" : "reads", 1),
                          &row->of[trims ? IO_TRIM : IO_READ].latency_ns);
            trace_latency(plot_curve(&latency, "writes", 2), &row->of[IO_WRITE].latency_ns);
        }
    }
    html(out, "<div class=figures>");
    if (over_time)
        html_speeds(out, rows);
    svg_plot(out, &latency);
    if (over_time)
        html_heat_maps(out, rows);
    svg_plot(out, &service);
    svg_plot(out, &flush);
    html(out, "</div>\n");
}

static void write_all_figures(struct buffer *out, const row_list *rows)
{
    html(out, "<section id=figures><h2>All figures</h2>\n");
    struct table table = rows_table(rows, COLUMNS_MAIN);
    html_table(out, &table);
    html(out, "<p class=lead>K is 1024 bytes. The percentages are the workers' CPU time over the "
              "elapsed time; 100 is one core. For writes, the time includes the final flush.</p>"
              "</section>\n");
}

/* A total would dwarf the others' curves. Its own are in the section of its phase. */
/* A total stays if it is all that there is. */
static row_list without_totals(const row_list *rows)
{
    row_list kept = {0};
    FOR_EACH_ROW (row, *rows)
        if (kept.count == 0 || !row->total)
            *LIST_ADD(kept) = row;
    return kept;
}

/* Then the section of its phase has drawn it over time. */
static bool ran_with_others(const row_list *rows, const struct result *row)
{
    FOR_EACH_ROW (other, *rows)
        if (other != row && !row->rank.summed && results_ran_together(other, row))
            return true;
    return false;
}

void html_results(const struct document *document, struct buffer *out)
{
    const struct view *points = view_of_points(document);
    row_list rows = rows_by_test(document, ROWS_RAW), group;
    if (!points)
        html_phases(out, &rows);
    for (size_t first = 0; first < rows.count; first += group.count) {
        group = rows_of_test(&rows, first);
        html(out, "<section class=test>");
        html_test_heading(out, group.items[0]);
        if (points) {
            points->html_points(out, document, &group);
        } else {
            row_list targets = without_totals(&group);
            html_jobs(out, &targets);
            write_bars(out, &group);
            struct table directions = directions_table(&group, false);
            html_table(out, &directions);
            html_cautions(out, &group);
            html_members(out, &group);
            write_plots(out, &targets, group.count > 1 || !ran_with_others(&rows, group.items[0]));
            free(targets.items);
        }
        html(out, "</section>\n");
        free(group.items);
    }
    if (rows.count > 0 && !points)
        write_all_figures(out, &rows);
    free(rows.items);
}
