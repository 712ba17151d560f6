#include "model/job.h"

const char *const test_names[] = {
    "RR",        "SR",      "RW",         "SW",        "MX",      "putc",
    "put_block", "rewrite", "getc",       "get_block", "seeks",   "seq_create",
    "seq_stat",  "seq_del", "ran_create", "ran_stat",  "ran_del", NULL,
};
const char *const engine_names[] = {"auto", "sync", "uring", "aio", "nvme", NULL};
const char *const stream_names[] = {"shared", "split", "same", NULL};

const char *test_title(enum test test)
{
    static const char *const titles[TEST_COUNT] = {
        "random read",        "sequential read",     "random write",  "sequential write",
        "random mix",         "per-character write", "block write",   "rewrite",
        "per-character read", "block read",          "random seeks",  "sequential create",
        "sequential stat",    "sequential delete",   "random create", "random stat",
        "random delete",
    };
    return titles[test];
}

static const struct field job_fields[] = {
    ENUM_FIELD(struct job, test, test_names, 0),
    ENUM_FIELD(struct job, engine, engine_names, 0),
    ENUM_FIELD(struct job, stream, stream_names, 0),
    FIELD(struct job, workers, 0),
    FIELD(struct job, depth, 0),
    FIELD(struct job, record_min, 0),
    FIELD(struct job, record_max, 0),
    FIELD(struct job, align, 0),
    FIELD(struct job, read_pct, 0),
    FIELD(struct job, sync_every, FIELD_OPTIONAL),
    FIELD(struct job, offset, 0),
    FIELD(struct job, size, 0),
    FIELD(struct job, first_record, FIELD_OPTIONAL),
    FIELD(struct job, count, FIELD_OPTIONAL),
    FIELD(struct job, time_ns, FIELD_OPTIONAL),
    FIELD(struct job, warmup_ns, FIELD_OPTIONAL),
    FIELD(struct job, stall_ns, 0),
    FIELD(struct job, flush_stall_ns, 0),
    FIELD(struct job, seed, 0),
    FIELD(struct job, rate, FIELD_OPTIONAL),
    FIELD(struct job, cached, 0),
    FIELD(struct job, prefill, FIELD_OPTIONAL),
    FIELD(struct job, poll, FIELD_OPTIONAL),
    FIELD(struct job, cpus, FIELD_OPTIONAL),
};
const struct schema job_schema = SCHEMA(struct job, job_fields);
