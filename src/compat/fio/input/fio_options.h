/* Every job option of fio 3.33: honoured, without effect on the work, or refused. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_OPTIONS_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_OPTIONS_H

#include "compat/fio/fio_job.h"

#define FIO_NAME_LIMIT 40
#define FIO_NEEDS_ZLIB "a compressed log needs zlib, and rawio uses only the C library"

/* `member` is the option's own in the job. `text` is NULL only where the value is optional. */
typedef bool fio_parser(const struct fio_option *option, const char *text,
                        const struct fio_job *job, void *member, struct error *error);

/* A row stands for all the options that are treated alike. */
struct fio_option {
    const char *names; /* parted by spaces; "name|alias" */
    enum fio_class class;
    fio_parser *parse;
    size_t member; /* of an honoured option */
    uint64_t least, most;
    const struct fio_choice *choices; /* of a refused option, the values that ask for nothing */
    const char *why;                  /* it, or any other choice, is refused */
    bool value_is_optional;
};

extern const struct fio_option fio_options[];

/* Finds an option by its name or an alias, and gives its name. */
const struct fio_option *fio_option_find(const char *word, char name[FIO_NAME_LIMIT]);

/* Adds each name and alias that begins so, and a space. */
void fio_option_complete(const char *start, struct buffer *names);

void fio_job_defaults(struct fio_job *job);

/* Fails with ERROR_USAGE, the setting and where it was given. */
bool fio_setting_apply(const struct fio_setting *setting, struct fio_job *job, struct error *error);

#endif
