/* How the jobs of a phase wait for each other, and end each other. It runs in the workers. */
#ifndef RAWIO_PHASE_JOB_ORDER_H
#define RAWIO_PHASE_JOB_ORDER_H

#include "phase/load_worker.h"
#include "phase/running_job.h"

/* Sets the worker's start, and waits for it. False if the job was stopped before that. */
bool job_await_start(struct load_worker *worker);

/* Once the job has done its last I/O: stops those that end with it. */
void job_stop_others(const struct running_job *own);

#endif
