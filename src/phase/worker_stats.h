/* What the workers of one job leave in shared memory. */
#ifndef RAWIO_PHASE_WORKER_STATS_H
#define RAWIO_PHASE_WORKER_STATS_H

#include <stdatomic.h>

#include "analysis/floor.h"
#include "base/arith.h"
#include "base/error.h"
#include "result/io_stats.h"

#define MOST_SLOW_FLUSHES 64

struct latency_parts {
    struct histogram submission, completion;
};

/* One worker's record: no pointers, one writer and no locks. */
struct worker_stats {
    _Alignas(CACHE_LINE) uint64_t span_ns; /* from the start to the last completion; 0 till then */
    uint64_t flush_ns;                     /* of the final flush */
    uint64_t between_loops_ns;             /* in the flushes that ended the loops before the last */
    uint64_t sampled_reads, zero_reads;
    uint64_t added_ios; /* that were counted, but are none of the generator's */
    uint64_t unissued;  /* under --rate: due, but still waiting when time ran out */
    uint64_t spun_ns;   /* under --rate: spent on the processor, waiting for an I/O to be due */
    struct series_point failed[ENGINE_OPS]; /* that the job tolerates, by operation */
    uint64_t failed_ns;                     /* that those took */
    uint64_t read_backs, writes_read_back;  /* as in struct run_counts */
    _Atomic uint64_t read_back_timer;
    uint64_t refused_end; /* of the lowest write that failed; 0 if none did */
    int first_error;
    struct floor_miss miss;
    char shortfall[160];
    uint64_t at_depth[DEPTH_CLASSES];
    unsigned slow_flush_count; /* of those that ended a loop or the job, from the phase's start */
    struct time_span slow_flushes[MOST_SLOW_FLUSHES];
    struct io_stats io;
    struct timeline timeline;
    struct histogram service, lateness;  /* under --rate */
    struct latency_parts parts[MIX_OPS]; /* under job_times_submission() */
};

_Static_assert(MOST_DEPTH >> DEPTH_CLASSES == 0, "every depth must have a class");

/* The lesser of two values, of which 0 stands for none. */
static inline uint64_t least_given(uint64_t a, uint64_t b)
{
    return a && b ? min_u64(a, b) : max_u64(a, b);
}

/* Once for a batch. `in_flight` counts the batch too, and is not 0. */
static inline void count_depth(struct worker_stats *stats, unsigned in_flight, unsigned submitted)
{
    stats->at_depth[31 - __builtin_clz(in_flight)] += submitted;
}

/*
 * The time spent reading back passes is one word, so that the parent can read it while it runs.
 * With the lowest bit set it is running, and the rest is the time that went on other work.
 */
static inline void read_back_timer_switch(struct worker_stats *stats, uint64_t elapsed_ns)
{
    uint64_t timer = atomic_load(&stats->read_back_timer);
    atomic_store(&stats->read_back_timer,
                 (elapsed_ns - min_u64(elapsed_ns, timer >> 1)) << 1 | (~timer & 1));
}

static inline uint64_t read_back_timer_ns(const struct worker_stats *stats, uint64_t elapsed_ns)
{
    uint64_t timer = atomic_load(&stats->read_back_timer), ns = min_u64(elapsed_ns, timer >> 1);
    return timer & 1 ? elapsed_ns - ns : ns;
}

static inline bool read_back_timer_starts_after(const struct worker_stats *stats,
                                                uint64_t elapsed_ns)
{
    uint64_t timer = atomic_load(&stats->read_back_timer);
    return timer & 1 && timer >> 1 >= elapsed_ns;
}

struct job_shared {
    _Alignas(CACHE_LINE) _Atomic uint64_t cursor;
    _Alignas(CACHE_LINE) atomic_uint finished;
    atomic_uint flowing;       /* workers that are ready and have not ended */
    _Atomic uint64_t flowed;   /* I/Os that they issued, in a flow */
    atomic_uint ended;         /* workers that have flushed as well */
    _Atomic uint64_t delay_ns; /* of a job that follows others; 0 while it waits for them */
    atomic_bool began, stopped;
    atomic_bool missed; /* its floor */
    atomic_bool failed; /* under fails_alone; whoever sets it fills in `failure` */
    atomic_bool found_full;
    bool ended_all;
    struct error failure;
    struct worker_stats of[];
};

#endif
