/* When fio's jobs start and end: wait_for, exitall, and the least rates. */
#ifndef RAWIO_COMPAT_FIO_FIO_SCHEDULE_H
#define RAWIO_COMPAT_FIO_FIO_SCHEDULE_H

#include "compat/fio/fio_clones.h"

/* For clones that have their loads. Fails with ERROR_USAGE. */
bool fio_schedule(const struct fio_job_set *set, fio_clones *clones, struct error *error);

#endif
