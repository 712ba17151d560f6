/* The limits that the kernel puts on this process and on a target. */
#ifndef RAWIO_PLATFORM_LIMITS_IN_FORCE_H
#define RAWIO_PLATFORM_LIMITS_IN_FORCE_H

#include "result/host_limits.h"

/*
 * For the disks under any open file or device, and for workers in the cgroup of that name, or with
 * an empty one in ours. Does no I/O on the disks. What is not known is zero.
 */
void limits_in_force(int fd, const char *cgroup, struct host_limits *limits);

#endif
