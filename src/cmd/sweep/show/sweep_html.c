/* A sweep's curves, with their knees. */
#include <stdlib.h>

#include "cmd/sweep/show/sweep_view.h"
#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/tables/row_tables.h"

static bool knee_is_of(const struct knee *knee, const row_list *rows)
{
    FOR_EACH_ROW (row, *rows)
        if (knee_curve_has(knee, row))
            return true;
    return false;
}

static int by_x(const void *a, const void *b)
{
    double left = ((const struct point *)a)->x, right = ((const struct point *)b)->x;
    return (left > right) - (left < right);
}

/* In order of load. Each point's y is its row's index. */
static struct curve order_of(const struct knee *knee, const row_list *rows)
{
    struct curve order = {0};
    for (size_t i = 0; i < rows->count; i++)
        if (knee_curve_has(knee, rows->items[i]))
            curve_add(&order, sweep_load(knee->axis, rows->items[i]), (double)i);
    if (order.points.count > 1)
        qsort(order.points.items, order.points.count, sizeof(struct point), by_x);
    return order;
}

static void add_point(struct curve *curve, double x, double y, bool is_knee)
{
    curve_add(curve, x, y);
    if (is_knee) {
        curve->mark = (struct point){x, y};
        TEXT_COPY(curve->mark_label, "knee");
    }
}

static void trace(struct plot *speed, struct plot *latency, const struct knee *knee,
                  const row_list *rows)
{
    static const char *const titles[] = {"record size", "workers", "depth", "I/Os in flight"};
    speed->x.title = titles[knee->axis];
    speed->x.scale = knee->axis == AXIS_RECORD ? SCALE_RECORD : SCALE_COUNT;
    size_t colour = speed->curves.count;
    struct curve *by_load = plot_curve(speed, knee->id, colour);
    if (knee->axis != AXIS_RECORD)
        TEXT_APPEND(by_load->name, ", %s", record_label(knee->record_min, knee->record_max).text);
    struct curve *by_speed = plot_curve(latency, by_load->name, colour);
    struct curve order = order_of(knee, rows);
    FOR_EACH (const struct point, step, order.points) {
        const struct result *row = rows->items[(size_t)step->y];
        double rate = 1024 * metric_value(row, METRIC_KIB_PER_S);
        add_point(by_load, step->x, rate, knee_is_at(knee, row));
        add_point(by_speed, rate, metric_value(row, METRIC_P99), knee_is_at(knee, row));
    }
    free(order.points.items);
}

static void write_curves(struct buffer *out, const struct document *document, const row_list *rows)
{
    struct plot speed = {.title = "Throughput against load",
                         .y = {.title = "throughput", .scale = SCALE_RATE},
                         .dots = true};
    struct plot latency = {.title = "Latency against throughput",
                           .x = speed.y,
                           .y = {.title = "p99 latency", .scale = SCALE_LATENCY},
                           .dots = true};
    FOR_EACH (const struct knee, knee, knees_of(document))
        if (knee_is_of(knee, rows)) {
            html_callout(out, knee->still_rising ? TONE_WARN : TONE_STRONG, knee->id,
                         knee->sentence);
            trace(&speed, &latency, knee, rows);
        }
    html(out, "<div class=figures>");
    svg_plot(out, &speed);
    svg_plot(out, &latency);
    html(out, "</div>\n");
}

static void write_point(struct buffer *out, const struct document *document,
                        const struct result *row)
{
    static const enum metric_id figures[] = {METRIC_IOPS, METRIC_P50, METRIC_P99, METRIC_TOTAL};
    html(out,
         "<tr><td class=t>%s</td><td class=r>%s</td><td class=r>%zu</td><td class=r>%zu</td>"
         "<td class=r>%s</td><td class='r strong'>%s</td>",
         row->id, record_label(row->job.record_min, row->job.record_max).text, (size_t)row->workers,
         (size_t)row->depth, row->engine, speed_label(row->kib_per_s).text);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        html(out, "<td class=r>%s</td>", metric_label(row, figures[i]).text);
    html(out, "<td>%s", sweep_company(document, row).text);
    FOR_EACH (const struct knee, knee, knees_of(document))
        if (knee_is_at(knee, row))
            html(out, "<span class='flag good'>knee</span>");
    html_flags(out, row);
    html(out, "</td></tr>\n");
}

static void write_points(struct buffer *out, const struct document *document, const row_list *rows)
{
    static const char *const headings[] = {"Record", "Workers", "Depth", "Engine", "Throughput",
                                           "IOPS",   "p50",     "p99",   "%CPU"};
    html(out, "<div class=scroll><table class=points><thead><tr><th>ID</th>");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        html(out, "<th class=r>%s</th>", headings[i]);
    html(out, "<th></th></tr></thead>\n");
    FOR_EACH_ROW (row, *rows)
        write_point(out, document, row);
    html(out, "</table></div>\n");
}

void html_sweep(struct buffer *out, const struct document *document, const row_list *rows)
{
    struct buffer job = sweep_job(rows);
    html(out, "<p class=lead>%s</p>\n", buffer_text(&job));
    buffer_free(&job);
    if (knees_of(document).count > 0)
        html(out, "<p class=lead>The knee is the least load that reaches 90%% of the peak.</p>\n");
    write_curves(out, document, rows);
    write_points(out, document, rows);
    struct table directions = directions_table(rows, true);
    html_table(out, &directions);
    html_cautions(out, rows);
}
