#include "cmd/sweep/judge/search.h"

#include <inttypes.h>
#include <math.h>

#define NARROW_BRACKET 1.025 /* its top over its bottom */
#define LIGHTEST_SHARE (1.0 / 64)
#define LEAST_IOS 100     /* for a p99 */
#define CONFIRMING_RUNS 2 /* kept back: one, and one more in case that misses */
#define NEAR_FULL_SPEED 0.8

/* `high` is the lowest rate that ever missed, and `low` the highest below it that was kept. */
struct bracket {
    const struct run_summary *low, *high;
};

/*
 * The run with no pace is the first top. A rate above its speed could pass for a while, until the
 * backlog had grown to the limit, so none is tried.
 */
static double top_of(const struct run_summary *run)
{
    return run->rate > 0 ? run->rate : run->iops;
}

static struct bracket bracket_of(const run_list *runs)
{
    struct bracket bracket = {.high = runs->items};
    FOR_EACH (const struct run_summary, run, *runs)
        if (run->rate > 0 && !run->kept && run->rate <= top_of(bracket.high))
            bracket.high = run;
    FOR_EACH (const struct run_summary, run, *runs)
        if (run->kept && run->rate < top_of(bracket.high) &&
            (!bracket.low || run->rate > bracket.low->rate))
            bracket.low = run;
    return bracket;
}

/* Rounded down, to a rate that a person would type. */
static double three_digits(double rate)
{
    double exponent = floor(log10(rate)) - 2;
    return exponent >= 0 ? floor(rate / pow(10, exponent)) * pow(10, exponent)
                         : floor(rate * pow(10, -exponent)) / pow(10, -exponent);
}

static double lightest_rate(double full_speed, double seconds)
{
    return three_digits(
        fmax(full_speed * LIGHTEST_SHARE, fmin(full_speed / 4, LEAST_IOS / seconds)));
}

static bool is_confirmed(const run_list *runs)
{
    const struct run_summary *last = &runs->items[runs->count - 1];
    for (const struct run_summary *run = runs->items; run < last; run++)
        if (last->kept && run->kept && run->rate == last->rate)
            return true;
    return false;
}

double search_next_rate(const run_list *runs, double seconds)
{
    double served = run_requests_per_s(runs->items);
    if (!(served > 0) || runs->count >= MOST_SEARCH_RUNS || is_confirmed(runs))
        return 0;
    struct bracket bracket = bracket_of(runs);
    size_t left = MOST_SEARCH_RUNS - runs->count;
    double high = top_of(bracket.high), lightest = lightest_rate(served, seconds);
    if (!bracket.low)
        return runs->count == 1 ? three_digits(served / 2) : high > lightest ? lightest : 0;
    if (left > CONFIRMING_RUNS && high > bracket.low->rate * NARROW_BRACKET)
        return three_digits(sqrt(high * bracket.low->rate));
    return bracket.low->rate;
}

struct run_summary search_judge(const struct result *run, uint64_t max_p99_ns)
{
    struct run_summary summary = run_summary_of(run);
    if (summary.rate == 0)
        return summary;
    /* Where I/Os were merged, the device was never sent that many requests. */
    summary.kept = run->complete && run->ios > 0 && summary.p99_ns <= max_p99_ns &&
                   !summary.merged && !warning_find(&run->warnings, "rate-not-reached");
    /* The final flush is no part of the pace, and chance may have sent fewer than asked. */
    double share =
        fmin(summary.rate, (double)run->ios / seconds_from_ns(run->job.load.time_ns)) / run->iops;
    summary.iops = run->ios > 0 ? summary.iops * share : 0;
    summary.merged_iops = run->ios > 0 ? summary.merged_iops * share : 0;
    summary.kib_per_s = run->ios > 0 ? summary.kib_per_s * share : 0;
    /* The device answered in time, but I/Os that had a free slot were submitted late. */
    summary.cpu_bound |= !summary.kept && !summary.merged && run->service_ns.p99 <= max_p99_ns &&
                         run->lateness_ns.p99 > max_p99_ns / 2;
    /* With no device behind the target, nothing else can have been slow. */
    summary.cpu_bound |= !summary.kept && run->target.kind == TARGET_NULL;
    return summary;
}

