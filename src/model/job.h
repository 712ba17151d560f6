/* One measured phase: fully resolved, constant once validated, and stored in its result. */
#ifndef RAWIO_MODEL_JOB_H
#define RAWIO_MODEL_JOB_H

#include "base/schema.h"

#define MOST_WORKERS 1024
#define MOST_DEPTH 4096
#define MOST_RECORD (UINT64_C(64) << 20)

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

/* Each is NULL-ended and in the order of its enum. */
extern const char *const test_names[], *const engine_names[], *const stream_names[];

struct job {
    enum test test;
    enum engine_kind engine; /* ENGINE_AUTO until run/ has found one that works */
    enum stream stream;
    uint32_t workers;
    uint32_t depth;
    uint32_t record_min;
    uint32_t record_max;
    uint32_t align;
    uint32_t read_pct;
    uint32_t sync_every;
    uint64_t offset;
    uint64_t size;
    uint64_t first_record; /* where a sequential stream takes up, counted within the stream */
    uint64_t count;        /* 0: no limit */
    uint64_t time_ns;      /* 0: no limit */
    uint64_t warmup_ns;
    uint64_t stall_ns;
    uint64_t flush_stall_ns;
    uint64_t seed;
    double rate; /* I/Os a second over all workers; 0: as fast as possible */
    bool cached;
    bool prefill;
    bool poll;
    char cpus[128];     /* as typed */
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

static inline bool job_writes(const struct job *job)
{
    return job->read_pct < 100;
}

#endif
