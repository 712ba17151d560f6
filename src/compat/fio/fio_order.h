/* A job's gaps, runs and skew as a load's. */
#ifndef RAWIO_COMPAT_FIO_FIO_ORDER_H
#define RAWIO_COMPAT_FIO_FIO_ORDER_H

#include "compat/fio/fio_job.h"

/* For a load that has its test and its mix. */
void fio_set_order(const struct fio_job *job, struct load *load);

/* What one loop of a job with a gap moves, of `size`. `whole` is the size of its files. */
uint64_t fio_gapped_bytes(const struct load_spec *spec, uint64_t size, uint64_t whole);

#endif
