/* Where fio's report goes: a stream, which gets it piece by piece, or a file that is saved whole.
 */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_DESTINATION_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_DESTINATION_H

#include "base/error.h"
#include "base/text.h"

/* Starts zeroed. */
struct fio_destination {
    struct buffer path; /* at the end of any links; empty for standard output */
    enum { FIO_TO_DESCRIPTOR, FIO_TO_PIPE, FIO_TO_FILE, FIO_TO_NOWHERE } kind;
    int fd; /* of a pipe: -1 until it is opened */
    struct buffer saved;
};

/* `output` is --output, or NULL. Opens nothing. Fails with ERROR_USAGE. */
bool fio_destination_find(struct fio_destination *to, const char *output, struct error *error);

/* A named pipe waits for its reader, as under fio. */
bool fio_destination_open(struct fio_destination *to, struct error *error);

/* Frees the text. */
bool fio_destination_add(struct fio_destination *to, struct buffer *text, struct error *error);

/* Replaces a file with all that was added so far. */
bool fio_destination_save(const struct fio_destination *to, struct error *error);

void fio_destination_close(struct fio_destination *to);

#endif
