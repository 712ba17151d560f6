/* Linux: every node through which a target's bytes can be reached. */
#ifndef RAWIO_PLATFORM_LINUX_OVERLAP_H
#define RAWIO_PLATFORM_LINUX_OVERLAP_H

#include "platform/linux/sysfs.h"
#include "platform/platform.h"

/* What EBUSY from an exclusive open means, once the tables have shown nothing. */
#define USAGE_CLAIMED \
    "claimed by a mount in another namespace, by ZFS or Btrfs, or by another program"

struct overlap {
    struct stat node;
    char via[320]; /* "" for the target itself, or "its partition /dev/sda1 is " */
    bool probe;    /* an exclusive open of it says something about the target's bytes */
};

typedef LIST(struct overlap) overlap_list;

/* Lists the target first. A loop device that it, or a part of it, backs is reported as a user. */
void overlaps_find(const struct stat *target, overlap_list *overlaps, struct usage *usage);

/* The one that is this node, or NULL. */
const struct overlap *overlaps_match(const overlap_list *overlaps, const struct stat *node);

/* Reports a process that has any of them open for writing, or locked. */
void overlaps_find_process(const overlap_list *overlaps, enum usage_scope scope,
                           struct usage *usage);

/* These add, for node_entry(), what backs any loop device, and what any process has open. */
void overlaps_list_backing(struct string_map *nodes, struct usage *usage);
void overlaps_list_open(struct string_map *nodes, struct usage *usage);

#endif
