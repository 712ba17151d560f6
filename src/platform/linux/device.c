/* Linux: block devices and NVMe character nodes. */
#include "platform/platform.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/linux/layers.h"
#include "platform/linux/nvme_node.h"
#include "platform/linux/overlap.h"
#include "platform/linux/sector_format.h"

/* musl declares the request as an int, and glibc as an unsigned long. */
#ifdef __GLIBC__
#define REQUEST(number) (number)
#else
#define REQUEST(number) ((int)(number))
#endif

static const char *character_device_name(unsigned high, unsigned low, const char *class)
{
    enum { MEMORY = 1, MISCELLANEOUS = 10, WATCHDOG_MINOR = 130, TAPE = 9 };
    if (high == MEMORY && (low == 1 || low == 2))
        return "the machine's memory";
    if (high == MEMORY && low == 4)
        return "the machine's I/O ports";
    if (text_equal(class, "tty") || high == 4 || high == 5 || (high >= 136 && high <= 143))
        return "a terminal";
    if (text_equal(class, "watchdog") || (high == MISCELLANEOUS && low == WATCHDOG_MINOR))
        return "a watchdog, which would restart the machine";
    if (text_equal(class, "scsi_tape") || high == TAPE)
        return "a tape drive";
    if (text_equal(class, "nvme"))
        return "an NVMe controller, not one of its namespaces (/dev/ngXnY or /dev/nvmeXnY)";
    return "a character device that is not a disk";
}

enum target_kind platform_device_kind(const struct stat *node, char *instead, size_t size)
{
    if (S_ISBLK(node->st_mode))
        return TARGET_BLOCK;
    if (node->st_rdev == makedev(1, 3) || node->st_rdev == makedev(1, 5))
        return TARGET_NULL;
    char class[64];
    struct sysfs device = sysfs_character(node->st_rdev);
    sysfs_link_name(&device, "subsystem", class, sizeof class);
    if (text_equal(class, "nvme-generic"))
        return TARGET_NVME;
    text_copy(instead, size,
              character_device_name(major(node->st_rdev), minor(node->st_rdev), class));
    return TARGET_UNKNOWN;
}

static bool describe_block(int fd, struct target_facts *facts, struct error *error)
{
    struct stat node;
    int logical = 0, read_only = 0;
    unsigned physical = 0;
    if (fstat(fd, &node) == 0) {
        struct sysfs device = sysfs_block(node.st_rdev);
        sysfs_describe_device(&device, facts);
        sysfs_find_shared_serial(&device, facts);
        if (facts->size_bytes == 0 && sector_format_is_suspect(&device))
            sector_format_describe(fd, &device, facts);
    }
    if (ioctl(fd, REQUEST(BLKGETSIZE64), &facts->size_bytes) != 0 ||
        ioctl(fd, BLKSSZGET, &logical) != 0 || ioctl(fd, BLKPBSZGET, &physical) != 0 ||
        ioctl(fd, BLKROGET, &read_only) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot get the size of %s", facts->path);
    facts->logical_block = (uint32_t)logical;
    facts->physical_block = physical;
    facts->read_only = read_only != 0;
    return true;
}

bool platform_describe_device(int *fd, const struct stat *node, struct target_facts *facts,
                              uint32_t *nvme_namespace, struct error *error)
{
    return (S_ISBLK(node->st_mode) || nvme_node_describe(fd, node, facts, nvme_namespace, error)) &&
           describe_block(*fd, facts, error);
}

/* O_EXCL fails while a mount in any namespace, swap, md, dm or ZFS has the disk or a part of it. */
int platform_claim(int fd, const struct target_facts *facts, struct usage *usage)
{
    char path[PATH_LIMIT];
    struct stat node;
    if (fstat(fd, &node) != 0) {
        usage_doubt(usage, errno, "its device number");
        return -1;
    }
    struct sysfs device = sysfs_block(node.st_rdev);
    if (facts->kind == TARGET_NVME)
        sysfs_node_path(&device, path, sizeof path);
    else
        TEXT_COPY(path, facts->path);
    int claim;
    unsigned tries = 0;
    struct error failure = {0};
    do {
        claim = node_open(path, O_RDONLY | O_EXCL, &node, &failure);
    } while (claim < 0 && failure.code == EBUSY && usage_retry(&tries));
    if (claim < 0 && failure.code == EBUSY)
        usage_found(usage, USAGE_CLAIMED);
    else if (claim < 0)
        TEXT_COPY(usage->doubt, failure.message);
    return claim;
}

static int32_t outcome_of(int returned)
{
    return returned == 0 ? 0 : -errno;
}

int32_t platform_trim(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                      uint64_t offset, uint64_t length)
{
    uint64_t range[] = {offset, length};
    if (facts->kind == TARGET_NVME)
        return nvme_node_trim(fd, nvme_namespace, offset / facts->logical_block,
                              length / facts->logical_block);
    if (facts->kind == TARGET_BLOCK)
        return outcome_of(ioctl(fd, BLKDISCARD, range));
    return outcome_of(
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)length));
}

static void list_disk(const struct sysfs *device, target_list *disks)
{
    bool empty = sysfs_number(device, "size") == 0;
    if ((empty && !sector_format_is_suspect(device)) || sysfs_number(device, "hidden"))
        return;
    struct target_facts *facts = LIST_ADD(*disks);
    struct stat node = {.st_mode = S_IFBLK, .st_rdev = sysfs_device_number(device)};
    struct usage usage = {0};
    struct layer top = {0};
    facts->kind = TARGET_BLOCK;
    facts->unopened = true;
    sysfs_node_path(device, facts->path, sizeof facts->path);
    sysfs_describe_device(device, facts);
    stack_of_device(node.st_rdev, STACK_SHAPE, &top);
    facts_take_from_stack(facts, &top);
    schema_free(&layer_schema, &top);
    if (empty)
        TEXT_COPY(facts->format, "Linux gives it a size of 0, as it does to a format with metadata "
                                 "or 520-byte sectors; name it to rawio info for the cause");
    platform_find_user(&node, -1, USAGE_SYSTEM, &usage);
    TEXT_COPY(facts->in_use, usage.user);
}

bool platform_list_disks(target_list *disks, struct error *error)
{
    const struct sysfs all = {"/sys/block"};
    entry_list names = {0};
    int code = sorted_entries(all.path, &names);
    for (size_t i = 0; code == 0 && i < names.count; i++) {
        struct sysfs device = sysfs_child(&all, names.items[i].text);
        list_disk(&device, disks);
    }
    free(names.items);
    return code == 0 ||
           FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot list the disks in %s", all.path);
}
#endif
