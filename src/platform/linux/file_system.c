/* Linux: files, the file systems that hold them, and the disks under those. */
#include "platform/linux/file_system.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "platform/linux/layers.h"
#include "platform/platform.h"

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

/* By the mount's ID, since the files of Btrfs and overlays bear numbers that no mount shows. */
bool mount_of_descriptor(int fd, struct mount_entry *mount)
{
    const struct sysfs descriptors = {"/proc/self/fdinfo"};
    char number[16], details[256];
    TEXT_FORMAT(number, "%d", fd);
    SYSFS_TEXT(&descriptors, number, details);
    const char *id = strstr(details, "mnt_id:");
    struct buffer table = {0};
    struct error ignored;
    bool found = false;
    if (id && mount_table_read(&table, &ignored))
        for (const char *at = table.data; !found && mount_table_next(&at, mount);)
            found = mount->id == strtoul(id + strlen("mnt_id:"), NULL, 10);
    buffer_free(&table);
    return found;
}

/* Of those that it lies under, the last to be listed hides the others. */
bool mount_of_path(const char *absolute_path, struct mount_entry *mount)
{
    struct buffer table = {0};
    struct mount_entry each;
    size_t longest = 0;
    mount_table_read(&table, &(struct error){0});
    for (const char *at = buffer_text(&table); mount_table_next(&at, &each);) {
        size_t length = strlen(each.directory);
        if (length >= longest && text_starts_with(absolute_path, each.directory) &&
            (length == 1 || absolute_path[length] == '/')) {
            *mount = each;
            longest = length;
        }
    }
    buffer_free(&table);
    return longest > 0;
}

static void describe_sole_device(int fd, struct target_facts *facts)
{
    struct layer top = {0};
    stack_of_descriptor(fd, STACK_SAME_BYTES, &top);
    const struct layer *device =
        top.kind == LAYER_BTRFS && top.members.count == 1 ? top.members.items : &top;
    struct sysfs directory = device->number[0] ? layer_directory(device) : sysfs_block(0);
    sysfs_describe_hardware(&directory, facts);
    schema_free(&layer_schema, &top);
}

/* Btrfs sends direct I/O through the cache unless it is in whole blocks of its own. */
static void describe_btrfs(int fd, struct target_facts *facts)
{
    struct statfs system;
    int flags = 0;
    facts->logical_block = fstatfs(fd, &system) == 0 ? (uint32_t)system.f_bsize : 0;
    /* A file that is not copied on write has no checksums, and a new one takes after its folder. */
    facts->buffers_writes = kernel_is_at_least(6, 15) &&
                            syscall(SYS_ioctl, fd, FS_IOC_GETFLAGS, &flags) == 0 &&
                            !(flags & FS_NOCOW_FL);
}

void platform_describe_file_system(int fd, struct target_facts *facts)
{
    struct mount_entry mount;
    describe_sole_device(fd, facts);
    if (mount_of_descriptor(fd, &mount))
        TEXT_COPY(facts->file_system, mount.type);
    if (file_system_is_memory(facts->file_system)) {
        TEXT_FORMAT(facts->memory, "it lies on %s", facts->file_system);
        facts->logical_block = DATA_SECTOR;
    }
}

bool platform_describe_file(int fd, struct target_facts *facts)
{
    uint32_t alignment = 0;
    if (text_equal(facts->file_system, "btrfs"))
        describe_btrfs(fd, facts);
    bool told = ask_alignment(fd, &alignment);
    if (alignment > 0)
        facts->logical_block = alignment;
    if (facts->logical_block == 0 || facts->logical_block % DATA_SECTOR != 0)
        facts->logical_block = UNKNOWN_ALIGNMENT;
    if (facts->physical_block < facts->logical_block)
        facts->physical_block = facts->logical_block;
    return !told || alignment > 0;
}

typedef LIST(ino_t) drive_list;

/* The namespaces of an NVMe drive share its entry. */
static drive_list drives_under(int fd)
{
    struct layer top = {0};
    stack_of_descriptor(fd, STACK_SHAPE, &top);
    layer_list layers = stack_layers(top.name[0] ? &top : NULL);
    drive_list drives = {0};
    FOR_EACH (const struct stack_entry, each, layers) {
        struct sysfs directory = layer_directory(each->layer);
        struct stat entry;
        if (!each->behind_file && (stat(sysfs_child(&directory, "device").path, &entry) == 0 ||
                                   stat(directory.path, &entry) == 0))
            *LIST_ADD(drives) = entry.st_ino;
    }
    free(layers.items);
    schema_free(&layer_schema, &top);
    return drives;
}

bool platform_same_disk(int fd, int other_fd)
{
    struct stat one, other;
    if (fstat(fd, &one) != 0 || fstat(other_fd, &other) != 0)
        return false;
    bool same = !node_is_device(&one) && !node_is_device(&other) && one.st_dev == other.st_dev;
    drive_list ones = drives_under(fd), others = drives_under(other_fd);
    FOR_EACH (const ino_t, drive, ones)
        FOR_EACH (const ino_t, other_drive, others)
            same |= *drive == *other_drive;
    free(ones.items);
    free(others.items);
    return same;
}

int platform_nameless_file(int directory_fd)
{
    return openat(directory_fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
}

int platform_reserve(int fd, uint64_t offset, uint64_t length)
{
    return fallocate(fd, 0, (off_t)offset, (off_t)length) == 0 ? 0 : errno;
}
#endif
