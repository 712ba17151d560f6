/* create_on_open: the files that the workers make, inside the timed run. */
#ifndef RAWIO_COMPAT_FIO_FIO_CREATE_ON_OPEN_H
#define RAWIO_COMPAT_FIO_FIO_CREATE_ON_OPEN_H

#include "compat/fio/fio_files.h"

/*
 * Before fio_files_extend(). Leaves to the workers each file that no job needs before it starts,
 * and makes its directories. The notes name the jobs whose files have to be made beforehand.
 */
bool fio_leave_files_to_workers(fio_files *files, fio_clones *clones, message_list *notes,
                                struct error *error);

#endif
