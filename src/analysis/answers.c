#include "analysis/answers.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/probes.h"
#include "base/stats.h"

/* The complete rows of one target, of which there is at least one. */
struct profile_rows {
    const struct result **items;
    size_t count;
    bool all_ran; /* the command was not cut short */
};

typedef void answerer(const struct profile_rows *rows, struct answer *answer);

/* NULL if there is none. */
static const struct result *profile_row(const struct profile_rows *rows, enum test test,
                                        const char *load)
{
    FOR_EACH (const struct result *, row, *rows)
        if ((*row)->test == test && text_equal((*row)->load, load))
            return *row;
    return NULL;
}

static struct label p99_label(const struct latency *latency)
{
    return latency_label((double)latency->p99);
}

static void add_direction(struct buffer *text, const struct result *row)
{
    double mb_per_s = row->kib_per_s * 1024 / 1e6;
    buffer_format(text, "%s %.*f MB/s (", job_writes(&row->job) ? "writes" : "reads",
                  mb_per_s < 10     ? 2
                  : mb_per_s < 1000 ? 1
                                    : 0,
                  mb_per_s);
    if (!test_is_sequential(row->test))
        buffer_format(text, "%s, ", iops_label(row->iops).text);
    buffer_format(text, "p99 %s)", p99_label(&row->latency_ns).text);
}

/* The reads run first, so a line that has a row has that of its reads. */
static void answer_overview(const struct profile_rows *rows, struct answer *answer)
{
    FOR_EACH (const struct result *, each, *rows) {
        const struct result *reads = *each;
        if (job_writes(&reads->job))
            continue;
        const struct result *writes =
            profile_row(rows, reads->test == TEST_SR ? TEST_SW : TEST_RW, reads->load);
        struct buffer text = {0};
        add_direction(&text, reads);
        if (writes) {
            buffer_add(&text, " and ");
            add_direction(&text, writes);
        }
        remark_add(&answer->sentences, "%s %s.", reads->load, text.data);
        buffer_free(&text);
    }
    remark_add(&answer->sentences, "A MB is 1,000,000 bytes here, as in CrystalDiskMark.");
}

#define LEAST_FLUSHES 100 /* for a p99 */
#define FLASH_PROGRAM_NS (200 * NS_PER_US)
#define HALF_A_TURN_NS (2 * NS_PER_MS) /* of the fastest platters, at 15,000 rpm */

static bool is_in_memory(const struct result *row)
{
    return row->target.memory[0] || row->target.kind == TARGET_NULL;
}

/* A lone writer's commit that is quicker than the medium can be was answered from a cache. */
static void judge_commit_time(const struct result *row, uint64_t p50_ns, struct answer *answer)
{
    bool rotates = row->target.rotational && p50_ns >= FLASH_PROGRAM_NS;
    if (!is_in_memory(row) && p50_ns < (rotates ? HALF_A_TURN_NS : FLASH_PROGRAM_NS))
        remark_add(&answer->sentences,
                   "A commit in %s is only possible from a cache%s. That is safe if the cache "
                   "outlasts a power cut, which rawio powercut can judge.",
                   latency_label((double)p50_ns).text,
                   rotates ? ", if this is the rotating disk that it says it is"
                           : " or from persistent memory");
}

static void answer_etcd(const struct profile_rows *rows, struct answer *answer)
{
    const struct result *row = rows->items[0];
    const struct latency *flushes = &row->flush_ns;
    /* Where most flushes miss, a few are enough to show it. */
    if (row->ios < LEAST_FLUSHES && flushes->p50 < ETCD_MOST_P99_NS) {
        answer->verdict = ANSWER_UNCLEAR;
        remark_add(&answer->sentences,
                   "Too few commits for a 99th percentile: %" PRIu64
                   ", where it takes %d. Raise -t or -s.",
                   row->ios, LEAST_FLUSHES);
        return;
    }
    answer->verdict = flushes->p99 < ETCD_MOST_P99_NS ? ANSWER_KEPT : ANSWER_MISSED;
    remark_add(
        &answer->sentences,
        "%s for etcd: the 99th percentile of fdatasync is %s, and etcd asks for less than %s.",
        answer->verdict == ANSWER_KEPT ? "Fast enough" : "Too slow", p99_label(flushes).text,
        duration_label(ETCD_MOST_P99_NS).text);
    remark_add(&answer->sentences,
               "It made %" PRIu64 " commits, %.0f a second. The median took %s and the slowest %s.",
               row->ios, row->iops, latency_label((double)flushes->p50).text,
               latency_label((double)flushes->max).text);
    judge_commit_time(row, flushes->p50, answer);
}

