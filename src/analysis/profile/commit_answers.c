/* The profiles that time commits: etcd, journal and oltp. */
#include <inttypes.h>

#include "analysis/profile/answerers.h"

#define LEAST_FLUSHES 100 /* for a p99 */
#define FLASH_PROGRAM_NS (200 * NS_PER_US)
#define HALF_A_TURN_NS (2 * NS_PER_MS) /* of the fastest platters, at 15,000 rpm */

/* A lone writer's commit that is quicker than the medium can be was answered from a cache. */
static void judge_commit_time(const struct result *row, uint64_t p50_ns, struct answer *answer)
{
    bool rotates = row->target.rotational && p50_ns >= FLASH_PROGRAM_NS;
    if (row->target.memory[0] || row->target.kind == TARGET_NULL)
        remark_add(&answer->sentences, "Memory answered, so none of these commits was durable.");
    else if (p50_ns < (rotates ? HALF_A_TURN_NS : FLASH_PROGRAM_NS))
        remark_add(&answer->sentences,
                   "A commit in %s is only possible from a cache%s. That is safe if the cache "
                   "outlasts a power cut, which rawio powercut can judge.",
                   latency_label((double)p50_ns).text,
                   rotates ? ", if this is the rotating disk that it says it is"
                           : " or from persistent memory");
}

void answer_etcd(const struct profile_rows *rows, struct answer *answer)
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

void answer_journal(const struct profile_rows *rows, struct answer *answer)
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

void answer_oltp(const struct profile_rows *rows, struct answer *answer)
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
