#include "platform/linux/nvme_node.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/nvme_ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/text.h"
#include "base/units.h"
#include "load/io.h"

#define BLOCKS_PER_COMMAND 65536

/*
 * A namespace's two nodes are children of one controller or subsystem, and both end in its number
 * there. The number before that may differ: with multipath, ng1n1 can belong to nvme0n1.
 */
static bool find_sibling(const struct sysfs *node, const char *prefix, struct sysfs *sibling)
{
    char path[PATH_LIMIT];
    entry_list names = {0};
    struct sysfs parent = sysfs_child(node, "device");
    const char *ending = sysfs_node_path(node, path, sizeof path) ? strrchr(path, 'n') : NULL;
    bool found = false;
    if (ending)
        directory_entries(parent.path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        const char *number = name->text + strlen(prefix);
        if (!text_starts_with(name->text, prefix))
            continue;
        number += strspn(number, DIGITS);
        /* The entry for one path, nvme0c1n1, is hidden, and stands for the shared nvme0n1. */
        const char *rest = *number == 'c' ? number + 1 + strspn(number + 1, DIGITS) : number;
        if (!text_equal(rest, ending) || (found && rest != number))
            continue;
        *sibling = sysfs_child(&parent, name->text);
        if (rest != number)
            TEXT_FORMAT(sibling->path, "/sys/block/%.*s%s", (int)(number - name->text), name->text,
                        rest);
        found = true;
    }
    free(names.items);
    return found;
}

dev_t nvme_node_beside(const struct sysfs *disk)
{
    struct sysfs generic;
    return sysfs_number(disk, "nsid") && find_sibling(disk, "ng", &generic)
               ? sysfs_device_number(&generic)
               : 0;
}

/* The kernel has already folded the controller's own limit (MDTS) into max_hw_sectors_kb. */
static uint32_t transfer_limit(const struct sysfs *disk)
{
    uint64_t bytes = sysfs_number(disk, "queue/max_hw_sectors_kb") * KIB;
    uint64_t segments = sysfs_number(disk, "queue/max_segments");
    /* A buffer that starts within a page takes one segment more. */
    uint64_t mapped = (max_u64(segments, 2) - 1) * (uint64_t)sysconf(_SC_PAGESIZE);
    return (uint32_t)min_u64(min_u64(bytes, mapped), GIB);
}

/* Returns an errno. The bytes of metadata beside each block come from Identify Namespace. */
static int identify_metadata(int fd, uint32_t namespace, uint64_t *bytes)
{
    enum { IDENTIFY = 0x06, FORMAT_IN_USE = 26, FORMATS = 128 };
    _Alignas(4096) unsigned char page[4096] = {0};
    struct nvme_admin_cmd command = {
        .opcode = IDENTIFY, .nsid = namespace, .addr = (uintptr_t)page, .data_len = sizeof page};
    long status = syscall(SYS_ioctl, fd, NVME_IOCTL_ADMIN_CMD, &command);
    if (status != 0)
        return status < 0 ? errno : EIO;
    size_t format = (page[FORMAT_IN_USE] & 0x0fU) | (page[FORMAT_IN_USE] & 0x60U) >> 1;
    const unsigned char *entry = page + FORMATS + 4 * format;
    *bytes = entry[0] | (uint64_t)entry[1] << 8;
    return 0;
}

int nvme_node_metadata(int fd, uint32_t namespace, const struct sysfs *disk, uint64_t *bytes)
{
    char text[32];
    /* Linux has the attribute since 6.8; asking it cannot hang, and asking the controller can. */
    if (!SYSFS_TEXT(disk, "metadata_bytes", text))
        return identify_metadata(fd, namespace, bytes);
    *bytes = strtoull(text, NULL, 10);
    return 0;
}

/* A command with no buffer for it would have the controller move metadata to address 0. */
static bool check_metadata(int fd, uint32_t namespace, const char *path, const struct sysfs *disk,
                           struct error *error)
{
    uint64_t bytes = 0;
    /* The block node will say what is wrong with one that the kernel cannot use either. */
    if (sysfs_number(disk, "size") == 0)
        return true;
    int code = nvme_node_metadata(fd, namespace, disk, &bytes);
    if (code != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot identify the format of %s", path);
    return bytes == 0 ||
           FAIL(error, ERROR_REFUSED,
                "cannot use %s: its format has %" PRIu64 " bytes of metadata with each block; "
                "test its block node, or reformat it without metadata",
                path, bytes);
}

bool nvme_node_describe(int *fd, const struct stat *node, struct target_facts *facts,
                        uint32_t *nvme_namespace, struct error *error)
{
    const char *path = facts->path;
    struct sysfs generic = sysfs_character(node->st_rdev), disk;
    char block_path[PATH_LIMIT];
    int namespace = ioctl(*fd, NVME_IOCTL_ID);
    if (namespace <= 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot identify the namespace of %s", path);
    *nvme_namespace = (uint32_t) namespace;
    if (!find_sibling(&generic, "nvme", &disk) || sysfs_number(&disk, "nsid") != *nvme_namespace ||
        !sysfs_node_path(&disk, block_path, sizeof block_path))
        return FAIL(error, ERROR_REFUSED,
                    "cannot use %s: the kernel gives it no block node, as with a format or command "
                    "set that it does not support",
                    path);
    struct stat block = {.st_mode = S_IFBLK, .st_rdev = sysfs_device_number(&disk)};
    if (!check_metadata(*fd, *nvme_namespace, path, &disk, error))
        return false;
    int block_fd = node_open(block_path, O_RDONLY, &block, error);
    if (block_fd < 0) {
        error_prefix(error, "%s is checked through its block node: ", path);
        return false;
    }
    close(*fd);
    *fd = block_fd;
    uint64_t sector = max_u64(DATA_SECTOR, sysfs_number(&disk, "queue/logical_block_size"));
    uint64_t limit = min_u64(transfer_limit(&disk), BLOCKS_PER_COMMAND * sector);
    facts->max_transfer = (uint32_t)max_u64(sector, round_down(limit, sector));
    return true;
}

int32_t nvme_node_trim(int fd, uint32_t namespace, uint64_t first_block, uint64_t blocks)
{
    enum { DATASET_MANAGEMENT = 0x09, DEALLOCATE = 1 << 2 };
    if (blocks > UINT32_MAX)
        return -EINVAL;
    /* Some controllers read all 256 ranges, however few the command names. */
    _Alignas(4096) uint64_t ranges[512] = {little_endian(blocks << 32), little_endian(first_block)};
    struct nvme_passthru_cmd command = {.opcode = DATASET_MANAGEMENT,
                                        .nsid = namespace,
                                        .addr = (uintptr_t)ranges,
                                        .data_len = sizeof ranges,
                                        .cdw11 = DEALLOCATE};
    long status = syscall(SYS_ioctl, fd, NVME_IOCTL_IO_CMD, &command);
    return status < 0 ? -errno : status > 0 ? IO_DEVICE_STATUS - (int32_t)status : 0;
}
#endif
