/*
 * Parts an I/O's latency where the call that submitted it returned, gives it its priority and logs
 * it. Only the loops that are made for job_follows_each_io() call these.
 */
#ifndef RAWIO_PHASE_LOOPS_EACH_IO_H
#define RAWIO_PHASE_LOOPS_EACH_IO_H

#include "phase/load_worker.h"

/* As the engine's exchange(). */
int each_io_exchange(struct load_worker *worker, struct io *const *batch, unsigned count,
                     uint64_t wait_ns, struct io **done);

/* While the I/Os that finished at `now` still have their start times. */
void each_io_count(struct load_worker *worker, struct io *const *done, unsigned count,
                   uint64_t now);

#endif
