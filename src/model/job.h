/* A load fitted to a target: fully resolved, constant once validated, and stored in its result. */
#ifndef RAWIO_MODEL_JOB_H
#define RAWIO_MODEL_JOB_H

#include "base/schema.h"
#include "model/io.h"
#include "model/record_sizes.h"

#define MOST_WORKERS 1024
#define MOST_DEPTH 4096
#define LOAD_NAME_LIMIT 64

enum test {
    TEST_RR,
    TEST_SR,
    TEST_RW,
    TEST_SW,
    TEST_MX,
    /* The file-system tests, in the order of Bonnie++'s table. */
    TEST_PUTC,
    TEST_PUT_BLOCK,
    TEST_REWRITE,
    TEST_GETC,
    TEST_GET_BLOCK,
    TEST_SEEKS,
    TEST_SEQ_CREATE,
    TEST_SEQ_STAT,
    TEST_SEQ_DEL,
    TEST_RAN_CREATE,
    TEST_RAN_STAT,
    TEST_RAN_DEL,
    TEST_COUNT
};

enum engine_kind { ENGINE_AUTO, ENGINE_SYNC, ENGINE_URING, ENGINE_AIO, ENGINE_NVME };
enum stream { STREAM_SHARED, STREAM_SPLIT, STREAM_SAME };
enum arrivals { ARRIVALS_EVEN, ARRIVALS_POISSON };
enum advice { ADVICE_NONE, ADVICE_RANDOM, ADVICE_SEQUENTIAL }; /* to the page cache */
enum pages { PAGES_AUTO /* huge where the buffers fill one */, PAGES_ORDINARY, PAGES_HUGE };
enum write_sync { WRITE_SYNC_NONE, WRITE_SYNC_DATA /* O_DSYNC */, WRITE_SYNC_FILE /* O_SYNC */ };

/* Each is NULL-ended and in the order of its enum. */
extern const char *const test_names[], *const engine_names[], *const stream_names[],
                                                                  *const arrivals_names[],
                                                                      *const write_sync_names[];
extern const char *const advice_names[], *const pages_names[];

struct job {
    enum test test;
    enum engine_kind engine; /* ENGINE_AUTO until engines_choose() has found one that works */
    enum stream stream;
    uint32_t workers;
    uint32_t depth;
    uint32_t submit_batch; /* the most I/Os in one call; 0: as many as cause no merges */
    uint32_t record_min;
    uint32_t record_max;
    /* As -c takes them, where record_min and record_max do not say it all. */
    char records[RECORD_TEXT_LIMIT], write_records[RECORD_TEXT_LIMIT];
    uint32_t align;
    bool align_record;   /* each size among the shares is its own alignment */
    bool align_to_range; /* offsets are aligned from the range's start, not from the target's */
    uint32_t read_pct;
    double sequential_pct; /* of a random test's I/Os, those that follow on from the one before */
    double zipf_theta;     /* 0: every block is as likely as any other */
    bool each_once;        /* a random test visits every block once before it visits any again */
    bool stream_per_op;    /* in a mix, reads follow on from reads and writes from writes */
    uint64_t passes;       /* the count covers the range this many times */
    uint64_t loops; /* above 1: the count is in so many parts, and each ends as the job does */
    bool file_per_worker;
    double compressible_pct;
    bool verify; /* its reads are checked and its writes remembered */
    /* A check that spans two runs, as fio's can. These are not stored. */
    bool verify_later;   /* it writes data that a later run can insist on */
    bool verify_earlier; /* all that it reads must be such data */
    enum write_sync write_sync;
    uint32_t sync_every;
    bool flush_metadata;    /* a flush is fsync(), not fdatasync() */
    bool flush_apart;       /* under a sync_every of 1, a write's latency leaves out its flush */
    bool flush_after_reads; /* too, from each flush until the next write, as fio does */
    bool unflushed;         /* no flush ends the job */
    uint64_t offset;
    uint64_t size;
    uint64_t first_record;   /* where a sequential stream takes up, counted within the stream */
    uint64_t scattered_done; /* by each worker, in a warm-up that began the pass; not stored */
    uint64_t count;          /* 0: no limit */
    uint64_t time_ns;        /* 0: no limit */
    uint64_t warmup_ns;
    uint64_t delay_ns; /* from the phase's start to the job's */
    bool ends_phase;   /* when it is done, the phase's other jobs stop too */
    uint64_t stall_ns;
    uint64_t flush_stall_ns;
    uint64_t seed;
    double rate;                  /* I/Os a second over all workers; 0: as fast as possible */
    double read_rate, write_rate; /* a capped mix may pace each by itself; `rate` is their sum */
    enum arrivals arrivals;
    bool capped; /* the rate is only a ceiling, so latency counts from submission */
    bool cached;
    enum advice advice;
    bool drop_cache; /* of its range: first, and if it is cached and not paced, after each pass */
    uint32_t
        tolerated;    /* 1 << op for each operation whose I/O errors are counted and passed over */
    enum pages pages; /* of its buffers: on huge ones, a long record needs fewer requests */
    bool prefill;
    bool poll;
    char cpus[128];     /* as typed */
    bool excused_depth; /* the engine cannot keep it, and `fallback` says so */
    char fallback[400]; /* why auto passed over a better engine; it is stored as a warning */
};

extern const struct schema job_schema;

const char *test_title(enum test test); /* "random read" */

static inline bool test_is_fs(enum test test)
{
    return test >= TEST_PUTC;
}

static inline bool test_is_sequential(enum test test)
{
    return test == TEST_SR || test == TEST_SW;
}

/* Whether its records are taken in order, by a stream that wraps round. */
static inline bool job_is_sequential(const struct job *job)
{
    return test_is_sequential(job->test) || job->sequential_pct == 100;
}

/* Whether I/Os in flight often lie side by side: they follow on, or the range is tiny. */
static inline bool job_has_neighbours(const struct job *job)
{
    return job_is_sequential(job) || job->sequential_pct > 0 ||
           job->size < UINT64_C(20) * job->depth * job->record_min;
}

/* The share of a mix's I/Os that are this operation. */
uint32_t mix_pct(uint32_t read_pct, enum io_op op);

/* The one test of whether the guard must run. */
bool mix_changes_target(uint32_t read_pct);

static inline bool job_does(const struct job *job, enum io_op op)
{
    return mix_pct(job->read_pct, op) > 0;
}

static inline bool job_writes(const struct job *job)
{
    return mix_changes_target(job->read_pct);
}

/* Whether a write and its flush are timed as one commit. */
static inline bool job_times_commits(const struct job *job)
{
    return job->sync_every == 1 && !job->flush_apart;
}

static inline bool job_paces_each_op(const struct job *job)
{
    return job->read_rate > 0 || job->write_rate > 0;
}

/* The sizes of the job's reads or writes. */
struct record_sizes job_record_sizes(const struct job *job, enum io_op op);

#endif
