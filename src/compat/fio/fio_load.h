/* From the options of one of fio's jobs to a load. */
#ifndef RAWIO_COMPAT_FIO_FIO_LOAD_H
#define RAWIO_COMPAT_FIO_FIO_LOAD_H

#include "compat/fio/fio_clones.h"

/* Gives the clone's load all but a name, a target, a range and its place in the schedule. */
bool fio_make_load(struct fio_job_set *set, struct fio_clone *clone, struct error *error);

#endif
