#include "phase/generators/lengths.h"

#include <math.h>

void lengths_init(struct lengths *lengths, const struct job *job, enum io_op op)
{
    struct record_sizes sizes = job_record_sizes(job, op);
    *lengths =
        (struct lengths){.step = job->load.align, .steps = 1, .sizes = {(uint32_t)sizes.min}};
    if (sizes.count == 0 && sizes.max > sizes.min)
        lengths->steps += (uint32_t)(sizes.max - sizes.min) / job->load.align;
    double pct = 0;
    for (unsigned i = 0; i < sizes.count; i++) {
        pct += sizes.shares[i].pct;
        lengths->sizes[i] = (uint32_t)sizes.shares[i].bytes;
        lengths->ends[i] = (uint32_t)fmin(pct / 100 * 0x1p32, UINT32_MAX);
        lengths->last_share = i;
    }
}
