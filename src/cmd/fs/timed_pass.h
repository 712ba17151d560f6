/* One timed pass of one test by a pool of workers, and the totals of the passes. */
#ifndef RAWIO_CMD_FS_TIMED_PASS_H
#define RAWIO_CMD_FS_TIMED_PASS_H

#include "cmd/fs/fs_target.h"
#include "cmd/fs/judge/fs_cache.h"
#include "process/worker_pool.h"
#include "result/io_stats.h"
#include "result/observer.h"
#include "target/target.h"

/* What one worker did in one pass, or all of them in all. Holds no pointer. */
struct fs_work {
    struct io_stats io;
    struct fs_cache_state cache;
    struct timeline timeline;
};

/* What the test's operations are counted as. A rewrite or a seek begins with a read. */
static inline enum io_op fs_test_op(enum test test)
{
    return test == TEST_PUTC || test == TEST_PUT_BLOCK || test == TEST_SEQ_CREATE ||
                   test == TEST_RAN_CREATE || test == TEST_SEQ_DEL || test == TEST_RAN_DEL
               ? IO_WRITE
               : IO_READ;
}

/* Characters may be timed by the chunk, but each is an operation. */
static inline struct series_point fs_work_done(const struct fs_work *work, enum test test)
{
    struct series_point done = io_stats_done(&work->io);
    return (struct series_point){fs_test_is_per_char(test) ? done.bytes : done.ios, done.bytes};
}

struct fs_totals {
    struct fs_work work;
    uint32_t passes;
    bool complete;
    uint64_t started_unix_us;
    uint64_t elapsed_ns, flush_ns;
    uint64_t span_ns; /* elapsed_ns without the last flush */
    uint64_t suspended_ns;
    struct cpu_time cpu;
    struct disk_counters disk; /* what the device did meanwhile */
    bool disk_unknown;
};

/* One run of all the tests in one directory. */
struct fs_run {
    const struct fs_plan *plan;
    const struct fs_target *target;
    const struct observer *observer;
    uint64_t start_at_unix_us; /* cleared by the first pass */
    int *big_files;            /* one for each worker */
    int small_files;           /* the directory that holds them */
    bool began;                /* something was written */
    bool hung;                 /* a worker was left in a call */
    struct fs_totals totals[TEST_COUNT - TEST_PUTC];
};

static inline struct fs_totals *fs_totals_of(struct fs_run *run, enum test test)
{
    return &run->totals[test - TEST_PUTC];
}

struct fs_context;

struct fs_pass {
    enum test test;
    unsigned workers;
    uint64_t ios;      /* by all workers together */
    uint64_t first_io; /* how many the earlier passes made */
    uint64_t number;   /* how many passes of this test came before */
    /* Before the clock starts, and while it runs. The worker's exit closes what they open. */
    bool (*prepare)(struct fs_context *fs);
    bool (*work)(struct fs_context *fs);
};

/* Adds to the test's totals, even after a failure. */
bool fs_pass_run(struct fs_run *run, struct fs_pass pass, struct error *error);

#endif