static void say_rate(struct limit *limit, struct bracket bracket)
{
    const struct run_summary *high = bracket.high;
    TEXT_FORMAT(
        limit->sentence, "%s (%s) keeps the p99 within %s: a fresh run at that rate gave %s. ",
        iops_label(limit->iops).text, rate_label(limit->kib_per_s * 1024).text,
        latency_label((double)limit->max_p99_ns).text, latency_label((double)limit->p99_ns).text);
    if (high->rate == 0)
        TEXT_APPEND(limit->sentence,
                    "The highest such rate lies between that and %s, the speed with no pace.",
                    iops_label(limit->high_iops).text);
    else if (high->p99_ns <= limit->max_p99_ns)
        TEXT_APPEND(limit->sentence, "The highest such rate lies between that and %s, where %s.",
                    iops_label(limit->high_iops).text,
                    high->merged ? "the kernel merged I/Os into fewer requests" : "it fell behind");
    else
        TEXT_APPEND(limit->sentence,
                    "The highest such rate lies between that and %s, which gave %s.",
                    iops_label(limit->high_iops).text, latency_label((double)high->p99_ns).text);
}

static void say_none(struct limit *limit, struct bracket bracket)
{
    const struct run_summary *high = bracket.high;
    struct label most = latency_label((double)limit->max_p99_ns);
    if (bracket.low)
        TEXT_FORMAT(limit->sentence,
                    "No rate kept the p99 within %s twice, though %s did once. The latency varies "
                    "from run to run: make the runs longer with -t.",
                    most.text, iops_label(bracket.low->rate).text);
    else if (high->rate == 0)
        TEXT_COPY(limit->sentence, "No I/O finished, so no rate could be tried.");
    else
        TEXT_FORMAT(limit->sentence,
                    "Even the lightest load tried, %s, %s: its p99 was %s, against a limit of %s.",
                    iops_label(high->rate).text,
                    high->p99_ns > limit->max_p99_ns ? "misses"
                    : high->merged                   ? "was merged into fewer requests"
                                                     : "fell behind",
                    latency_label((double)high->p99_ns).text, most.text);
}

void search_conclude(struct limit *limit)
{
    const struct run_summary *unpaced = limit->runs.items, *last = unpaced + limit->runs.count - 1;
    struct bracket bracket = bracket_of(&limit->runs);
    limit->high_iops = top_of(bracket.high);
    limit->met = is_confirmed(&limit->runs);
    if (limit->met) {
        limit->iops = run_requests_per_s(last);
        limit->kib_per_s = last->kib_per_s;
        limit->p99_ns = last->p99_ns;
        say_rate(limit, bracket);
        if (last->ios < LEAST_IOS)
            TEXT_APPEND(limit->sentence,
                        " But that run had only %" PRIu64 " I/O%s, and a p99 takes %d: raise -t.",
                        last->ios, last->ios == 1 ? "" : "s", LEAST_IOS);
    } else {
        say_none(limit, bracket);
    }
    bool saturated = limit->high_iops >= NEAR_FULL_SPEED * unpaced->iops;
    bool throttled = bracket.high->throttled || (saturated && unpaced->throttled);
    limit->cpu_bound = !throttled && (bracket.high->cpu_bound || (saturated && unpaced->cpu_bound));
    if (throttled)
        TEXT_APPEND(limit->sentence,
                    " A cgroup's limit held it back, so the device may do better.");
    else if (limit->cpu_bound)
        TEXT_APPEND(limit->sentence, " The CPU was the limit, so the device may do better.");
    else if (limit->met && saturated && unpaced->p99_ns <= limit->max_p99_ns)
        TEXT_APPEND(
            limit->sentence,
            " With %u I/O%s in flight it keeps the limit even with no pace, so a greater -q "
            "may find more.",
            unpaced->in_flight, unpaced->in_flight == 1 ? "" : "s");
}
