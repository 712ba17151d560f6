/*
 * A stray is whole data of an earlier run that bears another address. A copy, or a run on a
 * partition or in a file, is strays throughout, so they are judged by where their run has sound
 * sectors. That is known only when the load has ended.
 */
#ifndef RAWIO_PHASE_VERIFY_STRAYS_H
#define RAWIO_PHASE_VERIFY_STRAYS_H

#include <stdbool.h>

#include "base/span.h"
#include "process/spin_lock.h"

#define MOST_RUNS 64
#define MOST_STRAYS 4096

struct stray {
    uint64_t run;
    struct span span;
    uint64_t source; /* the address that its first sector bears */
};

/* In shared memory, for all the workers of a job. */
struct stray_log {
    struct spin_lock lock;
    unsigned count;
    struct stray items[MOST_STRAYS];
};

/* For each of the first runs that were met, from its lowest sound sector to its highest. */
struct run_table {
    unsigned count;
    struct run_bounds {
        uint64_t run, start, end;
    } of[MOST_RUNS];
};

/* Lengthens `kept`, if `next` continues it. */
bool stray_join(struct stray *kept, const struct stray *next);

/* False if there is no room. */
bool stray_log_add(struct stray_log *log, struct stray stray);

void run_table_add(struct run_table *table, struct run_bounds sound);
void run_table_merge(struct run_table *table, const struct run_table *more);

/* Whether the run has sound sectors on both sides of the stray, or around the address it bears. */
bool stray_is_misplaced(const struct stray *stray, const struct run_table *table);

#endif
