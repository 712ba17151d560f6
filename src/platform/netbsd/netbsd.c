/* NetBSD's raw nodes, such as /dev/rwd0d: their geometry and identity, and discarding. */
#include "platform/bsd.h"

#ifdef __NetBSD__
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include <sys/disk.h>
#include <sys/drvctlio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "platform/netbsd/identity.h"
#include "platform/netbsd/labels.h"

#define NVME_CONTROLLER_LIMIT 64
#define NAMESPACE_LIMIT 128

enum target_kind platform_device_kind(const struct stat *node, char *instead, size_t size)
{
    struct disk_name name;
    bool is_disk = S_ISCHR(node->st_mode) && disk_numbered(node->st_rdev, S_IFCHR, &name);
    return is_disk ? TARGET_CHARACTER : bsd_other_kind(node, instead, size);
}

/* An NVMe namespace is an ld disk, and only its parent's node gives SMART data. */
static void find_controller(const struct disk_name *name, struct target_facts *facts)
{
    char children[NAMESPACE_LIMIT][16];
    int fd = open("/dev/drvctl", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    for (int unit = 0; unit < NVME_CONTROLLER_LIMIT; unit++) {
        struct devlistargs list = {.l_childname = children, .l_children = NAMESPACE_LIMIT};
        TEXT_FORMAT(list.l_devname, "nvme%d", unit);
        if (ioctl(fd, DRVLISTDEV, &list) != 0)
            continue;
        for (size_t i = 0; i < MIN(list.l_children, NAMESPACE_LIMIT); i++)
            if (text_equal(children[i], name->unit))
                TEXT_FORMAT(facts->controller, "/dev/%s", list.l_devname);
    }
    close(fd);
}

bool platform_describe_device(int *device_fd, const struct stat *node, struct target_facts *facts,
                              uint32_t *nvme_namespace, struct error *error)
{
    *nvme_namespace = 0;
    struct disk_name name;
    struct disk_sectoralign alignment;
    struct disk_location location;
    int fd = *device_fd;
    disk_numbered(node->st_rdev, S_IFCHR, &name);
    if (!bsd_geometry(fd, facts, error))
        return false;
    if (!disk_locate(fd, &name, &location))
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot find where %s lies on its disk",
                          facts->path);
    facts->size_bytes = location.size;
    labels_find(&name, facts);
    facts->physical_block = ioctl(fd, DIOCGSECTORALIGN, &alignment) == 0
                                ? facts->logical_block * alignment.dsa_alignment
                                : 0;
    facts->max_trim = UINT64_MAX; /* only trying tells */
    identity_read(fd, &name, facts, &(struct disk_link){0});
    if (text_equal(name.driver, "ld"))
        find_controller(&name, facts);
    else if (text_equal(name.driver, "md"))
        TEXT_COPY(facts->memory, "the disk is a RAM disk");
    return true;
}

int32_t platform_trim(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                      uint64_t offset, uint64_t length)
{
    (void)facts, (void)nvme_namespace;
    if (fdiscard(fd, (off_t)offset, (off_t)length) == 0)
        return 0;
    return errno == ENODEV ? -EOPNOTSUPP : -errno;
}
#endif
