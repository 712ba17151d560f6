#include "process/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__)

#include "platform/linux/cgroup.h"

/* Something else may be mounted on the way. */
static bool check_directory(const char *path, dev_t hierarchy, struct error *error)
{
    struct stat node;
    if (stat(path, &node) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot find the cgroup %s", path);
    return (S_ISDIR(node.st_mode) && node.st_dev == hierarchy) ||
           FAIL(error, ERROR_REFUSED, "%s is not a cgroup", path);
}

bool cgroup_find(const char *name, struct cgroup_path *path, struct error *error)
{
    struct cgroup_mount mount;
    if (!cgroup_mount_for_io(&mount))
        return FAIL(error, ERROR_REFUSED, "neither cgroup2 nor the blkio cgroup is mounted");
    TEXT_COPY(path->text, mount.root.path);
    for (name += strspn(name, "/"); *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/");
        if (!check_directory(path->text, mount.device, error))
            return false;
        TEXT_APPEND(path->text, "/%.*s", (int)length, name);
        name += length;
    }
    return access(path->text, F_OK) != 0 || check_directory(path->text, mount.device, error);
}

#else

bool cgroup_find(const char *name, struct cgroup_path *path, struct error *error)
{
    (void)name, (void)path;
    return FAIL(error, ERROR_REFUSED, "only Linux has cgroups");
}

#endif

bool cgroup_make(const struct cgroup_path *path, bool *made, struct error *error)
{
    *made = mkdir(path->text, 0755) == 0;
    return *made || errno == EEXIST ||
           FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot make the cgroup %s", path->text);
}

static bool write_number(const struct cgroup_path *group, const char *file, unsigned long number,
                         struct error *error)
{
    char path[PATH_LIMIT];
    TEXT_FORMAT(path, "%s/%s", group->text, file);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    int code = fd >= 0 && dprintf(fd, "%lu", number) > 0 ? 0 : errno;
    if (fd >= 0)
        close(fd);
    return code == 0 || FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot write to %s", path);
}

bool cgroup_set_weight(const struct cgroup_path *path, uint32_t weight, struct error *error)
{
    if (write_number(path, "blkio.weight", weight, error))
        return true;
    if (error->code == ENOENT)
        error_append(error, "; only version 1 of cgroups has it, before Linux 5.0. Make the cgroup "
                            "first, and set its io.weight or blkio.bfq.weight");
    return false;
}

bool cgroup_join(const char *name, struct error *error)
{
    struct cgroup_path path;
    return cgroup_find(name, &path, error) &&
           write_number(&path, "cgroup.procs", (unsigned long)getpid(), error);
}
