/* Linux: building the stack. stack.c walks it, and the others describe one kind of layer each. */
#ifndef RAWIO_PLATFORM_LINUX_LAYERS_H
#define RAWIO_PLATFORM_LINUX_LAYERS_H

#include "platform/linux/sysfs.h"

enum stack_detail {
    STACK_SAME_BYTES, /* only down through partitions, and loop devices on other devices */
    STACK_SHAPE,      /* every layer, without the disks' identities and links */
    STACK_FULL
};

/* Each fills a zeroed layer, as platform_stack() does. */
void stack_of_device(dev_t device, enum stack_detail detail, struct layer *top);
void stack_of_descriptor(int fd, enum stack_detail detail, struct layer *top);

struct sysfs layer_directory(const struct layer *layer);
dev_t layer_device(const struct layer *layer); /* 0 if it has none */

/* These give each member its number and its part in the layer, and leave the rest to the walk. */
void md_describe(const struct sysfs *device, struct layer *layer);
void dm_describe(const struct sysfs *device, struct layer *layer);

/* Makes it the layer of the Btrfs that has this device, if there is one. */
void btrfs_describe(dev_t device, struct layer *layer);

void link_describe(const struct sysfs *disk, struct disk_link *link);

bool kernel_is_at_least(unsigned long version, unsigned long patch_level);

#endif
