/* Linux: files, the file systems that hold them, and the disks under those. */
#include "os/platform.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "os/linux_sysfs.h"

#define UNKNOWN_ALIGNMENT 4096

/* The kernel's struct statx, which not every C library declares this far. */
struct alignment_answer {
    uint32_t mask;
    uint32_t unused[37];
    uint32_t memory_alignment, offset_alignment;
    uint64_t spare[12];
};

#define ASK_DIRECT_ALIGNMENT 0x2000U

static bool ask_alignment(int fd, uint32_t *alignment)
{
    struct alignment_answer answer = {0};
    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH, ASK_DIRECT_ALIGNMENT, &answer) != 0 ||
        !(answer.mask & ASK_DIRECT_ALIGNMENT))
        return false;
    *alignment = answer.offset_alignment;
    return true;
}

bool platform_describe_file(int fd, struct target_facts *facts)
{
    struct stat node;
    uint32_t alignment = 0;
    if (fstat(fd, &node) == 0) {
        struct sysfs device = sysfs_block(node.st_dev);
        sysfs_describe_hardware(&device, facts);
        file_system_type(node.st_dev, facts->file_system, sizeof facts->file_system);
    }
    if (file_system_is_memory(facts->file_system)) {
        TEXT_FORMAT(facts->memory, "it lies on %s", facts->file_system);
        facts->logical_block = DATA_SECTOR;
    }
    bool told = ask_alignment(fd, &alignment);
    if (alignment > 0)
        facts->logical_block = alignment;
    if (facts->logical_block == 0 || facts->logical_block % DATA_SECTOR != 0)
        facts->logical_block = UNKNOWN_ALIGNMENT;
    if (facts->physical_block < facts->logical_block)
        facts->physical_block = facts->logical_block;
    return !told || alignment > 0;
}

int platform_nameless_file(int directory_fd)
{
    return openat(directory_fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
}

int platform_reserve(int fd, uint64_t offset, uint64_t length)
{
    return fallocate(fd, 0, (off_t)offset, (off_t)length) == 0 || errno == EOPNOTSUPP ? 0 : errno;
}

bool descriptor_counters(int fd, struct disk_counters *counters)
{
    enum { SECTORS_READ = 2, SECTORS_WRITTEN = 6 };
    struct stat node;
    char text[512], *at = text;
    uint64_t fields[SECTORS_WRITTEN + 1];
    if (fstat(fd, &node) != 0 || S_ISCHR(node.st_mode))
        return false;
    struct sysfs device = sysfs_block(S_ISBLK(node.st_mode) ? node.st_rdev : node.st_dev);
    struct sysfs disk = sysfs_whole_disk(&device);
    if (!sysfs_number(&disk, "queue/iostats") || !SYSFS_TEXT(&disk, "stat", text))
        return false;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(at, &at, 10);
    *counters = (struct disk_counters){fields[SECTORS_READ] * 512, fields[SECTORS_WRITTEN] * 512};
    return true;
}
#endif
