/* Gathers sections and their options, from a command line or from job files, into jobs. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_READER_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_READER_H

#include "compat/fio/fio_job.h"

struct fio_reader {
    struct fio_job_set *set;
    const string_list *only; /* the sections to keep; NULL or empty for all */
    struct fio_job defaults; /* with the global options so far */
    /* The open section. It is a global one while it has no name. */
    const char *name, *where;
    fio_settings settings;
    bool skipped;
    bool after_file; /* the next job waits for those of the file before */
    size_t bytes;
};

/* Begins in a global section. fio_reader_close() is due whatever happens. */
void fio_reader_open(struct fio_reader *reader, struct fio_job_set *set, const string_list *only);
void fio_reader_close(struct fio_reader *reader);

/* All fail with ERROR_USAGE. `where` is as in struct fio_setting, and `value` may be NULL. */
bool fio_reader_begin_section(struct fio_reader *reader, const char *name, const char *where,
                              struct error *error);
bool fio_reader_add(struct fio_reader *reader, const char *word, const char *value,
                    const char *where, struct error *error);
bool fio_reader_end_section(struct fio_reader *reader, struct error *error);

#endif
