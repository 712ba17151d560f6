/* Linux: who is using a disk or a file, by the kernel's tables. */
#include "os/platform.h"

#ifdef __linux__
#include <errno.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "os/mount_table.h"

void platform_find_user(const struct stat *node, int fd, enum usage_scope scope,
                        struct usage *usage)
{
    struct buffer table = {0};
    struct error error;
    struct mount_entry mount;
    (void)fd, (void)scope;
    if (!mount_table_read(&table, &error))
        usage_doubt(usage, error.code, "the mount table");
    for (const char *at = buffer_text(&table); mount_table_next(&at, &mount);)
        if (S_ISBLK(node->st_mode) && makedev(mount.major, mount.minor) == node->st_rdev)
            usage_found(usage, "mounted on %s", mount.directory);
    buffer_free(&table);
}
#endif
