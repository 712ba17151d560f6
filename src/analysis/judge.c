#include "analysis/judge.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/cliff.h"
#include "analysis/peers.h"
#include "analysis/total.h"
#include "base/stats.h"
#include "base/terms.h"
#include "base/units.h"

#define LEAST_SECONDS 0.95
#define LEAST_IOS 100
#define LEAST_NS 2.5e8
#define LEAST_MISSING_IOS 20 /* random arrivals leave such a gap once in 500 million */
#define LEAST_LATENCIES 4

/* The part of a point beside a gap that belongs to the gap, going by the work that it lacks. */

/* Times in a run when no I/O finished at all. */
struct stalls {
    unsigned count;
    double total_ns;
    double longest_ns, longest_at_ns;
};

static double idle_share(const struct series *series, size_t point, double usual_ios)
{
    return fmax(0, 1 - (double)series->points.items[point].ios / usual_ios);
}

static void add_stall(struct stalls *stalls, double from_ns, double length_ns)
{
    stalls->count++;
    stalls->total_ns += length_ns;
    if (length_ns > stalls->longest_ns) {
        stalls->longest_ns = length_ns;
        stalls->longest_at_ns = from_ns;
    }
}

/* Every run of empty points that lasts so long. */
static struct stalls find_gaps(const struct series *series, double least_ns)
{
    struct stalls stalls = {0};
    double interval = (double)series->interval_ns, span = (double)series->loaded_ns, busy = 0;
    size_t count = (size_t)fmin((double)series->points.count, ceil(span / interval));
    for (size_t i = 0; i < count; i++)
        busy += series->points.items[i].ios > 0;
    double usual_ios = series_ios_between(series, 0, span) / busy;
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && series->points.items[end].ios == 0;)
            end++;
        if (end == first)
            continue;
        double from = (double)first - (first > 0 ? idle_share(series, first - 1, usual_ios) : 0);
        double to = (double)end + (end < count ? idle_share(series, end, usual_ios) : 0);
        double length = fmin(to * interval, span) - from * interval;
        if (length - series_flushing_between(series, from * interval, to * interval) >= least_ns)
            add_stall(&stalls, from * interval, length);
    }
    return stalls;
}

/* Leaves out the gaps that a slow device, a low rate or flushes explain. */
static struct stalls stalls_find(const struct result *result)
{
    const struct series *series = &result->series;
    double span = (double)series->loaded_ns, ios = series_ios_between(series, 0, span);
    if (series->interval_ns == 0 || !(ios > 0))
        return (struct stalls){0};
    double least_ns =
        fmax(fmax(LEAST_NS, LEAST_MISSING_IOS * span / ios), 2 * (double)result->flush_ns.p50);
    struct stalls stalls = find_gaps(series, least_ns);
    /* Slow I/Os that start together end together, and leave little but gaps. */
    uint64_t usual_ns = result->service_ns.p50 ? result->service_ns.p50 : result->latency_ns.p50;
    if (stalls.total_ns > span / 2)
        return find_gaps(series, fmax(least_ns, LEAST_LATENCIES * (double)usual_ns));
    return stalls;
}

static void warn_stalled(struct result *result)
{
    struct stalls stalls = stalls_find(result);
    /* These name another cause: rawio was suspended, or held back by a cgroup. */
    if (stalls.count == 0 || warning_find(&result->warnings, "unsteady") ||
        warning_find(&result->warnings, "throttled"))
        return;
    char others[96] = "";
    if (stalls.count > 1)
        TEXT_FORMAT(others, " That was the longest of %u stalls, which took %s in all.",
                    stalls.count, duration_label((uint64_t)stalls.total_ns).text);
    warning_give(&result->warnings, "stalled",
                 BRIEF(.figure = round(stalls.longest_ns / 1e7) / 100),
                 "No I/O finished for about %s, from %.2f s into the run.%s The figures include "
                 "that time. Look in the kernel's log for a reset or a time-out.",
                 duration_label((uint64_t)round(stalls.longest_ns / 1e7) * 10000000).text,
                 stalls.longest_at_ns / 1e9, others);
}

/* The series has all rounds, and the row only the last five. */
static void count_steady_writes(struct result *result)
{
    const struct job *job = &result->job;
    if (result->steady.rounds == 0 || !job_writes(job))
        return;
    double share = result->of[IO_WRITE].bytes
                       ? (double)result->of[IO_WRITE].bytes / (double)result->bytes
                       : mix_pct(job->load.mix, IO_WRITE) / 100.0;
    result->steady.written_bytes +=
        (uint64_t)round(share * series_bytes_between(&result->series, 0, INFINITY)) +
        (job->prefill ? job->size : 0);
}

