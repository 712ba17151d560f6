#include "platform/linux/cgroup.h"

#ifdef __linux__
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/text.h"

#define ROOT "/sys/fs/cgroup"

/* The table also lists a mount that a later one hides. */
static bool is_for_io(const struct mntent *entry, struct cgroup_mount *mount)
{
    struct statfs system;
    struct stat node;
    bool unified = text_equal(entry->mnt_type, "cgroup2");
    if (!(unified || (text_equal(entry->mnt_type, "cgroup") && hasmntopt(entry, "blkio"))) ||
        statfs(entry->mnt_dir, &system) != 0 || stat(entry->mnt_dir, &node) != 0 ||
        (long)system.f_type != (unified ? CGROUP2_SUPER_MAGIC : CGROUP_SUPER_MAGIC))
        return false;
    *mount = (struct cgroup_mount){.device = node.st_dev, .unified = unified};
    return TEXT_COPY(mount->root.path, entry->mnt_dir);
}

bool cgroup_mount_for_io(struct cgroup_mount *mount)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    bool found = false;
    if (!table)
        return false;
    for (const struct mntent *entry; !found && (entry = getmntent(table));)
        found = is_for_io(entry, mount);
    endmntent(table);
    return found;
}

/* A container may have its own group mounted as the root, so that only the last step exists. */
static void add_with_parents(struct sysfs group, const char *path, cgroup_list *groups)
{
    size_t root = strlen(group.path);
    path += strspn(path, "/");
    TEXT_APPEND(group.path, "%s%s", *path ? "/" : "", path);
    for (;;) {
        *LIST_ADD(*groups) = group;
        char *slash = strrchr(group.path + root, '/');
        if (!slash)
            return;
        *slash = '\0';
    }
}

void cgroups_of(const char *controller, const char *joined, cgroup_list *groups)
{
    struct cgroup_mount mount = {0};
    bool joins = *joined && cgroup_mount_for_io(&mount);
    const struct sysfs self = {"/proc/self"};
    char text[4096], wanted[64], listed[256], *rest = NULL;
    SYSFS_TEXT(&self, "cgroup", text);
    TEXT_FORMAT(wanted, ",%s,", controller);
    /* "4:cpu,cpuacct:/path", or "0::/path". */
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':'),
             *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        TEXT_FORMAT(listed, ",%s,", controllers);
        if (*controllers && !strstr(listed, wanted))
            continue;
        struct sysfs root;
        TEXT_FORMAT(root.path, ROOT "%s%s", *controllers ? "/" : "", controllers);
        if (joins && (mount.unified ? !*controllers : strstr(listed, ",blkio,") != NULL))
            add_with_parents(mount.root, joined, groups);
        else
            add_with_parents(root, path, groups);
    }
}
#endif
