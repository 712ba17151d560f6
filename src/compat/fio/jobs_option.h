/* --jobs: a fio job file as the loads of one of rawio's own commands. */
#ifndef RAWIO_COMPAT_FIO_JOBS_OPTION_H
#define RAWIO_COMPAT_FIO_JOBS_OPTION_H

#include "session/request.h"

/* Adds the loads. The request's targets, if it has any, replace the file's. No file is made. */
bool fio_jobs_to_loads(const char *path, struct request *request, struct error *error);

#endif
