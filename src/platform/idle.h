/* How long each processor has been idle, as the kernel counts it. */
#ifndef RAWIO_PLATFORM_IDLE_H
#define RAWIO_PLATFORM_IDLE_H

#include "base/error.h"
#include "base/memory.h"

struct processor_ticks {
    unsigned number;
    uint64_t idle, all; /* waiting for I/O is idle */
};

typedef LIST(struct processor_ticks) processor_tick_list;

/* Replaces the list. It needs Linux's /proc/stat, and fails with ERROR_USAGE without it. */
bool idle_read(processor_tick_list *processors, struct error *error);

#endif
