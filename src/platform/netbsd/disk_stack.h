/* The layers under a NetBSD disk, partition or wedge. */
#ifndef RAWIO_PLATFORM_NETBSD_DISK_STACK_H
#define RAWIO_PLATFORM_NETBSD_DISK_STACK_H

#include "platform/netbsd/disk.h"
#include "result/stack.h"

/* Fills a zeroed layer, which needs schema_free(). No disk is asked what it is. */
void disk_stack_describe(const struct disk_name *name, struct layer *top);

#endif
