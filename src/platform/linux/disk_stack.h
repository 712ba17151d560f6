/* Linux: the disks that a device or a file is built on, through partitions, md and device-mapper.
 */
#ifndef RAWIO_PLATFORM_LINUX_DISK_STACK_H
#define RAWIO_PLATFORM_LINUX_DISK_STACK_H

#include "platform/linux/sysfs.h"

struct stacked_disk {
    struct sysfs disk;
    uint64_t members; /* it is one of so many at its level */
    bool bottom;      /* it has no members of its own */
};

typedef LIST(struct stacked_disk) disk_stack;

/* The device's own whole disk first. */
disk_stack disk_stack_under(const struct sysfs *device);

/* Says which md array in the stack is degraded or busy with itself, or leaves the text empty. */
void disk_stack_array_state(const struct sysfs *device, char text[ARRAY_STATE_SIZE]);

#endif
