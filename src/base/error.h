/* A failure on its way up to main, which prints it and exits with its class. */
#ifndef RAWIO_BASE_ERROR_H
#define RAWIO_BASE_ERROR_H

#include <stdbool.h>

#include "base/compiler.h"

/* The values are the exit statuses. */
enum error_class {
    ERROR_NONE = 0,
    ERROR_VERDICT = 1, /* a verdict went against the device */
    ERROR_USAGE = 2,   /* bad arguments or an unreadable result file */
    ERROR_REFUSED = 3, /* refused, or not set up; nothing was written */
    ERROR_FAILED = 4   /* the run failed or is incomplete */
};

#define ERROR_MESSAGE_MAX 1536

/* Starts zeroed. Holds no pointer, so it may live in shared memory. */
struct error {
    enum error_class class;
    int code;               /* errno, or 0 */
    unsigned device_status; /* of an I/O that the device itself failed, or 0 */
    bool undecided;         /* all was measured, but that allows no verdict */
    char message[ERROR_MESSAGE_MAX];
};

/* Replaces what the error held. A non-zero code adds ": " and its text to the message. */
void error_set(struct error *error, enum error_class class, int code, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Adds to the end of the message, for a remedy; or to its start, for the object concerned. */
void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Always false, in a way that the compiler and the analyser can see. */
static inline bool error_was_set(void)
{
    return false;
}

/* For `return FAIL(error, ERROR_USAGE, "...")`. */
#define FAIL(error, class, ...) (error_set(error, class, 0, __VA_ARGS__), error_was_set())
#define FAIL_UNDECIDED(error, class, ...) \
    (error_set(error, class, 0, __VA_ARGS__), (error)->undecided = true, error_was_set())
#define FAIL_ERRNO(error, class, code, ...) \
    (error_set(error, class, code, __VA_ARGS__), error_was_set())

#endif
