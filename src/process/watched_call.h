/* Opening or questioning a device, which can hang as a read can, in a process of its own. */
#ifndef RAWIO_PROCESS_WATCHED_CALL_H
#define RAWIO_PROCESS_WATCHED_CALL_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct watched_call {
    const char *name;    /* the path, for messages */
    const char *purpose; /* "to open it" */
    uint64_t stall_ns;
    bool *hung; /* optional; set if the process is left in the call */
    /* It keeps nothing but what it leaves in the `size` bytes of `state`, and no record lock. */
    bool (*run)(void *state, struct error *error);
    void *state;
    size_t size;
    int *fd; /* optional, and within `state`: where `run` may leave a new descriptor for us */
};

/* What `run` returned, or ERROR_FAILED if it hung or died. It runs even after an interrupt. */
bool watched_call(const struct watched_call *call, struct error *error);

#endif
