/* The sum of one test. */
#include "cmd/report/judge/sum.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/job_difference.h"
#include "analysis/total.h"
#include "base/stats.h"
#include "result/metric.h"

#define LATE_SHARE 0.1 /* of the median duration */
#define LATE_LEAST_S 0.05
#define SLOW_SHARE 0.8 /* of the median speed */
#define SHORT_OVERLAP_PCT 50

/* One test on every rank that ran it. */
struct group {
    struct result *ranks;
    size_t count;
    struct overlap overlap;
};

static void set_shares(const struct group *group)
{
    struct overlap overlap = group->overlap;
    for (struct result *row = group->ranks; row < group->ranks + group->count; row++) {
        row->rank.late_seconds = (double)(row->started_unix_us - overlap.first_start_us) / 1e6;
        if (overlap.to <= overlap.from)
            continue;
        struct rates rates = overlap_rates(overlap, row);
        row->rank.overlap_pct = 100 * (overlap.to - overlap.from) / result_working_seconds(row);
        row->rank.overlap_iops = rates.iops;
        row->rank.overlap_kib_per_s = rates.kib_per_s;
    }
}

static double median(const struct group *group, double (*figure)(const struct result *))
{
    double *values = memory_zeroed(group->count, sizeof *values);
    for (size_t i = 0; i < group->count; i++)
        values[i] = figure(&group->ranks[i]);
    double middle = upper_median(values, group->count);
    free(values);
    return middle;
}

static double overlap_speed(const struct result *result)
{
    return metric_of_speed(result) == METRIC_IOPS ? result->rank.overlap_iops
                                                  : result->rank.overlap_kib_per_s;
}

static void flag_other_job(struct result *rank, const struct result *first)
{
    struct job_difference found = job_difference(rank, first);
    if (found.sizes_differ)
        TEXT_APPEND(found.text, "%ssize %s against %s", *found.text ? ", " : "",
                    size_label(rank->job.size).text, size_label(first->job.size).text);
    if (*found.text)
        warning_add(&rank->warnings, "jobs-differ",
                    "Rank %" PRIu32 "'s job differs from rank %" PRIu32 "'s: %s.", rank->rank.index,
                    first->rank.index, found.text);
}

static void flag_ranks(const struct group *group)
{
    double late = fmax(LATE_LEAST_S, LATE_SHARE * median(group, result_working_seconds));
    double usual = median(group, overlap_speed);
    for (size_t i = 0; i < group->count; i++) {
        struct result *rank = &group->ranks[i];
        if (rank->rank.late_seconds > late)
            warning_add(&rank->warnings, "late-rank",
                        "Rank %" PRIu32 " started %.2f s after the first. Give --start-at a later "
                        "time, run one test at a time, and check the hosts' clocks.",
                        rank->rank.index, rank->rank.late_seconds);
        if (overlap_speed(rank) < SLOW_SHARE * usual)
            warning_add(&rank->warnings, "slow-rank",
                        "Rank %" PRIu32 " reached %.0f%% of the median rank's speed while all were "
                        "at work. Check its host's path to the storage.",
                        rank->rank.index, 100 * overlap_speed(rank) / usual);
        flag_other_job(rank, group->ranks);
    }
}

static void flag_missing(struct result *sum, const struct group *group)
{
    char missing[200] = "";
    uint32_t next = 0;
    for (size_t i = 0; i <= group->count; i++) {
        uint32_t index = i < group->count ? group->ranks[i].rank.index : sum->rank.count;
        if (index > next && TEXT_APPEND(missing, "%s%" PRIu32, *missing ? ", " : "", next) &&
            index > next + 1)
            TEXT_APPEND(missing, "-%" PRIu32, index - 1);
        next = index + 1;
    }
    if (!*missing)
        return;
    sum->complete = false;
    warning_add(&sum->warnings, "missing-rank",
                "There is no result from rank %s, so this is the sum of %zu ranks of %" PRIu32 ".",
                missing, group->count, sum->rank.count);
}

/* Repeats are joined without their pauses; creates and deletes take turns. */
static bool had_pauses(const struct result *result)
{
    return result->samples.count > 1 ||
           (result->fs.passes > 1 && result->test >= TEST_SEQ_CREATE &&
            result->test != TEST_SEQ_STAT && result->test != TEST_RAN_STAT);
}

static void flag_overlap(struct result *sum, const struct group *group)
{
    double least = 100;
    for (size_t i = 0; i < group->count; i++) {
        least = fmin(least, group->ranks[i].rank.overlap_pct);
        if (had_pauses(&group->ranks[i]))
            warning_add(&sum->warnings, "unsure-overlap",
                        "The test ran in several parts, and only the first started together, so "
                        "the sum may be too high. Make one part last: a longer -t in place of "
                        "--repeat, or more --files.");
    }
    sum->rank.overlap_pct = least;
    if (group->overlap.to <= group->overlap.from) {
        sum->complete = false;
        warning_add(&sum->warnings, "no-overlap",
                    "The ranks were never all at work together, so their speeds cannot be added. "
                    "Start them with --start-at, and make the test longer.");
    } else if (least < SHORT_OVERLAP_PCT) {
        warning_add(&sum->warnings, "short-overlap",
                    "The sum rests on %.2f s, only %.0f%% of the longest rank's time. Give every "
                    "rank the same -t, or make the test longer.",
                    sum->seconds, least);
    }
}

struct result sum_of(struct result *ranks, size_t count)
{
    const struct result **rows = memory_zeroed(count, sizeof(const struct result *));
    for (size_t i = 0; i < count; i++)
        rows[i] = &ranks[i];
    struct group group = {ranks, count, overlap_of(rows, count)};
    struct result sum = result_add_up(rows, count);
    result_keep_to_overlap(&sum, rows, count);
    free(rows);
    TEXT_COPY(sum.id, "sum");
    sum.host = (struct host_facts){0};
    sum.overlap_seconds = 0;
    sum.rank = (struct rank){.count = ranks->rank.count, .summed = (uint32_t)count};
    set_shares(&group);
    flag_ranks(&group);
    flag_missing(&sum, &group);
    flag_overlap(&sum, &group);
    return sum;
}
