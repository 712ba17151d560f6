/* Keeps the calling process, and its memory, on some of the machine's NUMA nodes. */
#ifndef RAWIO_PROCESS_NUMA_H
#define RAWIO_PROCESS_NUMA_H

#include "load/job.h"

/* `nodes` is "all", or a list as of processors. These fail with ERROR_REFUSED. */
bool numa_run_on(const char *nodes, struct error *error);
bool numa_take_memory(enum memory_policy policy, const char *nodes, struct error *error);

#endif
