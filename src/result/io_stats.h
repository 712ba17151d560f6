/* The one way to count a finished I/O. */
#ifndef RAWIO_RESULT_IO_STATS_H
#define RAWIO_RESULT_IO_STATS_H

#include "result/result.h"

struct op_stats {
    uint64_t ios, bytes;
    struct histogram latency;
};

/* Starts zeroed. Holds no pointer, so it may live in shared memory, with one writer. */
struct io_stats {
    struct op_stats of[ENGINE_OPS];
};

/* Counts I/Os that each took `ns`, and moved `bytes` in all. */
static ALWAYS_INLINE void io_stats_count(struct io_stats *stats, uint32_t op, uint64_t ios,
                                         uint64_t bytes, uint64_t ns)
{
    struct op_stats *of = &stats->of[op];
    histogram_add_many(&of->latency, ns, ios);
    of->ios += ios;
    of->bytes += bytes;
}

/* The I/Os but for the flushes, and the bytes that they moved or trimmed. */
static inline struct series_point io_stats_done(const struct io_stats *stats)
{
    struct series_point done = {0};
    FOR_EACH_MIX_OP (op) {
        done.ios += stats->of[op].ios;
        done.bytes += stats->of[op].bytes;
    }
    return done;
}

void io_stats_merge(struct io_stats *into, const struct io_stats *from);

/*
 * The same while another process counts in `live`, at no cost to it. No count ever falls from one
 * look to the next, and each I/O that is counted has its latency. Only where I/Os finish faster
 * than they can be looked at may the last few be in some counts and not yet in the others.
 */
void io_stats_merge_live(struct io_stats *into, const volatile struct io_stats *live);

/* Replaces `latency` with that of all but the flushes. */
void io_stats_latency(const struct io_stats *stats, struct histogram *latency);

/* Sets the result's counts and latencies, those of each operation and of the flushes too. */
void io_stats_store(const struct io_stats *stats, struct result *result);

/* Work and the time that it took, less throttling and retries. */
struct transfer {
    uint64_t bytes;
    uint64_t ns;
    uint64_t worst_ns;
};

void transfer_add(struct transfer *total, const struct transfer *more);

#endif
