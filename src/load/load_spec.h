/*
 * What was asked of one load, not yet fitted to any target. Every front end (the options, a job
 * file, a profile, a sweep's point) makes these and nothing else. Zero means "not given".
 */
#ifndef RAWIO_LOAD_LOAD_SPEC_H
#define RAWIO_LOAD_LOAD_SPEC_H

#include "base/memory.h"
#include "load/job.h"

#define DEFAULT_WORKERS 8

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

typedef char load_name[LOAD_NAME_LIMIT];

struct load_spec {
    struct load load;
#define ASKED(type, member, ...) type member;
#include "load/settings.inc"

    /* These have no option. */
    unsigned number; /* its turn on the command line, which one load's tests share */
    bool joined;     /* runs at the same time as the load before it */
    struct record_sizes write_records; /* in a mix whose writes have sizes of their own */
    bool needs_whole_sectors;          /* left out where its records are smaller than one */
    bool continues;                    /* a sequential test takes up where the same test left off */
    uint64_t bytes;                    /* a limit, as a count is */
    bool depth_optional; /* an engine that cannot keep the depth runs anyway, with a warning */
    bool poll_optional;  /* so does a plain call, or a file, that cannot be polled */
    bool exact_range;   /* it need not start or end on a sector, where the page cache can do that */
    bool warmup_counts; /* the warm-up is the first part of the count, the passes or the bytes */
    bool searched;      /* a search sets its rate */
    bool ends_with_data; /* its range ends where earlier loads with until_full stopped */
    struct load_axes axes;
    load_files files; /* if it names several; `on`, `offset` and `size` are then the first's */

    /* Of loads that follow each other and have one number. */
    bool in_rounds;    /* they take turns, in rounds, until the tracked ones are steady */
    bool tracked;      /* if none of them is, all are */
    uint64_t probe_ns; /* they are shapes to try for so long; only the best is then run */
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
