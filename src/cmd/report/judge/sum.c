#include "cmd/report/judge/sum.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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
        warning_give(&rank->warnings, "jobs-differ", BRIEF(.subject = found.text),
                     "Rank %" PRIu32 "'s job differs from rank %" PRIu32 "'s: %s.",
                     rank->rank.index, first->rank.index, found.text);
}

static void flag_ranks(const struct group *group)
{
    double late = fmax(LATE_LEAST_S, LATE_SHARE * median(group, result_working_seconds));
    double usual = median(group, overlap_speed);
    for (size_t i = 0; i < group->count; i++) {
        struct result *rank = &group->ranks[i];
        if (rank->rank.late_seconds > late)
            warning_give(&rank->warnings, "late-rank", BRIEF(.figure = rank->rank.late_seconds),
                         "Rank %" PRIu32 " started %.2f s after the first. Give --start-at a later "
                         "time, run one test at a time, and check the hosts' clocks.",
                         rank->rank.index, rank->rank.late_seconds);
        if (overlap_speed(rank) < SLOW_SHARE * usual)
            warning_give(
                &rank->warnings, "slow-rank", BRIEF(.figure = 100 * overlap_speed(rank) / usual),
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
    warning_give(&sum->warnings, "missing-rank", BRIEF(.subject = missing),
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
        warning_give(&sum->warnings, "short-overlap", BRIEF(.figure = least),
                     "The sum rests on %.2f s, only %.0f%% of the longest rank's time. Give every "
                     "rank the same -t, or make the test longer.",
                     sum->seconds, least);
    }
}

/* The sum of one test, whose results are in the order of their ranks. It flags them too. */
static struct result sum_of(struct result *ranks, size_t count)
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

static bool did_work(const struct result *result)
{
    return result->seconds > 0 && result->seconds < 1e9 && result->started_unix_us > 0;
}

/* A rank may run a test more than once: its nth run of it goes with the others' nth. */
struct entry {
    struct result *result;
    size_t turn;
    uint64_t group_start_us;
};

#define ORDER_BY(a, b) \
    if ((a) != (b))    \
    return (a) < (b) ? -1 : 1

static int by_key(const struct result *a, const struct result *b)
{
    return result_key_order(result_key(a), result_key(b));
}

/* Targets that ran together have one key and one start, so their IDs give them their turns. */
static int by_phase_and_id(const struct result *a, const struct result *b)
{
    ORDER_BY(a->phase, b->phase);
    return a->phase ? strcmp(a->id, b->id) : 0;
}

static int by_rank_then_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    ORDER_BY(by_key(a->result, b->result), 0);
    ORDER_BY(a->result->rank.index, b->result->rank.index);
    ORDER_BY(by_phase_and_id(a->result, b->result), 0);
    ORDER_BY(a->result->started_unix_us, b->result->started_unix_us);
    return 0;
}

static int by_group(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    ORDER_BY(a->group_start_us, b->group_start_us);
    ORDER_BY(by_key(a->result, b->result), 0);
    ORDER_BY(a->turn, b->turn);
    ORDER_BY(a->result->rank.index, b->result->rank.index);
    return 0;
}

static size_t group_size(const struct entry *entries, size_t count)
{
    size_t size = 1;
    while (size < count && by_key(entries->result, entries[size].result) == 0 &&
           entries->turn == entries[size].turn)
        size++;
    return size;
}

static bool sort_into_groups(struct entry *entries, size_t count, struct error *error)
{
    qsort(entries, count, sizeof *entries, by_rank_then_time);
    for (size_t i = 1; i < count; i++) {
        const struct result *before = entries[i - 1].result, *result = entries[i].result;
        if (by_key(before, result) != 0 || before->rank.index != result->rank.index)
            continue;
        if (by_phase_and_id(before, result) == 0 &&
            (double)(result->started_unix_us - before->started_unix_us) <=
                before->seconds * 1e6 / 2)
            return FAIL(error, ERROR_USAGE, "cannot sum: rank %" PRIu32 "'s %s is given twice",
                        result->rank.index, result_key_title(result_key(result)).text);
        entries[i].turn = entries[i - 1].turn + 1;
    }
    qsort(entries, count, sizeof *entries, by_group);
    for (size_t at = 0, size; at < count; at += size) {
        size = group_size(entries + at, count - at);
        for (size_t i = at; i < at + size; i++)
            entries[i].group_start_us = entries[at].result->started_unix_us;
    }
    qsort(entries, count, sizeof *entries, by_group);
    return true;
}

static bool check_ranks(const struct document *document, struct error *error)
{
    bool any_work = false;
    FOR_EACH (const struct result, result, document->results) {
        uint32_t count = document->results.items->rank.count;
        if (result->rank.summed)
            return FAIL(error, ERROR_USAGE, "cannot sum a sum; give the ranks' own files");
        if (result->rank.count != count || result->rank.index >= count)
            return FAIL(error, ERROR_USAGE,
                        "cannot sum rank %" PRIu32 " of %" PRIu32 " with a run of %" PRIu32
                        " ranks; give the files of one run",
                        result->rank.index, result->rank.count, count);
        if (result->complete && !did_work(result))
            return FAIL(error, ERROR_USAGE,
                        "cannot sum %s %s: nothing says when it ran; give rawio's JSON",
                        result_key_title(result_key(result)).text, result->id);
        any_work |= did_work(result);
    }
    return any_work || FAIL(error, ERROR_USAGE, "cannot sum: the files hold no results");
}

static void label_with_rank(struct result *result)
{
    struct buffer label = {0};
    buffer_format(&label, "%" PRIu32 ":%s", result->rank.index, result->id);
    TEXT_COPY(result->id, label.data);
    buffer_free(&label);
}

static void add_group(struct document *summed, const struct entry *entries, size_t count)
{
    size_t at = summed->results.count;
    (void)LIST_ADD(summed->results);
    for (size_t i = 0; i < count; i++) {
        label_with_rank(entries[i].result);
        document_take_result(summed, entries[i].result);
    }
    summed->results.items[at] = sum_of(summed->results.items + at + 1, count);
}

static bool check_sums(struct document *document, struct error *error)
{
    FOR_EACH (const struct result, sum, document->results)
        if (sum->rank.summed && !sum->complete) {
            document->complete = false;
            return FAIL(error, ERROR_FAILED, "the sum of %s is incomplete: %s",
                        result_key_title(result_key(sum)).text,
                        warning_find(&sum->warnings, "missing-rank") ? "a rank is missing"
                        : warning_find(&sum->warnings, "no-overlap") ? "the ranks did not overlap"
                                                                     : "a rank was cut short");
        }
    return true;
}

bool sum_ranks(struct document *document, struct error *error)
{
    if (!check_ranks(document, error))
        return false;
    LIST(struct entry) entries = {0};
    FOR_EACH (struct result, result, document->results)
        if (did_work(result))
            LIST_ADD(entries)->result = result;
    bool ok = entries.items && sort_into_groups(entries.items, entries.count, error);
    struct document summed = {0};
    for (size_t at = 0, size; ok && at < entries.count; at += size) {
        size = group_size(entries.items + at, entries.count - at);
        add_group(&summed, entries.items + at, size);
    }
    free(entries.items);
    if (!ok)
        return false;
    FOR_EACH (struct result, result, document->results)
        result_free(result);
    document->results.count = 0;
    FOR_EACH (struct result, result, summed.results)
        document_take_result(document, result);
    document_free(&summed);
    return check_sums(document, error);
}
