#include <inttypes.h>

#include "analysis/probes.h"
#include "analysis/profile/answerers.h"

#define BURST_OVER_LASTING 1.5

static struct label figure_of(const struct result *row, double figure)
{
    return test_is_sequential(row->test) ? rate_label(figure) : iops_label(figure);
}

/* The probe of the shape that the row then had, or NULL. */
static const struct run_summary *own_probe(const struct result *row)
{
    FOR_EACH (const struct run_summary, probe, row->history)
        if (probe->record == row->job.record_max && probe->in_flight == row->workers * row->depth)
            return probe;
    return NULL;
}

/* Returns whether there was one. It may have ended in the run, or already among the probes. */
static bool say_burst(const struct result *row, double whole, struct answer *answer)
{
    const struct cliff *cliff = &row->cliff;
    const struct run_summary *probe = own_probe(row);
    double per_kib = whole / row->kib_per_s;
    if (cliff->before_kib_per_s > 0)
        remark_add(&answer->sentences, "It began with a burst: %s for %.1f s, and then %s.",
                   figure_of(row, cliff->before_kib_per_s * per_kib).text, cliff->at_seconds,
                   figure_of(row, cliff->after_kib_per_s * per_kib).text);
    else if (probe && probe_figure(row->test, probe) > BURST_OVER_LASTING * whole)
        remark_add(&answer->sentences,
                   "A short probe of that shape had reached %s, so that was a burst.",
                   figure_of(row, probe_figure(row->test, probe)).text);
    else
        return false;
    return true;
}

static void say_figure(const struct result *row, double whole, struct answer *answer)
{
    const char *direction = job_writes(&row->job) ? "Writes" : "Reads";
    char shape[96];
    TEXT_FORMAT(shape, "%s records and %" PRIu32 " in flight", size_label(row->job.record_max).text,
                row->workers * row->depth);
    if (row->promises.count == 0) {
        remark_add(&answer->sentences, "%s reach %s, with %s.", direction,
                   figure_of(row, whole).text, shape);
        return;
    }
    const struct promise *promise = row->promises.items;
    if (promise->unclear) {
        if (answer->verdict != ANSWER_MISSED)
            answer->verdict = ANSWER_UNCLEAR;
        remark_add(&answer->sentences, "%s", promise->message);
        return;
    }
    if (!promise->kept || answer->verdict == ANSWER_MEASURED)
        answer->verdict = promise->kept ? ANSWER_KEPT : ANSWER_MISSED;
    remark_add(&answer->sentences, "%s %s the promised %s%s: %s with %s%s.", direction,
               promise->kept ? "keep" : "miss", figure_of(row, promise->promised).text,
               promise->kept && promise->measured < promise->promised ? " within the tolerance"
                                                                      : "",
               figure_of(row, promise->measured).text, shape,
               promise->kept ? "" : ", the best shape tried");
}

/* A fall too near the end to count as a cliff leaves the average of a kept promise in doubt. */
static bool say_late_fall(const struct result *row, double whole, struct answer *answer)
{
    double end = (double)row->series.loaded_ns;
    double share = 4 * series_bytes_between(&row->series, 0.75 * end, end) /
                   series_bytes_between(&row->series, 0, end);
    const struct promise *promise = row->promises.items;
    bool fell = row->promises.count > 0 && promise->kept && row->cliff.before_kib_per_s == 0 &&
                share * BURST_OVER_LASTING < 1 && share * whole < promise->promised;
    if (!fell)
        return false;
    if (answer->verdict == ANSWER_KEPT)
        answer->verdict = ANSWER_UNCLEAR;
    remark_add(
        &answer->sentences,
        "But the last quarter of that run made only %s, so a burst may have ended. Raise -t.",
        figure_of(row, share * whole).text);
    return true;
}

void answer_cloud(const struct profile_rows *rows, struct answer *answer)
{
    bool burst = false;
    FOR_EACH (const struct result *, row, *rows) {
        struct run_summary summary = run_summary_of(*row);
        double whole = probe_figure((*row)->test, &summary);
        say_figure(*row, whole, answer);
        burst |= say_late_fall(*row, whole, answer) || say_burst(*row, whole, answer);
    }
    if (answer->verdict == ANSWER_KEPT && !rows->all_ran) {
        answer->verdict = ANSWER_UNCLEAR;
        remark_add(&answer->sentences, "The run was cut short, so not every promise was tried.");
    }
    if (!burst)
        remark_add(
            &answer->sentences,
            "No burst ended within a run of %s. Credits can last an hour or more: to outlast "
            "them, raise -t.",
            duration_label(rows->items[0]->job.load.time_ns).text);
}
