/* Linux: the mount that holds a file. */
#ifndef RAWIO_PLATFORM_LINUX_FILE_SYSTEM_H
#define RAWIO_PLATFORM_LINUX_FILE_SYSTEM_H

#include "platform/linux/mount_table.h"

bool mount_of_descriptor(int fd, struct mount_entry *mount);
bool mount_of_path(const char *absolute_path, struct mount_entry *mount);

#endif
