/* What a process asks of the system for itself: memory, processors, and its CPU time. */
#ifndef RAWIO_OS_PROCESS_H
#define RAWIO_OS_PROCESS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Zeroed and page-aligned; NULL and ERROR_REFUSED on failure. */
void *process_map_shared(size_t size, struct error *error);

/* The same, private and touched already, for direct I/O. Map it after forking. */
void *process_map_buffers(size_t size, struct error *error);
void process_unmap(void *memory, size_t size);

struct cpu_time {
    uint64_t user_ns;
    uint64_t sys_ns;
};

struct cpu_time process_cpu_time(void);

/* Where the system can, kills this process when its parent dies. */
void process_die_with_parent(void);

/* Asks that sleeps end on time rather than when convenient. */
void process_sleep_precisely(void);

bool process_pin(unsigned cpu, struct error *error);

/* Whether the kernel keeps time by the cycle counter, and so has found it steady on all cores. */
bool process_trusts_cycle_counter(void);

#endif
