/* Whether the next I/O is a read or a write, from 16 random bits. */
#ifndef RAWIO_PHASE_GENERATORS_OPERATIONS_H
#define RAWIO_PHASE_GENERATORS_OPERATIONS_H

#include "load/job.h"

struct operations {
    uint32_t write_from;
};

static inline struct operations operations_of(const struct job *job)
{
    return (struct operations){(mix_pct(job->load.mix, IO_READ) * 0x10000 + 50) / 100};
}

static ALWAYS_INLINE enum io_op operations_pick(struct operations operations, uint16_t draw)
{
    return draw >= operations.write_from ? IO_WRITE : IO_READ;
}

#endif
