/* The length of the next I/O, from 32 random bits. */
#ifndef RAWIO_PHASE_GENERATORS_LENGTHS_H
#define RAWIO_PHASE_GENERATORS_LENGTHS_H

#include "load/job.h"

/* One of the shares' sizes; or, with no shares, the one size and a number of steps above it. */
struct lengths {
    uint32_t step, steps;
    unsigned last_share;
    uint32_t sizes[MOST_RECORD_SHARES];
    uint32_t ends[MOST_RECORD_SHARES]; /* a draw from here up belongs to a later share */
};

void lengths_init(struct lengths *lengths, const struct job *job, enum io_op op);

/* No branch depends on the draw, since it could not be predicted. */
static ALWAYS_INLINE unsigned lengths_share(const struct lengths *lengths, uint32_t draw)
{
    unsigned share = 0;
    for (unsigned i = 0; i < lengths->last_share; i++)
        share += draw >= lengths->ends[i];
    return share;
}

static ALWAYS_INLINE uint32_t lengths_steps(uint32_t steps, uint32_t draw)
{
    return (uint32_t)((uint64_t)draw * steps >> 32);
}

static inline uint32_t lengths_pick(const struct lengths *lengths, uint32_t draw)
{
    return lengths->sizes[lengths_share(lengths, draw)] +
           lengths_steps(lengths->steps, draw) * lengths->step;
}

#endif
