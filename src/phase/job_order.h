/* How the jobs of a phase wait for each other, and end each other. It runs in the workers. */
#ifndef RAWIO_PHASE_JOB_ORDER_H
#define RAWIO_PHASE_JOB_ORDER_H

#include "phase/load_worker.h"
#include "phase/running_job.h"

/* Sets the worker's start, and waits for it. False if the job was stopped before that. */
bool job_await_start(struct load_worker *worker);

/* Once the job has done its last I/O: stops those that end with it. */
void job_stop_others(const struct running_job *own);

/* Stops the job's other workers, and the jobs that end with it. The first error is kept. */
void job_fail_alone(const struct running_job *own, const struct error *error);

/* Whether a load, which has begun or not, is in the end_scope of one that has ended. */
bool load_ends_with(const struct load *load, bool began, const struct load *ended);

#endif
