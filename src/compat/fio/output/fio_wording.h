/* Between the two programs' words for a load. */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_WORDING_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_WORDING_H

#include "base/terms.h"
#include "compat/fio/fio_clones.h"

extern const char *const fio_terms[TERMS];

/* For an argument of a plain run that is fio's: adds rawio's spelling. False if it is not. */
bool fio_point_from_option(const char *word, struct error *error);
void fio_point_from_engine(const char *engine, struct error *error);

/* For a dry run: the jobs as a rawio command, and the options that have no effect. */
void fio_write_command(const struct fio_job_set *set, const fio_clones *clones,
                       const string_list *idle_flags, struct buffer *out);

#endif