static void answer_journal(const struct profile_rows *rows, struct answer *answer)
{
    const struct result *one = rows->items[0], *best = one;
    struct buffer others = {0};
    for (size_t i = 1; i < rows->count; i++) {
        const struct result *row = rows->items[i];
        buffer_format(&others, "%s%.0f with %" PRIu32,
                      i == 1                ? ""
                      : i + 1 < rows->count ? ", "
                                            : " and ",
                      row->iops, row->workers);
        best = row->iops > best->iops ? row : best;
    }
    remark_add(&answer->sentences,
               "One writer makes %.0f commits a second, with a median of %s and a p99 of %s.",
               one->iops, latency_label((double)one->latency_ns.p50).text,
               p99_label(&one->latency_ns).text);
    if (rows->count > 1)
        remark_add(&answer->sentences, "More writers make %s: at best %s, with a p99 of %s.",
                   others.data, rate_label(best->kib_per_s * 1024).text,
                   p99_label(&best->latency_ns).text);
    judge_commit_time(one, one->latency_ns.p50, answer);
    buffer_free(&others);
}

static void answer_oltp(const struct profile_rows *rows, struct answer *answer)
{
    const struct result *data = profile_row(rows, TEST_MX, "data"),
                        *log = profile_row(rows, TEST_SW, "log");
    if (data && result_is_mixed(data))
        remark_add(
            &answer->sentences,
            "The data load reads %.0f pages a second, with a p99 of %s, and writes %.0f, with a "
            "p99 of %s.",
            data->of[IO_READ].iops, p99_label(&data->of[IO_READ].latency_ns).text,
            data->of[IO_WRITE].iops, p99_label(&data->of[IO_WRITE].latency_ns).text);
    if (!log)
        return;
    remark_add(
        &answer->sentences,
        "Beside it, the log makes %.0f commits a second, with a median of %s and a p99 of %s.",
        log->iops, latency_label((double)log->latency_ns.p50).text,
        p99_label(&log->latency_ns).text);
    if (log->alone.iops > 0)
        remark_add(&answer->sentences, "By itself the log makes %.0f, with a p99 of %s.",
                   log->alone.iops, latency_label((double)log->alone.p99_ns).text);
    judge_commit_time(log, log->latency_ns.p50, answer);
}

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

static void answer_cloud(const struct profile_rows *rows, struct answer *answer)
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

#define SMALLEST_RECORD 512

static const struct result *cell(const struct profile_rows *rows, uint32_t record,
                                 uint32_t read_pct)
{
    FOR_EACH (const struct result *, row, *rows)
        if ((*row)->job.record_max == record && mix_pct((*row)->job.load.mix, IO_READ) == read_pct)
            return *row;
    return NULL;
}

static void say_steadiness(const struct profile_rows *rows, struct answer *answer)
{
    const struct result *tracked = cell(rows, 4 * KIB, 0);
    uint32_t rounds = rows->items[0]->steady.rounds;
    bool met = true;
    FOR_EACH (const struct result *, row, *rows)
        met &= (*row)->steady.met || (tracked && *row != tracked);
    const char *what = tracked ? "4 KiB writes" : "The loads";
    if (rounds == 0)
        remark_add(&answer->sentences, "A steady state was not %s.",
                   rows->all_ran ? "looked for, since a comparison has rounds of its own"
                                 : "reached");
    else if (met)
        remark_add(&answer->sentences,
                   "%s were steady in round %" PRIu32 "; the figures are those of rounds %" PRIu32
                   " to %" PRIu32 ".",
                   what, rounds, rounds - STEADY_WINDOW + 1, rounds);
    else
        remark_add(&answer->sentences,
                   "%s were not steady after %" PRIu32
                   " rounds, so these figures, of the last five, "
                   "may not last.",
                   what, rounds);
    if (tracked && tracked->history.count > 1 && tracked->history.items->iops > 1.2 * tracked->iops)
        remark_add(&answer->sentences, "In the first round they had reached %s.",
                   iops_label(tracked->history.items->iops).text);
}

static void say_record(const struct profile_rows *rows, uint32_t record, struct answer *answer)
{
    static const struct {
        uint32_t read_pct;
        const char *words;
    } mixes[] = {{100, "reading"}, {65, "at 65/35"}, {0, "writing"}};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(mixes); i++) {
        const struct result *row = cell(rows, record, mixes[i].read_pct);
        if (row)
            buffer_format(
                &text, "%s%s %s (p99 %s)", text.length > 0 ? ", " : "",
                (record < MIB ? iops_label(row->iops) : rate_label(row->kib_per_s * 1024)).text,
                mixes[i].words, p99_label(&row->latency_ns).text);
    }
    if (text.length > 0)
        remark_add(&answer->sentences, "Random %s records: %s.", size_label(record).text,
                   text.data);
    buffer_free(&text);
}

