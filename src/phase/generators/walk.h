/* Where an I/O goes in a load with gaps, runs, lengths of any size or a skew of load/skew.h. */
#ifndef RAWIO_PHASE_GENERATORS_WALK_H
#define RAWIO_PHASE_GENERATORS_WALK_H

#include "load/job.h"
#include "phase/generators/scatter.h"

struct walk {
    const struct job *job;
    struct random random;
    uint32_t follow_below; /* a draw of 16 bits below this follows on */
    uint32_t run_left;
    struct skew skew;
    struct scatter ranks; /* for the count of blocks that was last needed */
};

static inline bool walk_suits(const struct job *job)
{
    return job_gap(job) || job->load.run_length > 1 || job->load.skew[0] || job->load.any_length;
}

void walk_init(struct walk *walk, const struct job *job, struct random random);

/*
 * The I/O's place in the range, from its start. `drawn` is a random one. `last` is the I/O before
 * in the same stream, counted likewise; it is empty at first.
 */
uint64_t walk_next(struct walk *walk, const struct io *io, struct span range, uint64_t drawn,
                   struct span last);

#endif
