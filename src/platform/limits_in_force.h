/* The limits that the kernel puts on this process and on a target. */
#ifndef RAWIO_PLATFORM_LIMITS_IN_FORCE_H
#define RAWIO_PLATFORM_LIMITS_IN_FORCE_H

#include "result/host_limits.h"

/* For the disks under any open file or device. Does no I/O on them. What is not known is zero. */
void limits_in_force(int fd, struct host_limits *limits);

#endif
