/*
 * A job's range, cut into records that lie end to end. Taking each record once, in any order,
 * covers the range once. Where lengths vary, one tile of them repeats, so memory stays constant.
 */
#ifndef RAWIO_PHASE_GENERATORS_TILING_H
#define RAWIO_PHASE_GENERATORS_TILING_H

#include "base/arith.h"
#include "load/job.h"

#define TILE_RECORDS 1024

struct tiling {
    uint64_t offset, size;
    uint64_t records; /* of one length, the whole ones; otherwise the last may be cut short */
    uint64_t starts[TILE_RECORDS + 1];
    uint8_t ops[TILE_RECORDS]; /* the operation that each length was drawn for */
};

void tiling_init(struct tiling *tiling, const struct job *job);

/* Lays the same records over another range. */
void tiling_aim(struct tiling *tiling, const struct job *job, struct span range);

/* How many records a pass over the job's range, or all its files, has. Gaps leave fewer. */
uint64_t tiling_records(const struct job *job);

/* Sets the I/O's offset and length. */
static ALWAYS_INLINE void tiling_locate(const struct tiling *tiling, uint64_t record, struct io *io)
{
    const uint64_t *start = &tiling->starts[record % TILE_RECORDS];
    uint64_t at = record / TILE_RECORDS * tiling->starts[TILE_RECORDS] + start[0];
    io->offset = tiling->offset + at;
    io->length = (uint32_t)min_u64(start[1] - start[0], tiling->size - at);
}

#endif
