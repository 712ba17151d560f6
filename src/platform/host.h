/* Facts about this machine. */
#ifndef RAWIO_PLATFORM_HOST_H
#define RAWIO_PLATFORM_HOST_H

#include "result/facts.h"

void host_describe(struct host_facts *host);

/* Bytes that can be taken without swapping or passing a cgroup's limit; UINT64_MAX if not known. */
uint64_t host_available_memory(void);

#endif
