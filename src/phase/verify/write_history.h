/*
 * What each block of a target should hold: the version of the last write to it. A write's data is a
 * function of its offset and version, so nothing else is kept. The caller does the locking.
 *
 * Blocks are grouped in regions. A region is a list of runs of one version, which costs a
 * sequential writer next to nothing and a scattered one some tens of bytes a write. One with too
 * many runs becomes an array, so no block ever costs more than 3.4 bytes.
 */
#ifndef RAWIO_PHASE_VERIFY_WRITE_HISTORY_H
#define RAWIO_PHASE_VERIFY_WRITE_HISTORY_H

#include <stdatomic.h>

#include "base/span.h"
#include "data/data_pattern.h"

#define HISTORY_MOST_BYTES (UINT64_C(64) << 30)
#define HISTORY_DATA_KINDS                                                 \
    4 /* how many shares of zeros or patterns one target's writes may have \
       */
#define HISTORY_TRIMMED HISTORY_DATA_KINDS /* the kind of a trim, which counts as a write */
#define VERSION_UNWRITTEN 0

/* Zeroed, shared memory that a run's histories draw on. Nothing is ever given back. */
struct history_pool {
    _Atomic uint64_t used; /* from the start of this struct */
    uint64_t size;
};

struct write_history {
    struct history_pool *pool;
    struct history_region *regions;
    uint64_t first_region, region_count;
    unsigned block_shift; /* every write begins and ends at a multiple of the block */
    uint64_t run;
    uint32_t zeros[HISTORY_DATA_KINDS];  /* for each kind, as data_fill_record() takes it */
    const struct data_pattern *patterns; /* for each kind; may be NULL */
};

/* Bytes that hold one version. */
struct history_extent {
    uint64_t offset;
    uint32_t length;
    uint16_t version;
};

void history_pool_init(struct history_pool *pool, uint64_t size);

/* NULL if there is no room. */
void *history_pool_take(struct history_pool *pool, uint64_t bytes);

/* The most that a history takes from its pool, whatever is written. */
uint64_t history_most_bytes(struct span range, unsigned block_shift);

/* Of writes within the range, which may be empty. False if the pool has no room. */
bool history_init(struct write_history *history, struct history_pool *pool, struct span range,
                  unsigned block_shift);

/* The first part of the span that holds one version. The next may hold the same. */
struct history_extent history_at(const struct write_history *history, struct span span);

/* The first written bytes of the span, `most` at most; of length 0 if it has none. */
struct span history_next_written(const struct write_history *history, struct span span,
                                 uint64_t most);

/*
 * Gives the span a version that none of it had. Returns that; or VERSION_UNWRITTEN, with nothing
 * changed, if the pool has no room.
 */
uint16_t history_write(struct write_history *history, struct span span, unsigned kind);

/* After a write that failed, which may have left anything. False if the pool has no room. */
bool history_forget(struct write_history *history, struct span span);

struct data_stamp history_stamp(const struct write_history *history, uint16_t version);
/* NULL if that write had none. */
const struct data_pattern *history_pattern(const struct write_history *history, uint16_t version);
unsigned history_kind(uint16_t version);
uint32_t history_zeros(const struct write_history *history, uint16_t version);

#endif
