/* Gives some of a job's I/Os a priority of their own, and keeps the latencies of each priority. */
#ifndef RAWIO_PHASE_LOOPS_IO_PRIORITIES_H
#define RAWIO_PHASE_LOOPS_IO_PRIORITIES_H

#include "base/random.h"
#include "result/result.h"

/* In shared memory. A worker has one for each share, then one for the rest of each operation. */
struct share_latencies {
    struct histogram whole, completion;
};

struct io_priorities {
    struct priority_shares shares;
    struct random random;
    struct share_latencies *latencies;
};

/* Of the latencies of all the job's workers; 0 if it has no shares. */
size_t io_priorities_size(const struct job *job);

struct io_priorities io_priorities_of(const struct job *job, unsigned worker,
                                      struct share_latencies *all);

/* Sets the I/O's priority, and its tag for io_priorities_count(). */
void io_priorities_assign(struct io_priorities *priorities, struct io *io);
void io_priorities_count(struct io_priorities *priorities, const struct io *io, uint64_t whole_ns,
                         uint64_t completion_ns);

void io_priorities_store(const struct job *job, const struct share_latencies *all,
                         struct result *result);

#endif
