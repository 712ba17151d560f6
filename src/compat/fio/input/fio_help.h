/* fio's answers about itself, by which scripts find out what they may ask for. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_HELP_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_HELP_H

#include "compat/fio/fio_job.h"

/* --enghelp and --cmdhelp. An empty name lists them all; what would be refused is ERROR_USAGE. */
bool fio_write_engine_help(const char *name, struct buffer *out, struct error *error);
bool fio_write_option_help(const char *name, struct buffer *out, struct error *error);

/* --showcmd: the jobs of one file as a command line. */
void fio_write_as_arguments(const struct fio_job_set *set, struct buffer *out);

#endif
