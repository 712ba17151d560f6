/*
 * Parts an I/O's latency where the call that submitted it returned. Only the loops that are made
 * for job_times_submission() call these.
 */
#ifndef RAWIO_PHASE_LOOPS_SUBMISSION_H
#define RAWIO_PHASE_LOOPS_SUBMISSION_H

#include "phase/load_worker.h"

/* As the engine's exchange(). */
int submission_exchange(struct load_worker *worker, struct io *const *batch, unsigned count,
                        uint64_t wait_ns, struct io **done);

/* While the I/Os that finished at `now` still have their start times. */
void submission_count(struct load_worker *worker, struct io *const *done, unsigned count,
                      uint64_t now);

#endif
