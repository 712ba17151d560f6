#include "cmd/run/judge/promises.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "result/run_summary.h"

/* A paced run ends after its last I/O was due, so it stays just under its rate. */
#define RATE_HEADROOM 1.001
#define NEAR_MISS_PCT 2
#define LATE_SHARE 0.1 /* of the run */
#define LEAST_LATE_IOS 20
#define ROUNDING 1e-9 /* so that 999 is within 0.1% of 1000 */

enum promise_kind { MIN_IOPS, MIN_RATE, MAX_P99 };

static const struct {
    const char *name;
    struct label (*label)(double);
} kinds[] = {
    [MIN_IOPS] = {"min-iops", iops_label},
    [MIN_RATE] = {"min-rate", rate_label},
    [MAX_P99] = {"max-p99", latency_label},
};

/* What a promise is held against. */
struct measure {
    double value;
    bool after_cliff; /* and then worse than the figure of the whole run */
    double merged;    /* I/Os a second that it leaves out, since they were no requests */
};

/* By Little's law, throughput is the I/Os in flight over their latency. */
static void advise_on_load(const struct result *result, struct promise *promise)
{
    double wanted_iops = result->iops * promise->promised / promise->measured;
    uint64_t latency =
        result->job.load.rate > 0 ? result->service_ns.mean : result->latency_ns.mean;
    double in_flight = ceil(wanted_iops * seconds_from_ns(latency));
    double depth = ceil(in_flight / result->workers);
    bool probed = result->history.count > result->steady.rounds; /* greater depths were tried */
    if (result->job.load.rate > 0 && result->job.load.rate < wanted_iops * RATE_HEADROOM)
        TEXT_APPEND(promise->message, " --rate %.10g holds it below that: raise it.",
                    result->job.load.rate);
    else if (warning_find(&result->warnings, "throttled"))
        TEXT_APPEND(promise->message, " It was throttled, so the device may not be at fault.");
    else if (warning_find(&result->warnings, "cpu-bound"))
        TEXT_APPEND(promise->message, " The CPU was the limit, so the device may not be at fault.");
    else if (depth > result->depth && depth <= MOST_DEPTH && !probed)
        TEXT_APPEND(promise->message,
                    " At %s each, that takes %.0f I/Os in flight, not %" PRIu32 ": a depth of %.0f "
                    "(-q %.0f) would reach it, unless the latency rises with the load.",
                    latency_label((double)latency).text, in_flight, result->workers * result->depth,
                    depth, depth);
}

/* Under --steady the row is of the last rounds, which may well come after the cliff. */
static bool cliff_is_in_row(const struct result *result)
{
    return result->cliff.before_kib_per_s > 0 &&
           result->cliff.at_seconds > seconds_from_ns(result->series.span_ns) - result->seconds;
}

static struct measure lasting_speed(const struct result *result, double whole, double later)
{
    bool fell = cliff_is_in_row(result) && later < whole;
    return (struct measure){fell ? later : whole, fell, 0};
}

static struct measure lasting_iops(const struct result *result)
{
    const struct series *series = &result->series;
    double from = result->cliff.at_seconds * 1e9 + (double)series->interval_ns;
    double to = (double)series->loaded_ns;
    double per_byte = series_ios_between(series, from, to) / series_bytes_between(series, from, to);
    struct measure iops =
        lasting_speed(result, result->iops, result->cliff.after_kib_per_s * 1024 * per_byte);
    iops.merged = iops.value * (1 - result_least_request_share(result));
    iops.value -= iops.merged;
    return iops;
}

