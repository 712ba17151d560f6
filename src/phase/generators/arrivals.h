/* When a paced worker's next I/O is due. */
#ifndef RAWIO_PHASE_GENERATORS_ARRIVALS_H
#define RAWIO_PHASE_GENERATORS_ARRIVALS_H

#include <math.h>

#include "base/random.h"
#include "load/job.h"

/* Beyond the streams of the generators. A seed's arrivals depend on it, so it stays as it is. */
#define FIRST_ARRIVALS_STREAM 17
_Static_assert(TEST_PUTC <= FIRST_ARRIVALS_STREAM, "each test has a stream for its generator");

struct arrival_times {
    uint64_t due;
    double fraction; /* of a nanosecond, carried so that the rate does not drift */
    double gap;      /* the mean time between two of this worker's */
    bool poisson;
    struct random random;
};

static inline void arrivals_advance_by(struct arrival_times *arrivals, double ns)
{
    uint64_t whole = (uint64_t)(arrivals->fraction += ns);
    arrivals->due += whole;
    arrivals->fraction -= (double)whole;
}

static inline void arrivals_advance(struct arrival_times *arrivals)
{
    double gaps = 1;
    if (arrivals->poisson)
        gaps = -log((double)((random_next(&arrivals->random) >> 11) + 1) * 0x1p-53);
    arrivals_advance_by(arrivals, gaps * arrivals->gap);
}

/*
 * Even arrival k of the whole job is due at (k + 1) / rate, and the workers take them in turn. Each
 * worker has a Poisson process of its own, and their sum is one too.
 */
static inline struct arrival_times arrivals_of(const struct job *job, unsigned worker,
                                               uint64_t start)
{
    struct arrival_times arrivals = {
        .due = start,
        .gap = 1e9 / job->load.rate * job->load.workers,
        .poisson = job->load.arrivals == ARRIVALS_POISSON,
        .random = random_stream(job->load.seed,
                                (uint64_t)(FIRST_ARRIVALS_STREAM + job->load.test) << 32 | worker),
    };
    if (arrivals.poisson)
        arrivals_advance(&arrivals);
    else
        arrivals_advance_by(&arrivals, 1e9 / job->load.rate * (worker + 1));
    return arrivals;
}

#endif
