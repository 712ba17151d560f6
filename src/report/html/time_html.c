#include "report/html/time_html.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/tables/row_tables.h"

#define MOST_TIME_POINTS 120
#define LEAST_IOS_A_POINT 30 /* with fewer, the line shows the counting and not the disk */

static void trace_speed(struct curve *curve, const struct result *row, bool iops, double start)
{
    const struct series *series = &row->series;
    double wanted = fmax(4, fmin(MOST_TIME_POINTS, (double)row->ios / LEAST_IOS_A_POINT));
    double span = (double)series->span_ns;
    double step = (double)series->interval_ns * ceil((double)series->points.count / wanted);
    /* The last step takes in any sliver at the end, whose stragglers' rate means nothing. */
    size_t steps = step > 0 ? (size_t)fmax(1, fmin(round(span / step), MOST_TIME_POINTS)) : 0;
    for (size_t i = 0; i < steps; i++) {
        double from = step * (double)i, to = i + 1 == steps ? span : from + step;
        double rate = (iops ? series_ios_between : series_bytes_between)(series, from, to) * 1e9 /
                      (to - from);
        if (i == 0)
            curve_add(curve, start, rate);
        curve_add(curve, start + (from + to) / 2e9, rate);
        if (i + 1 == steps)
            curve_add(curve, start + span / 1e9, rate);
    }
    if (row->cliff.before_kib_per_s > 0) {
        curve->mark = (struct point){start + row->cliff.at_seconds, 0};
        TEXT_FORMAT(curve->mark_label, "cliff after %s", size_label(row->cliff.at_bytes).text);
    }
}

static void trace_heat(struct curve *curve, const struct result *row, double start)
{
    const struct latency_series *latency = &row->series.latency;
    double interval = seconds_from_ns(latency->interval_ns),
           span = seconds_from_ns(row->series.span_ns);
    FOR_EACH (const struct latency_cell, cell, latency->cells) {
        double from = interval * cell->interval, ns = fmax(1, (double)cell->ns);
        double class_end = ns + exp2(floor(log2(ns))) / 2;
        if (from < span && cell->count > 0)
            *LIST_ADD(curve->patches) =
                (struct patch){{start + from, ns},
                               {start + fmin(from + interval, span), class_end},
                               (double)cell->count};
    }
}

/* Rows on one time axis. */
struct timing {
    uint64_t first_start_us; /* 0: each row is drawn from its own start */
    double end;
    bool by_load; /* the rows are named by their loads, and not only by their IDs */
};

static double start_of(const struct timing *timing, const struct result *row)
{
    return timing->first_start_us && row->started_unix_us > timing->first_start_us
               ? (double)(row->started_unix_us - timing->first_start_us) / 1e6
               : 0;
}

static struct timing timing_of(const row_list *rows, bool by_load)
{
    struct timing timing = {by_load ? UINT64_MAX : 0, 0, by_load};
    FOR_EACH_ROW (row, *rows)
        if (row->started_unix_us > 0)
            timing.first_start_us = min_u64(timing.first_start_us, row->started_unix_us);
    FOR_EACH_ROW (row, *rows)
        timing.end =
            fmax(timing.end, start_of(&timing, row) + seconds_from_ns(row->series.span_ns));
    return timing;
}

static struct row_id name_of(const struct timing *timing, const struct result *row)
{
    struct row_id name;
    TEXT_COPY(name.text, row->id);
    if (timing->by_load)
        TEXT_FORMAT(name.text, "%s on %s", *row->load ? row->load : test_names[row->test],
                    row->total ? "all targets" : row->id);
    return name;
}

enum chart { CHART_SPEED, CHART_HEAT };

static void write_chart(struct buffer *out, enum chart chart, const row_list *rows,
                        const struct timing *timing, size_t first_colour, bool strip)
{
    bool iops = true;
    FOR_EACH_ROW (row, *rows)
        iops &= row_has_small_records(row);
    char title[sizeof(struct row_id) + 32];
    TEXT_COPY(title, chart == CHART_HEAT ? "Latency over time"
                     : iops              ? "IOPS over time"
                                         : "Throughput over time");
    if (strip)
        TEXT_APPEND(title, ": %s", name_of(timing, rows->items[0]).text);
    struct plot plot = {.title = title,
                        .x = {.title = "time", .scale = SCALE_SECONDS, .tight = true},
                        .y = {.title = "throughput", .scale = SCALE_RATE},
                        .strip = strip,
                        .mark_is_time = true};
    if (chart == CHART_HEAT)
        plot.y = (struct axis){.title = "latency", .scale = SCALE_LATENCY};
    else if (iops)
        plot.y = (struct axis){.title = "IOPS", .scale = SCALE_NUMBER};
    axis_include(&plot.x, 0);
    axis_include(&plot.x, timing->end);
    for (size_t i = 0; i < rows->count; i++) {
        const struct result *row = rows->items[i];
        struct curve *curve = plot_curve(&plot, name_of(timing, row).text, first_colour + i);
        if (chart == CHART_HEAT)
            trace_heat(curve, row, start_of(timing, row));
        else
            trace_speed(curve, row, iops, start_of(timing, row));
    }
    svg_plot(out, &plot);
}

void html_speeds(struct buffer *out, const row_list *rows)
{
    struct timing timing = timing_of(rows, false);
    write_chart(out, CHART_SPEED, rows, &timing, 0, false);
}

void html_heat_maps(struct buffer *out, const row_list *rows)
{
    struct timing timing = timing_of(rows, false);
    write_chart(out, CHART_HEAT, rows, &timing, 0, false);
}

/* One row for each load: its total, if it ran on several targets. */
static row_list loads_of(const row_list *phase)
{
    row_list loads = {0};
    for (size_t first = 0; first < phase->count;) {
        row_list group = rows_of_test(phase, first);
        bool has_total = group.items[group.count - 1]->total;
        FOR_EACH_ROW (row, group)
            if (row->total || !has_total)
                *LIST_ADD(loads) = row;
        first += group.count;
        free(group.items);
    }
    return loads;
}

static void write_loads(struct buffer *out, const row_list *loads)
{
    struct timing timing = timing_of(loads, true);
    for (enum chart chart = CHART_SPEED; chart <= CHART_HEAT; chart++) {
        if (loads->count > SVG_COLOURS)
            write_chart(out, chart, loads, &timing, 0, false);
        for (size_t i = 0; i < loads->count && loads->count <= SVG_COLOURS; i++)
            write_chart(out, chart, &(row_list){loads->items + i, 1}, &timing, i, true);
    }
}

static void write_phase(struct buffer *out, const row_list *phase, const row_list *all)
{
    row_list loads = loads_of(phase);
    struct timing names = {.by_load = true};
    html(out, "<section class=phase><h2>At the same time <small>");
    for (size_t i = 0; i < loads.count && i < SVG_COLOURS; i++)
        html(out, "%s%s", i ? "; " : "", name_of(&names, loads.items[i]).text);
    html(out, "%s</small></h2>\n", loads.count > SVG_COLOURS ? "; and more" : "");
    detail_list details = {0};
    details_on_phase(&details, phase, all);
    html_details(out, &details, phase);
    write_loads(out, &loads);
    struct table alone = alone_table(phase);
    html_table(out, &alone);
    html(out, "</section>\n");
    free(loads.items);
}

void html_phases(struct buffer *out, const row_list *rows)
{
    phase_list phases = rows_by_phase(rows);
    FOR_EACH (const row_list, phase, phases)
        write_phase(out, phase, rows);
    phases_free(&phases);
}
