/* What `rawio fio` prints before, during and after its jobs. */
#ifndef RAWIO_COMPAT_FIO_FIO_PRINTING_H
#define RAWIO_COMPAT_FIO_FIO_PRINTING_H

#include "compat/fio/fio_run.h"

/* For arguments that ask for help, the version or the jobs as a command line. */
bool fio_print_answer(const struct fio_arguments *arguments, struct error *error);

/* Makes the run's observer, which records figures and prints each status. One run at a time. */
bool fio_observe(struct fio_run *run, struct error *error);

/* Due either way. */
void fio_stop_observing(struct fio_run *run);

/* The jobs as rawio's own command, and what would become of their files. */
bool fio_print_dry_run(struct fio_run *run, struct error *error);
bool fio_print_plan(const struct fio_run *run, struct error *error);

bool fio_print_banner(struct fio_run *run, struct error *error);

/* With no document it is a status. `code` is the errno that ended the run, or 0. */
bool fio_print_report(struct fio_run *run, const struct document *document, int code,
                      struct error *error);

/* On standard error: warnings, faults, and the failures other than `error`. */
void fio_print_warnings(const struct fio_run *run, const struct error *error);

#endif
