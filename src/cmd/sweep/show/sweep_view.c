#include "cmd/sweep/show/sweep_view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/sweep/knee.h"
#include "cmd/sweep/limit.h"
#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/tables/details.h"
#include "report/tables/row_tables.h"
#include "report/text/sections.h"

#define BAR_COLUMNS 8

static bool has_points(const struct document *document)
{
    return knees_of(document).count > 0 ||
           (text_equal(document->command, "sweep") && limits_of(document).count == 0);
}

static const struct result *swept_beside(const struct document *document, const struct result *row)
{
    for (const struct result *earlier = document->results.items; row->phase && earlier < row;
         earlier++)
        if (results_ran_together(earlier, row))
            return earlier;
    return NULL;
}

/* For a row of a joined load, the point that it ran beside. Otherwise empty. */
static struct label other_loads_label(const struct document *document, const struct result *row)
{
    const struct result *point = swept_beside(document, row);
    struct label label = {""};
    if (point)
        TEXT_FORMAT(label.text, "beside %s", load_label(&point->job).text);
    return label;
}

static bool paced_and_cached_alike(const row_list *rows)
{
    const struct job *first = &rows->items[0]->job;
    FOR_EACH_ROW (row, *rows)
        if (row->job.load.cached != first->load.cached ||
            (row->job.load.rate > 0) != (first->load.rate > 0) ||
            (row->job.load.rate != first->load.rate && !rows_share_test(row, rows->items[0])))
            return false;
    return true;
}

/* Under --max-rate the pace in I/Os differs from one record size to the next. */
static void describe_pace_and_cache(const row_list *rows, const char *name, struct buffer *text)
{
    const struct job *job = &rows->items[0]->job;
    const char *space = *name ? " " : "";
    bool one_rate = true;
    FOR_EACH_ROW (row, *rows)
        one_rate &= row->job.load.rate == job->load.rate;
    if (job->load.cached)
        PHRASE(text, "%s%sthrough the page cache", name, space);
    if (job->load.rate > 0 && one_rate)
        PHRASE(text, "%s%spaced at %.10g IOPS", name, space, job->load.rate);
    else if (job->load.rate > 0)
        PHRASE(text, "%s%spaced", name, space);
    if (job->load.rate > 0 && !*name)
        buffer_add(text, ", which caps every curve");
}

/* What the table leaves out of the jobs. There must be a row. */
static struct buffer sweep_job(const row_list *rows)
{
    struct buffer text = {0};
    const char *stream = NULL;
    FOR_EACH_ROW (row, *rows) {
        if (!strstr(buffer_text(&text), row->engine))
            PHRASE(&text, "%s engine", row->engine);
        if (test_is_sequential(row->test))
            stream = stream_names[row->job.load.stream];
    }
    if (stream)
        PHRASE(&text, "%s stream", stream);
    if (paced_and_cached_alike(rows)) {
        describe_pace_and_cache(rows, "", &text);
        return text;
    }
    for (size_t first = 0; first < rows->count;) {
        row_list group = rows_of_test(rows, first);
        const struct result *row = group.items[0];
        describe_pace_and_cache(&group, *row->load ? row->load : test_names[row->test], &text);
        first += group.count;
        free(group.items);
    }
    return text;
}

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
                                        : other_loads_label(document, row).text);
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
        free(group.items);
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

static void text_sweep(const struct document *document, const struct report_style *style,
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
    html(out, "<td>%s", other_loads_label(document, row).text);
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

static void html_sweep(struct buffer *out, const struct document *document, const row_list *rows)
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

static void knee_cell(struct csv *csv, const struct result *result, enum csv_stretch stretch)
{
    if (stretch != CSV_AFTER_PROMISES)
        return;
    bool on_curve = false, at_knee = false;
    FOR_EACH (const struct knee, knee, knees_of(csv->document)) {
        on_curve |= knee_curve_has(knee, result);
        at_knee |= knee_is_at(knee, result);
    }
    csv_truth_cell(csv, "knee", on_curve, at_knee);
}

const struct view sweep_view = {
    .command = "sweep",
    .title = "Load sweep",
    .section = &knee_section,
    .has_points = has_points,
    .text_points = text_sweep,
    .html_points = html_sweep,
    .result_cells = knee_cell,
};
