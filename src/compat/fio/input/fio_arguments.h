/* fio's command line. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_ARGUMENTS_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_ARGUMENTS_H

#include "compat/fio/fio_job.h"

enum { FIO_NORMAL = 1, FIO_TERSE = 2, FIO_JSON = 4, FIO_JSON_BINS = 8 };

struct fio_arguments {
    struct fio_job_set set;
    string_list job_files, sections;
    string_list idle_flags; /* those given that have no effect on the work */
    struct request request; /* consent, --readonly, the dry run and rawio's own outputs */
    const char *output;
    const char *bandwidth_log;             /* the start of its names, or NULL */
    const char *engine_help, *option_help; /* NULL if not asked for; empty for all */
    unsigned formats, terse_version;
    enum { FIO_IDLE_NOT, FIO_IDLE_SYSTEM, FIO_IDLE_PER_CPU } idle_prof;
    uint64_t status_interval_ns;
    bool parse_only, show_command, version, help;
};

extern const char fio_usage[];

/* Fails with ERROR_USAGE. fio_arguments_free() is due either way. */
bool fio_arguments_parse(int argc, char **argv, struct fio_arguments *arguments,
                         bool with_job_files, struct error *error);

/* For the help, the version or the like: no job is to be run. */
bool fio_arguments_only_ask(const struct fio_arguments *arguments);

void fio_arguments_free(struct fio_arguments *arguments);

#endif
