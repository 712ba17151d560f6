/* The loops that issue a worker's I/O. Each returns once nothing is left or in flight. */
#ifndef RAWIO_PHASE_LOOPS_LOOP_H
#define RAWIO_PHASE_LOOPS_LOOP_H

#include "phase/load_worker.h"

void loop_one_at_a_time(struct load_worker *worker);
void loop_queued(struct load_worker *worker);
void loop_queued_following(struct load_worker *worker);
void loop_paced(struct load_worker *worker); /* for --rate, --sync and --verify, with any engine */
void loop_read_back(struct load_worker *worker); /* of all that is in the worker's backlog */

#endif
