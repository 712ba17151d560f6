/* What a process asks of the system for itself: memory, processors, and its CPU time. */
#ifndef RAWIO_PROCESS_PROCESS_H
#define RAWIO_PROCESS_PROCESS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Zeroed and page-aligned; NULL and ERROR_REFUSED on failure. */
void *process_map_shared(size_t size, struct error *error);

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/*
 * The same, private and touched already, for direct I/O. Map it after forking. The first asks for
 * huge pages if it would fill one.
 */
void *process_map_buffers(size_t size, struct error *error);
void *process_map_ordinary_buffers(size_t size, struct error *error);
void process_unmap(void *memory, size_t size);

struct cpu_time {
    uint64_t user_ns;
    uint64_t sys_ns;
    uint64_t sleeps; /* how often it gave up the processor to wait */
    uint64_t preemptions, major_faults, minor_faults;
};

bool process_cpu_time(struct cpu_time *time);

/*
 * Points descriptors 0 to 2 at /dev/null: those that are closed, or with `silence` all three. A
 * disk opened as descriptor 1 or 2 would be written by the next message.
 */
bool process_open_standard_streams(bool silence, struct error *error);

/* Kills this process when its parent dies. False where the system cannot. */
bool process_die_with_parent(void);

/* Raises the limit on open files as far as the system allows. */
void process_allow_many_files(void);

/* Asks that sleeps end on time rather than when convenient. */
void process_sleep_precisely(void);

/* Lets another process have the processor. */
void process_yield(void);

bool process_pin(unsigned cpu, struct error *error);

/* Whether the kernel keeps time by the cycle counter, and so has found it steady on all cores. */
bool process_trusts_cycle_counter(void);

#endif
