#include "cmd/sweep/judge/knees.h"

#include <math.h>

static enum sweep_axis find_axis(const struct result *points, size_t count)
{
    bool workers = false, depth = false;
    for (size_t i = 1; i < count; i++) {
        workers |= points[i].workers != points[0].workers;
        depth |= points[i].depth != points[0].depth;
    }
    if (workers)
        return depth ? AXIS_IN_FLIGHT : AXIS_WORKERS;
    return depth ? AXIS_DEPTH : AXIS_RECORD;
}

static void put_in_words(struct knee *knee, struct label load)
{
    struct label rate = rate_label(knee->kib_per_s * 1024);
    if (knee->still_rising)
        TEXT_FORMAT(knee->sentence, "The curve is still rising at %s: %s.", load.text, rate.text);
    else
        TEXT_FORMAT(knee->sentence, "%s gives %s, %.0f%% of the peak.", load.text, rate.text,
                    floor(100 * (knee->kib_per_s / knee->peak_kib_per_s)));
}

static void add_knee(const struct result *curve, size_t count, enum sweep_axis axis,
                     struct document *document)
{
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, curve[i].kib_per_s);
    if (count < 2 || peak == 0)
        return;
    const struct result *at = curve;
    while (!(at->kib_per_s >= KNEE_SHARE * peak))
        at++;
    struct knee *knee = document_add(document, &knee_section);
    *knee = (struct knee){
        .test = at->test,
        .mix = at->job.load.mix,
        .axis = axis,
        .workers = at->workers,
        .depth = at->depth,
        .record_min = at->job.record_min,
        .record_max = at->job.record_max,
        .kib_per_s = at->kib_per_s,
        .iops = at->iops,
        .p99_ns = at->latency_ns.p99,
        .peak_kib_per_s = peak,
        .still_rising = sweep_load(axis, at) == sweep_load(axis, &curve[count - 1]),
    };
    TEXT_COPY(knee->id, at->id);
    TEXT_COPY(knee->load, at->load);
    put_in_words(knee, load_label(&at->job));
}

static bool share_curve(enum sweep_axis axis, const struct job *a, const struct job *b)
{
    return axis == AXIS_RECORD ||
           (a->record_min == b->record_min && a->record_max == b->record_max);
}

void knees_find(const struct result *points, size_t count, struct document *document)
{
    enum sweep_axis axis = find_axis(points, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && share_curve(axis, &points[first].job, &points[end].job))
            end++;
        add_knee(points + first, end - first, axis, document);
    }
}
