/* Options that are refused together, though each is honoured alone. Fails with ERROR_USAGE. */
#ifndef RAWIO_COMPAT_FIO_FIO_CONFLICTS_H
#define RAWIO_COMPAT_FIO_FIO_CONFLICTS_H

#include "compat/fio/fio_clones.h"

/* Within a job, once it has its load. */
bool fio_check_conflicts(const struct fio_job_set *set, const struct fio_job *job,
                         const struct load_spec *spec, struct error *error);

/* Between jobs that run together and ask for serialize_overlap. */
bool fio_check_overlaps(struct fio_job_set *set, const fio_clones *clones, struct error *error);

#endif
