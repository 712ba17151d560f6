/* Who is using a disk or a file. */
#ifndef RAWIO_PLATFORM_USAGE_H
#define RAWIO_PLATFORM_USAGE_H

#include <stdbool.h>

#include "base/compiler.h"

/* With both strings empty, nobody is. */
struct usage {
    char user[512];  /* "mounted on /srv" */
    char doubt[512]; /* a check that could not be made */
    bool transient;  /* the user may be a probe, such as udev's, that is gone in a moment */
    /* If this is set beforehand, the processes that started this one are named apart. */
    bool spares_callers;
    char caller[96];
    /* If this is, a file that has no writer is not sought among the processes. Test its locks. */
    bool trusts_lease;
    /*
     * For many files that are checked again in one go; else NULL. Where a lease cannot tell, it is
     * filled once with all that is open, and only a file that is in it is sought. Starts zeroed.
     */
    struct string_map *open_nodes;
};

enum usage_scope {
    USAGE_SYSTEM,  /* what the kernel's tables show: quick */
    USAGE_ALL,     /* other processes as well */
    USAGE_OUTSIDE, /* the same, but for ranks that hold slices of it */
};

/* Each keeps the first thing that it is told. */
void usage_found(struct usage *usage, const char *format, ...) PRINTF_LIKE(2, 3);
void usage_doubt(struct usage *usage, int code, const char *what);

static inline bool usage_is_free(const struct usage *usage)
{
    return !usage->user[0] && !usage->doubt[0];
}

/*
 * Waits a little for a transient user, such as udev or another rank's check. False once it has
 * waited for a second in all; `tries` starts at 0.
 */
bool usage_retry(unsigned *tries);

#endif
