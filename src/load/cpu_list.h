/* A list of processors as --cpus takes it: 0,2,4-7. */
#ifndef RAWIO_LOAD_CPU_LIST_H
#define RAWIO_LOAD_CPU_LIST_H

#include "base/error.h"

#define MOST_CPUS 1024

bool cpu_list_check(const char *list, struct error *error);

/* Linux lists its processors and NUMA nodes so too. */
bool cpu_list_has(const char *list, unsigned cpu);

/* The processor for a worker, going round a list that has been checked. */
unsigned cpu_list_pick(const char *list, unsigned worker);

/* How many different processors that many workers get. */
unsigned cpu_list_used(const char *list, unsigned workers);

#endif