static void say_departures(const struct profile_rows *rows, struct answer *answer)
{
    const struct job *job = &rows->items[0]->job;
    const struct target_facts *target = &rows->items[0]->target;
    bool in_file = target->kind == TARGET_FILE || target->kind == TARGET_DIRECTORY;
    struct buffer text = {0};
    buffer_add(&text, !job->prefill                 ? "nothing was purged, filled or written"
                      : in_file || target->max_trim ? "a trim stands in for the purge"
                                                    : "the device was neither purged nor trimmed");
    if (in_file)
        buffer_add(&text, "; the target is a file");
    else if (job->size < target->size_bytes)
        buffer_format(&text, "; only %s of %s is used", size_label(job->size).text,
                      size_label(target->size_bytes).text);
    if (job->load.time_ns != SNIA_CELL_NS)
        buffer_format(&text, "; each load runs for %s, not a minute",
                      duration_label(job->load.time_ns).text);
    if (job->prefill && !text_equal(target->write_cache, "write through"))
        buffer_add(&text, "; the write cache is not turned off");
    if (job->prefill)
        buffer_add(&text, "; each load that writes ends with a flush");
    if (target->logical_block > SMALLEST_RECORD)
        buffer_add(&text, "; records smaller than a sector are left out");
    remark_add(&answer->sentences, "This departs from SNIA's enterprise IOPS test: %s.", text.data);
    buffer_free(&text);
}

static void answer_ssd(const struct profile_rows *rows, struct answer *answer)
{
    say_steadiness(rows, answer);
    say_record(rows, 4 * KIB, answer);
    say_record(rows, MIB, answer);
    say_departures(rows, answer);
}

/* An answer is read, and passed on, without the warnings, so it names those that undo it. */
static void add_doubts(const struct profile_rows *rows, struct answer *answer)
{
    static const struct {
        const char *code, *sentence;
    } doubts[] = {
        {"cached", "A cache may have answered in place of the device: see the warning 'cached'."},
        {"unwritten", "Blocks that were never written were read, which can be faster than reading "
                      "data: see the warning 'unwritten'."},
        {"merged", "The kernel joined neighbouring I/Os, so the device served fewer and larger "
                   "requests: see the warning 'merged'."},
        {"maybe-merged", "The kernel may have joined neighbouring I/Os into fewer requests: see "
                         "the warning 'maybe-merged'."},
        {"throttled", "A cgroup's limit held it back, so the device may do better."},
        {"cpu-bound", "The CPU was the limit in some of these, so the device may do better."},
    };
    /* Then there is no device to have doubts about. */
    const struct result *first = rows->items[0];
    if (is_in_memory(first)) {
        bool commits = first->job.load.sync_every || first->job.load.write_sync;
        remark_add(&answer->sentences, "Memory answered, %s.",
                   commits ? "so none of these commits was durable" : "not a disk");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        bool raised = false;
        FOR_EACH (const struct result *, row, *rows)
            raised |= warning_find(&(*row)->warnings, doubts[i].code) != NULL;
        if (raised)
            remark_add(&answer->sentences, "%s", doubts[i].sentence);
    }
}

static bool is_answered(const struct document *document, const char *id)
{
    FOR_EACH (const struct answer, answer, document->answers)
        if (text_equal(answer->id, id))
            return true;
    return false;
}

static void add_answers(const struct profile *profile, struct document *document)
{
    static answerer *const answerers[PROFILE_COUNT] = {
        answer_overview, answer_etcd, answer_journal, answer_oltp, answer_cloud, answer_ssd};
    FOR_EACH (const struct result, first, document->results) {
        if (!first->complete || first->total || is_answered(document, first->id))
            continue;
        struct profile_rows rows = {.all_ran = document->complete};
        FOR_EACH (const struct result, row, document->results)
            if (row->complete && !row->total && text_equal(row->id, first->id))
                *LIST_ADD(rows) = row;
        struct answer *answer = LIST_ADD(document->answers);
        TEXT_COPY(answer->profile, profile_names[profile->kind]);
        TEXT_COPY(answer->id, first->id);
        answerers[profile->kind](&rows, answer);
        add_doubts(&rows, answer);
        free(rows.items);
    }
}

bool answers_conclude(const struct profile *profile, struct document *document, bool ok,
                      struct error *error)
{
    if (!ok && error->class > ERROR_VERDICT)
        document_fail(document, error);
    add_answers(profile, document);
    FOR_EACH (const struct answer, answer, document->answers)
        if (answer->verdict == ANSWER_MISSED && (ok || error->class != ERROR_VERDICT))
            return FAIL(error, ERROR_VERDICT, "%s missed what the %s profile asks", answer->id,
                        answer->profile);
    FOR_EACH (const struct answer, answer, document->answers)
        if (answer->verdict == ANSWER_UNCLEAR && ok)
            return FAIL(error, ERROR_FAILED, "the %s profile ran too briefly to judge %s",
                        answer->profile, answer->id);
    return ok;
}
