/* What holds a job back between I/Os: think time, its share of a flow, and a queue that drains. */
#ifndef RAWIO_PHASE_LOOPS_PAUSES_H
#define RAWIO_PHASE_LOOPS_PAUSES_H

#include "phase/load_worker.h"

/*
 * How many of `wanted` I/Os may be issued now. A pause lets the queue drain first, so this waits
 * only once it has; then 0 means that the worker has stopped issuing.
 */
unsigned pauses_allow(struct load_worker *worker, unsigned wanted, unsigned in_flight);

#endif