/* A fall too near the end to count as a cliff may be a pause, so it misses no promise. */
static void doubt_late_fall(const struct result *result, struct promise *promise,
                            enum promise_kind kind)
{
    const struct series *series = &result->series;
    double end = (double)series->loaded_ns, from = (1 - LATE_SHARE) * end;
    double done = kind == MIN_IOPS
                      ? series_ios_between(series, from, end) * result_least_request_share(result)
                      : series_bytes_between(series, from, end);
    double late = done * 1e9 / (end - from);
    if (LATE_SHARE * series_ios_between(series, 0, end) >= LEAST_LATE_IOS &&
        late < promise->measured / 2 && late < promise->promised)
        TEXT_APPEND(
            promise->message,
            " But the last tenth of the run made only %s, so a burst may have ended: raise -t.",
            kinds[kind].label(late).text);
}

/* The series has latency only in wide classes, so this is the least that the p99 can have been. */
static double least_p99_from(const struct latency_series *series, double from_ns)
{
    double total = 0, least = 0;
    uint32_t first = (uint32_t)fmin(ceil(from_ns / (double)series->interval_ns), LATENCY_INTERVALS);
    FOR_EACH (const struct latency_cell, cell, series->cells)
        total += cell->interval >= first ? (double)cell->count : 0;
    FOR_EACH (const struct latency_cell, candidate, series->cells) {
        if ((double)candidate->ns <= least)
            continue;
        double as_slow = 0;
        FOR_EACH (const struct latency_cell, cell, series->cells)
            as_slow +=
                cell->interval >= first && cell->ns >= candidate->ns ? (double)cell->count : 0;
        if (as_slow > total / 100)
            least = (double)candidate->ns;
    }
    return least;
}

static struct measure lasting_p99(const struct result *result)
{
    double whole = result->latency_ns.p99 ? (double)result->latency_ns.p99 : NAN;
    double later = cliff_is_in_row(result)
                       ? least_p99_from(&result->series.latency, result->cliff.at_seconds * 1e9)
                       : 0;
    return (struct measure){later > whole ? later : whole, later > whole, 0};
}

/* What a vendor means by 125 MB/s, if the promise can have been written that way; else 0. */
static double in_powers_of_ten(double bytes)
{
    for (int power = 3; power > 0; power--) {
        double number = bytes / pow(1024, power);
        if (number >= 1 && fabs(number * 100 - round(number * 100)) < 1e-3)
            return round(number * 100) * pow(1000, power) / 100;
    }
    return 0;
}

static void explain_near_miss(struct promise *promise, enum promise_kind kind, double miss_pct)
{
    double decimal = kind == MIN_RATE ? in_powers_of_ten(promise->promised) : 0;
    if (decimal > 0 && promise->measured >= decimal)
        TEXT_APPEND(promise->message,
                    " rawio counts MB as MiB. If the promise is in powers of ten, as vendors' "
                    "often are, it was kept: give --min-rate %.0f.",
                    decimal);
    if (miss_pct <= NEAR_MISS_PCT)
        TEXT_APPEND(promise->message, " --tolerance %g would allow it.",
                    ceil(miss_pct * 10 - ROUNDING) / 10);
}

/* Whether merging makes void a figure that would keep the promise; if so, says why. */
static bool is_undone_by_merges(const struct result *result, enum promise_kind kind,
                                struct promise *promise)
{
    /* At a pace, the latency is promised for that many requests. */
    bool paced_p99 = kind == MAX_P99 && result->job.load.rate > 0;
    struct label measured = kinds[kind].label(promise->measured),
                 promised = kinds[kind].label(promise->promised);
    if (paced_p99 && warning_find(&result->warnings, "merged")) {
        TEXT_FORMAT(promise->message,
                    "A p99 of %s does not keep the promised %s at that pace: the kernel merged "
                    "the I/Os, so the device was sent only %s.",
                    measured.text, promised.text,
                    iops_label(result->iops * result_request_share(result)).text);
    } else if (paced_p99 &&
               (double)(result->merged_ios + result->maybe_merged_ios) >
                   MOST_MERGED_SHARE * (double)result->ios &&
               result->maybe_merged_ios > 0) {
        TEXT_FORMAT(promise->message,
                    "A p99 of %s does not keep the promised %s at that pace: some I/Os were merged "
                    "or read holes, so the device may have been sent only %s.",
                    measured.text, promised.text,
                    iops_label(result->iops * result_least_request_share(result)).text);
    } else if ((paced_p99 || kind == MIN_IOPS) && warning_find(&result->warnings, "maybe-merged")) {
        promise->unclear = true;
        TEXT_FORMAT(promise->message,
                    "%s%s cannot be held against the promised %s: the kernel may have merged the "
                    "I/Os. Set the disk's queue/iostats to 1, or its queue/nomerges to 2.",
                    paced_p99 ? "A p99 of " : "", measured.text, promised.text);
    } else {
        return false;
    }
    return true;
}

