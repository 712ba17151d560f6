/*
 * The I/Os of a job that keeps its place in each of its files, be they several or one. Each file is
 * worked as a job's only file would be.
 */
#ifndef RAWIO_PHASE_GENERATORS_SPREAD_H
#define RAWIO_PHASE_GENERATORS_SPREAD_H

#include "load/job.h"
#include "phase/generators/operations.h"

struct spread *spread_open(const struct job *job, unsigned worker);
void spread_close(struct spread *spread);

/* Sets the I/O's file, offset, length and op. */
void spread_take(struct spread *spread, struct operations operations, struct io *io);

/* The same for a job that walk_suits(). */
void spread_walk(struct spread *spread, struct operations operations, struct io *io);

#endif
