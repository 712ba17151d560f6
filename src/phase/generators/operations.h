/* The operation of the next I/O, from 16 random bits. A trim takes the place of a write. */
#ifndef RAWIO_PHASE_GENERATORS_OPERATIONS_H
#define RAWIO_PHASE_GENERATORS_OPERATIONS_H

#include "load/job.h"

#define OPERATION_DRAWS 0x10000

struct operations {
    uint32_t ends[DRAWN_OPS - 1]; /* a draw from here up belongs to a later operation */
};

static inline struct operations operations_of(const struct job *job)
{
    struct operations operations;
    uint32_t pct = 0;
    for (enum io_op op = IO_READ; op < COUNT_OF(operations.ends); op++) {
        pct += mix_pct(job_drawn_mix(job), op);
        operations.ends[op] = (pct * OPERATION_DRAWS + 50) / 100;
    }
    return operations;
}

static inline struct operations operations_only(enum io_op only)
{
    struct operations operations;
    for (enum io_op op = IO_READ; op < COUNT_OF(operations.ends); op++)
        operations.ends[op] = op < only ? 0 : OPERATION_DRAWS;
    return operations;
}

static ALWAYS_INLINE enum io_op operations_pick(struct operations operations, uint16_t draw)
{
    unsigned op = 0;
    for (size_t i = 0; i < COUNT_OF(operations.ends); i++)
        op += draw >= operations.ends[i];
    return (enum io_op)op;
}

#endif
