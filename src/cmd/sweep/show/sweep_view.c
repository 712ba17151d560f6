#include "cmd/sweep/show/sweep_view.h"

#include <string.h>

#include "cmd/sweep/limit.h"
#include "report/tables/details.h"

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

struct label sweep_company(const struct document *document, const struct result *row)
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
        PHRASE(text, "%s%spaced at %g IOPS", name, space, job->load.rate);
    else if (job->load.rate > 0)
        PHRASE(text, "%s%spaced", name, space);
    if (job->load.rate > 0 && !*name)
        buffer_add(text, ", which caps every curve");
}

struct buffer sweep_job(const row_list *rows)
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
    }
    return text;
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
