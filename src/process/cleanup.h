/*
 * A process that tidies up once we and our workers have let go, even if that is by SIGKILL. It also
 * holds every descriptor that was open at its start, so the last close of a nameless file, which
 * can hang with the disk, is never ours.
 */
#ifndef RAWIO_PROCESS_CLEANUP_H
#define RAWIO_PROCESS_CLEANUP_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/error.h"

struct cleanup {
    pid_t pid;
    int release_socket;
    atomic_uint *steps; /* shared; the task counts here to show that it is alive */
};

typedef void cleanup_task(const void *context, atomic_uint *steps);

/* The task may be NULL. After a failure there is nothing to release. */
bool cleanup_start(struct cleanup *cleanup, cleanup_task *task, const void *context,
                   struct error *error);

/*
 * Sets it to work and waits. False if it took no step for `patience_ns`, or for a few seconds after
 * an interrupt: it is then left at work. True means that it has ended, not that it succeeded.
 */
bool cleanup_release(struct cleanup *cleanup, uint64_t patience_ns);

#endif
