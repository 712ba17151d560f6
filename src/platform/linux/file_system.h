/* Linux: the disk under an open file. */
#ifndef RAWIO_PLATFORM_LINUX_FILE_SYSTEM_H
#define RAWIO_PLATFORM_LINUX_FILE_SYSTEM_H

#include "platform/linux/sysfs.h"

/* The block device that is open at `fd`, or the one that holds that file. It may not exist. */
struct sysfs block_device_of(int fd);

/* Whether an I/O scheduler under that device may merge requests that no counters would show. */
bool merges_go_uncounted(const struct sysfs *device);

#endif
