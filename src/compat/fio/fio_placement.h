/* From fio's options for priorities, polling, cgroups and NUMA to a load's settings. */
#ifndef RAWIO_COMPAT_FIO_FIO_PLACEMENT_H
#define RAWIO_COMPAT_FIO_FIO_PLACEMENT_H

#include "compat/fio/fio_job.h"

/* After the load's processors have been set. Fails with ERROR_USAGE, and names the option. */
bool fio_set_placement(const struct fio_job_set *set, const struct fio_job *job,
                       struct load_spec *spec, struct error *error);

void fio_note_placement(const struct fio_job *job, message_list *notes);

#endif