static bool fifths_differ(const struct result *result, double *range_pct, double *slope_pct)
{
    const struct series *series = &result->series;
    double part = (double)series->loaded_ns / STEADY_WINDOW, parts[STEADY_WINDOW];
    for (int i = 0; i < STEADY_WINDOW; i++)
        parts[i] = series_ios_between(series, i * part, (i + 1) * part);
    /* With few I/Os for each I/O slot, counting them alone makes the parts uneven. */
    bool judgeable = !warning_find(&result->warnings, "stalled") &&
                     result->seconds >= LEAST_SECONDS &&
                     result->ios >= 200 + UINT64_C(50) * result->workers * result->depth;
    return judgeable && !is_steady(parts, range_pct, slope_pct) && isfinite(*range_pct);
}

/* The rate may well change when another load starts or ends, and no longer run would mend that. */
static void warn_other_loads_changed(struct result *result)
{
    double pct = 100 * result->overlap_seconds / result_working_seconds(result);
    double range, slope;
    if (result->overlap_seconds > 0 && pct < LEAST_OVERLAP_PCT && result->steady.rounds == 0 &&
        (result->cliff.before_kib_per_s > 0 || fifths_differ(result, &range, &slope)))
        warning_give(
            &result->warnings, "unsteady", BRIEF(.cause = "company"),
            "The rate changed during the run, of which only %.0f%% was beside all the other "
            "loads and targets. Give them all the same %s.",
            floor(pct), term(TERM_TIME));
}

/* They make some fifths lean, however steady the device is. */
static bool waited_for_flushes(const struct result *result)
{
    double loaded_ns = (double)result->series.loaded_ns;
    return series_flushing_between(&result->series, 0, loaded_ns) > loaded_ns / 100;
}

/* `also` is what the command offers beside a longer run. */
static void warn_unsteady(struct result *result, const char *also)
{
    const struct cliff *cliff = &result->cliff;
    double range, slope;
    if (result->steady.rounds > 0) {
        if (!result->steady.met)
            warning_give(&result->warnings, "unsteady",
                         BRIEF(.cause = "rounds", .figure = result->steady.range_pct),
                         "The rate had not settled after %" PRIu32 " rounds: the last five span "
                         "%.0f%% of their mean and drift %+.0f%%. Make the rounds longer with %s.",
                         result->steady.rounds, result->steady.range_pct, result->steady.slope_pct,
                         term(TERM_TIME));
    } else if (cliff->before_kib_per_s > 0) {
        double fall_pct = round(100 * (1 - cliff->after_kib_per_s / cliff->before_kib_per_s));
        warning_give(&result->warnings, "unsteady", BRIEF(.cause = "cliff", .figure = fall_pct),
                     "Speed fell by %.0f%% during the run. Run for longer, with %s, to see the "
                     "sustained rate.%s",
                     fall_pct, term(TERM_TIME), also);
    } else if (!waited_for_flushes(result) && fifths_differ(result, &range, &slope)) {
        warning_give(
            &result->warnings, "unsteady", BRIEF(.cause = "fifths", .figure = range),
            "The rate had not settled: the fifths of the run span %.0f%% of their mean and "
            "drift %+.0f%%. Run for longer, with %s.%s",
            range, slope, term(TERM_TIME), also);
    }
}

struct warning_brief judge_shortness(const struct result *result)
{
    uint64_t limit_ns = result->job.load.time_ns;
    /* It was allowed enough, but its work was soon done. */
    bool early = result->ios >= LEAST_IOS && (limit_ns == 0 || limit_ns >= NS_PER_S);
    if (result->seconds < LEAST_SECONDS)
        return BRIEF(.cause = early ? "early" : "time", .figure = result->seconds);
    return result->ios < LEAST_IOS ? BRIEF(.cause = "count", .figure = (double)result->ios)
                                   : BRIEF(.cause = NULL);
}

static void judge(struct result *result, const char *also)
{
    /* Writing and reading back each have a rate. A single read-back comes after loaded_ns. */
    bool one_rate = result->counts.read_backs <= 1;
    if (one_rate)
        series_find_cliff(&result->series, &result->cliff);
    if (!result->complete)
        return;
    count_steady_writes(result);
    warn_stalled(result);
    if (one_rate) {
        warn_other_loads_changed(result);
        warn_unsteady(result, also);
    }
    judge_members(result);
    if (result->seconds < LEAST_SECONDS || result->ios < LEAST_IOS)
        warning_give(&result->warnings, "too-short", judge_shortness(result),
                     "%" PRIu64 " %s in %s %s too few to repeat well. Allow at least 1 s and %d "
                     "I/Os, with %s or %s.",
                     result->ios, result->ios == 1 ? "I/O" : "I/Os",
                     duration_label((uint64_t)(result->seconds * 1e9)).text,
                     result->ios == 1 ? "is" : "are", LEAST_IOS, term(TERM_TIME), term(TERM_COUNT));
}

void judge_result(struct result *result)
{
    judge(result, "");
}

void judge_run(bool steady, bool repeated, struct result *result)
{
    char also[96] = "";
    if (!steady)
        TEXT_FORMAT(also, " To leave out the start, use %s%s.", term(TERM_WARMUP),
                    repeated ? "" : term(TERM_OR_STEADY));
    judge(result, also);
}
