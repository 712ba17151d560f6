#include "model/job.h"

const char *const test_names[] = {
    "RR",        "SR",      "RW",         "SW",        "MX",      "putc",
    "put_block", "rewrite", "getc",       "get_block", "seeks",   "seq_create",
    "seq_stat",  "seq_del", "ran_create", "ran_stat",  "ran_del", NULL,
};
const char *const engine_names[] = {"auto", "sync", "uring", "aio", "nvme", NULL};
const char *const stream_names[] = {"shared", "split", "same", NULL};
const char *const arrivals_names[] = {"even", "poisson", NULL};
const char *const advice_names[] = {"none", "random", "sequential", NULL};
const char *const pages_names[] = {"auto", "ordinary", "huge", NULL};
const char *const write_sync_names[] = {"none", "dsync", "sync", NULL};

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

uint32_t mix_pct(uint32_t read_pct, enum io_op op)
{
    switch (op) {
    case IO_READ:
        return read_pct;
    case IO_WRITE:
        return read_pct < 100 ? 100 - read_pct : 0;
    case IO_FLUSH:
    case IO_OTHER:
        break;
    }
    return 0;
}

bool mix_changes_target(uint32_t read_pct)
{
    for (enum io_op op = IO_READ; op <= IO_OTHER; op++)
        if (mix_pct(read_pct, op) > 0 && io_op_changes_target(op))
            return true;
    return false;
}

struct record_sizes job_record_sizes(const struct job *job, enum io_op op)
{
    const char *text = op == IO_WRITE && job->write_records[0] ? job->write_records : job->records;
    struct record_sizes sizes;
    if (text[0] && record_sizes_parse(text, &sizes, &(struct error){0}))
        return sizes;
    return (struct record_sizes){.min = job->record_min, .max = job->record_max};
}

static const struct field job_fields[] = {
    ENUM_FIELD(struct job, test, test_names, 0),
    ENUM_FIELD(struct job, engine, engine_names, 0),
    ENUM_FIELD(struct job, stream, stream_names, 0),
    FIELD(struct job, workers, 0),
    FIELD(struct job, depth, 0),
    FIELD(struct job, record_min, 0),
    FIELD(struct job, record_max, 0),
    FIELD(struct job, records, FIELD_OPTIONAL),
    FIELD(struct job, write_records, FIELD_OPTIONAL),
    FIELD(struct job, align, 0),
    FIELD(struct job, align_record, FIELD_OPTIONAL),
    FIELD(struct job, align_to_range, FIELD_OPTIONAL),
    FIELD(struct job, read_pct, 0),
    FIELD(struct job, sequential_pct, FIELD_OPTIONAL),
    FIELD(struct job, submit_batch, FIELD_OPTIONAL),
    FIELD(struct job, zipf_theta, FIELD_OPTIONAL),
    FIELD(struct job, each_once, FIELD_OPTIONAL),
    FIELD(struct job, stream_per_op, FIELD_OPTIONAL),
    FIELD(struct job, passes, FIELD_OPTIONAL),
    FIELD(struct job, loops, FIELD_OPTIONAL),
    FIELD(struct job, file_per_worker, FIELD_OPTIONAL),
    FIELD(struct job, compressible_pct, FIELD_OPTIONAL),
    FIELD(struct job, verify, FIELD_OPTIONAL),
    ENUM_FIELD(struct job, write_sync, write_sync_names, FIELD_OPTIONAL),
    FIELD(struct job, sync_every, FIELD_OPTIONAL),
    FIELD(struct job, flush_metadata, FIELD_OPTIONAL),
    FIELD(struct job, flush_apart, FIELD_OPTIONAL),
    FIELD(struct job, flush_after_reads, FIELD_OPTIONAL),
    FIELD(struct job, unflushed, FIELD_OPTIONAL),
    FIELD(struct job, offset, 0),
    FIELD(struct job, size, 0),
    FIELD(struct job, first_record, FIELD_OPTIONAL),
    FIELD(struct job, count, FIELD_OPTIONAL),
    FIELD(struct job, time_ns, FIELD_OPTIONAL),
    FIELD(struct job, warmup_ns, FIELD_OPTIONAL),
    FIELD(struct job, delay_ns, FIELD_OPTIONAL),
    FIELD(struct job, ends_phase, FIELD_OPTIONAL),
    FIELD(struct job, stall_ns, 0),
    FIELD(struct job, flush_stall_ns, 0),
    FIELD(struct job, seed, 0),
    FIELD(struct job, rate, FIELD_OPTIONAL),
    FIELD(struct job, read_rate, FIELD_OPTIONAL),
    FIELD(struct job, write_rate, FIELD_OPTIONAL),
    ENUM_FIELD(struct job, arrivals, arrivals_names, FIELD_OPTIONAL),
    FIELD(struct job, capped, FIELD_OPTIONAL),
    FIELD(struct job, cached, 0),
    ENUM_FIELD(struct job, advice, advice_names, FIELD_OPTIONAL),
    FIELD(struct job, drop_cache, FIELD_OPTIONAL),
    FIELD(struct job, tolerated, FIELD_OPTIONAL),
    ENUM_FIELD(struct job, pages, pages_names, FIELD_OPTIONAL),
    FIELD(struct job, prefill, FIELD_OPTIONAL),
    FIELD(struct job, poll, FIELD_OPTIONAL),
    FIELD(struct job, cpus, FIELD_OPTIONAL),
};
const struct schema job_schema = SCHEMA(struct job, job_fields);
