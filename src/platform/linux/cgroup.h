/* Linux: the control groups that this process is in, of version 1 or 2. */
#ifndef RAWIO_PLATFORM_LINUX_CGROUP_H
#define RAWIO_PLATFORM_LINUX_CGROUP_H

#include "platform/linux/sysfs.h"

typedef LIST(struct sysfs) cgroup_list;

struct cgroup_mount {
    struct sysfs root;
    dev_t device;
    bool unified;
};

/* The first that is unified or has the blkio controller, which is the one that fio takes. */
bool cgroup_mount_for_io(struct cgroup_mount *mount);

/*
 * Adds our group and those above it: in the unified hierarchy, and in the controller's own of
 * version 1. Only those that the controller governs have its files. If `joined` is not empty, that
 * group takes the place of ours under cgroup_mount_for_io().
 */
void cgroups_of(const char *controller, const char *joined, cgroup_list *groups);

#endif
