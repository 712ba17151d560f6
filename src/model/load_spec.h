/*
 * What was asked of one load, not yet fitted to any target. Every front end (the options, a job
 * file, a profile, a sweep's point) makes these and nothing else. Zero means "not given".
 */
#ifndef RAWIO_MODEL_LOAD_SPEC_H
#define RAWIO_MODEL_LOAD_SPEC_H

#include "base/memory.h"
#include "model/job.h"

#define MOST_PHASE_LOADS 256

/* Bytes, or a share of the target. */
struct extent {
    uint64_t bytes;
    double percent;
};

enum fill {
    FILL_SCRATCH /* only a scratch file */,
    FILL_ALWAYS,
    FILL_NEVER,
    FILL_ONLY /* and the test is not run */
};

typedef LIST(uint64_t) number_list;

/* The values that a sweep tries. An empty list leaves the load's own. */
struct load_axes {
    number_list workers, depths;
    LIST(struct record_sizes) records;
};

/* Members that a job has too mean what they do there. */
struct load_spec {
    char name[LOAD_NAME_LIMIT];
    unsigned number; /* its place on the command line, which the tests of one load share */
    const char *on;  /* its own target, in place of the command's */
    bool joined;     /* runs at the same time as the load before it */
    enum test test;
    uint32_t read_pct;

    uint64_t workers, depth;
    struct record_sizes records;
    struct record_sizes write_records; /* in a mix whose writes have sizes of their own */
    bool needs_whole_sectors;          /* left out where its records are smaller than one */
    uint64_t align;
    bool align_record;
    bool align_to_range;
    double sequential_pct;
    double zipf_theta;
    bool each_once;
    enum stream stream;
    bool stream_per_op;
    bool continues; /* a sequential test takes up where the same test left off */
    uint64_t seed;
    struct load_axes axes;

    struct extent offset, size;
    bool exact_range; /* it need not start or end on a sector, where the page cache can do that */
    bool file_per_worker;
    bool trim_first;
    enum fill fill;

    /* The first limit that is reached ends the load. With none, it runs for 5 s. */
    uint64_t time_ns, count, passes, bytes;
    uint64_t loops;
    uint64_t warmup_ns, delay_ns;
    bool warmup_counts; /* the warm-up is the first part of the count, the passes or the bytes */
    bool ends_phase;

    double rate;       /* I/Os a second */
    uint64_t max_rate; /* bytes a second; with both, the slower holds */
    double read_rate, write_rate;
    enum arrivals arrivals;
    bool capped;

    enum engine_kind engine;
    bool depth_optional; /* an engine that cannot keep the depth runs anyway, with a warning */
    uint32_t submit_batch;
    enum pages pages;
    bool cached, poll;
    enum advice advice;
    bool drop_cache;
    uint32_t tolerated;
    const char *cpus;
    enum write_sync write_sync;
    uint64_t sync_every;
    bool flush_metadata, flush_apart, flush_after_reads;
    bool unflushed;
    double compressible_pct;
    bool verify, verify_later, verify_earlier;

    /* Of loads that follow each other and have one number. */
    bool in_rounds;    /* they take turns, in rounds, until the tracked ones are steady */
    bool tracked;      /* if none of them is, all are */
    uint64_t probe_ns; /* they are shapes to try for so long; only the best is then run */

    double min_iops;
    uint64_t min_rate; /* bytes a second */
    uint64_t max_p99_ns;
};

typedef LIST(struct load_spec) load_list;

/* A load of that test and nothing more. */
struct load_spec load_spec_of(enum test test);

bool load_spec_writes(const struct load_spec *spec);
bool load_spec_has_lists(const struct load_spec *spec);
uint32_t load_spec_workers(const struct load_spec *spec);

/* How many loads run at the same time as loads->items[first], which begins a phase. */
size_t loads_in_phase(const load_list *loads, size_t first);

bool loads_use_command_targets(const struct load_spec *loads, size_t count);

#endif