static bool check_promise(struct result *result, enum promise_kind kind, double promised,
                          struct measure measure, double tolerance_pct)
{
    struct label (*label)(double) = kinds[kind].label;
    bool is_ceiling = kind == MAX_P99;
    if (promised == 0)
        return true;
    struct promise *promise = LIST_ADD(result->promises);
    double measured = measure.value;
    double miss_pct = 100 * (is_ceiling ? measured - promised : promised - measured) / promised;
    *promise = (struct promise){.promised = promised,
                                .measured = measured,
                                .kept = miss_pct <= tolerance_pct * (1 + ROUNDING)};
    TEXT_COPY(promise->name, kinds[kind].name);
    if (promise->kept && is_undone_by_merges(result, kind, promise)) {
        promise->kept = false;
        return false;
    }
    if (measure.after_cliff)
        TEXT_COPY(promise->message,
                  is_ceiling ? "After the cliff, a p99 of at least " : "After the cliff, ");
    else if (is_ceiling)
        TEXT_COPY(promise->message, "A p99 of ");
    const char *outcome = miss_pct <= 0   ? "meets"
                          : promise->kept ? "is within the tolerance of"
                          : miss_pct < 1  ? "narrowly misses"
                                          : "misses";
    TEXT_APPEND(promise->message, "%s %s the promised %s.", label(measured).text, outcome,
                label(promised).text);
    bool merged = warning_find(&result->warnings, "merged");
    if (measure.merged > 0 && result->maybe_merged_ios > 0)
        TEXT_APPEND(promise->message, " That leaves out %s that were merged or read holes.",
                    label(measure.merged).text);
    else if (measure.merged > 0 && (merged || !promise->kept))
        TEXT_APPEND(promise->message,
                    " That counts the device's requests, into which the kernel merged %s.",
                    label(measured + measure.merged).text);
    else if (merged && promise->kept)
        TEXT_APPEND(promise->message, " The kernel merged I/Os, so that is for larger requests.");
    if (!promise->kept)
        explain_near_miss(promise, kind, miss_pct);
    /* I/Os are merged while they wait for the device, so more of them would not help. */
    if (!promise->kept && !is_ceiling && measured > 0 && !measure.after_cliff && !merged)
        advise_on_load(result, promise);
    if (promise->kept && !is_ceiling)
        doubt_late_fall(result, promise, kind);
    if (promise->kept &&
        (warning_find(&result->warnings, "cached") || warning_find(&result->warnings, "unwritten")))
        TEXT_APPEND(promise->message, " But see the warnings: the figure may not be the device's.");
    return promise->kept;
}

bool judge_promises(const struct load_spec *load, double tolerance_pct, struct result *result)
{
    if (!result->complete)
        return true;
    struct measure rate =
        lasting_speed(result, result->kib_per_s * 1024, result->cliff.after_kib_per_s * 1024);
    bool kept =
        check_promise(result, MIN_IOPS, load->min_iops, lasting_iops(result), tolerance_pct);
    kept &= check_promise(result, MIN_RATE, (double)load->min_rate, rate, tolerance_pct);
    kept &= check_promise(result, MAX_P99, (double)load->max_p99_ns, lasting_p99(result),
                          tolerance_pct);
    return kept;
}
