/* What each system tells of the stack under a file or device. No data is read. */
#ifndef RAWIO_PLATFORM_STACK_H
#define RAWIO_PLATFORM_STACK_H

#include "result/facts.h"

/*
 * Fills a zeroed layer, which needs schema_free(), for the device open at `fd` or the one that
 * holds that file or directory. It gets no name if there is none. `facts` are those of `fd`.
 */
void platform_stack(int fd, const struct target_facts *facts, struct layer *top);

/* Opens no device and does not wait for one. The caller frees the items. */
counter_list platform_stack_counters(const struct layer *stack);

#endif
