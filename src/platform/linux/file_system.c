/* Linux: files, the file systems that hold them, and the disks under those. */
#include "platform/linux/file_system.h"
#include "base/clock.h"
#include "base/units.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "platform/linux/disk_stack.h"
#include "platform/linux/mount_table.h"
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
static bool find_mount(int fd, struct mount_entry *mount)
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

static bool is_sole_btrfs_device(dev_t device)
{
    const struct sysfs all = {"/sys/fs/btrfs"};
    entry_list systems = {0};
    bool sole = false;
    directory_entries(all.path, &systems);
    FOR_EACH (const struct entry_name, name, systems) {
        struct sysfs system = sysfs_child(&all, name->text);
        struct sysfs devices = sysfs_child(&system, "devices");
        entry_list members = {0};
        if (directory_entries(devices.path, &members) == 0 && members.count == 1) {
            struct sysfs member = sysfs_child(&devices, members.items[0].text);
            sole |= sysfs_device_number(&member) == device;
        }
        free(members.items);
    }
    free(systems.items);
    return sole;
}

/* The one block device that holds the file. Where there is none, the directory does not exist. */
static struct sysfs device_under(int fd, const struct stat *file)
{
    struct mount_entry mount;
    struct stat source;
    if (major(file->st_dev) == 0 && find_mount(fd, &mount) && text_equal(mount.type, "btrfs") &&
        stat(mount.source, &source) == 0 && is_sole_btrfs_device(source.st_rdev))
        return sysfs_block(source.st_rdev);
    return sysfs_block(file->st_dev);
}

bool platform_describe_file(int fd, struct target_facts *facts)
{
    struct stat node;
    struct mount_entry mount;
    uint32_t alignment = 0;
    if (fstat(fd, &node) == 0) {
        struct sysfs device = device_under(fd, &node);
        sysfs_describe_hardware(&device, facts);
        disk_stack_array_state(&device, facts->array);
        /* Btrfs sends direct I/O through the cache unless it is in whole blocks of its own. */
        if (major(node.st_dev) == 0)
            facts->logical_block = UNKNOWN_ALIGNMENT;
    }
    if (find_mount(fd, &mount))
        TEXT_COPY(facts->file_system, mount.type);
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

struct sysfs block_device_of(int fd)
{
    struct stat node;
    if (fstat(fd, &node) != 0 || S_ISCHR(node.st_mode))
        return sysfs_block(0);
    return S_ISBLK(node.st_mode) ? sysfs_block(node.st_rdev) : device_under(fd, &node);
}

typedef LIST(ino_t) drive_list;

/* The namespaces of an NVMe drive share its entry. */
static drive_list drives_under(int fd)
{
    struct sysfs device = block_device_of(fd);
    disk_stack stack = disk_stack_under(&device);
    drive_list drives = {0};
    struct stat entry;
    FOR_EACH (const struct stacked_disk, each, stack)
        if (stat(sysfs_child(&each->disk, "device").path, &entry) == 0 ||
            stat(each->disk.path, &entry) == 0)
            *LIST_ADD(drives) = entry.st_ino;
    free(stack.items);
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

enum { IOS, MERGES, SECTORS, MS, WRITES, BUSY_MS = 9, QUEUED_MS, STAT_FIELDS };

/* Before Linux 6.5, device-mapper counts though it says that it does not. */
static bool keeps_counts(const struct sysfs *disk)
{
    struct utsname kernel;
    char name[160], *minor_part;
    if (sysfs_number(disk, "queue/iostats"))
        return true;
    if (!SYSFS_TEXT(disk, "dm/name", name) || uname(&kernel) != 0)
        return false;
    unsigned long version = strtoul(kernel.release, &minor_part, 10);
    return version < 6 || (version == 6 && *minor_part && strtoul(minor_part + 1, NULL, 10) < 5);
}

static bool read_stat(const struct sysfs *disk, uint64_t fields[STAT_FIELDS])
{
    char text[512], *at = text;
    if (!keeps_counts(disk) || !SYSFS_TEXT(disk, "stat", text))
        return false;
    for (size_t i = 0; i < STAT_FIELDS; i++)
        fields[i] = strtoull(at, &at, 10);
    return true;
}

/* md and device-mapper pass each I/O on as it is, and their members merge them. */
static void count_bottom(const struct sysfs *disk, struct disk_counters *counters)
{
    disk_stack stack = disk_stack_under(disk);
    counters->stacked = stack.count > 1;
    FOR_EACH (const struct stacked_disk, each, stack) {
        uint64_t fields[STAT_FIELDS];
        if (!each->bottom || !read_stat(&each->disk, fields))
            continue;
        for (size_t i = 0; i < COUNT_OF(counters->bottom); i++) {
            counters->bottom[i].requests += fields[i * WRITES + IOS];
            counters->bottom[i].merges += fields[i * WRITES + MERGES];
        }
    }
    free(stack.items);
}

static bool may_merge(const struct sysfs *disk)
{
    char schedulers[160];
    return SYSFS_TEXT(disk, "queue/scheduler", schedulers) && strchr(schedulers, '[') &&
           !strstr(schedulers, "[none]") && sysfs_number(disk, "queue/nomerges") != 2;
}

bool merges_go_uncounted(const struct sysfs *device)
{
    disk_stack stack = disk_stack_under(device);
    bool uncounted = false;
    FOR_EACH (const struct stacked_disk, each, stack)
        uncounted |= may_merge(&each->disk) &&
                     !(keeps_counts(&each->disk) && keeps_counts(&stack.items[0].disk));
    free(stack.items);
    return uncounted;
}

bool descriptor_counters(int fd, struct disk_counters *counters)
{
    char text[512], *at;
    uint64_t fields[STAT_FIELDS];
    struct sysfs device = block_device_of(fd), disk = sysfs_whole_disk(&device);
    if (!read_stat(&disk, fields))
        return false;
    *counters = (struct disk_counters){
        .read_bytes = fields[SECTORS] * 512,
        .written_bytes = fields[WRITES + SECTORS] * 512,
        .reads = fields[IOS],
        .writes = fields[WRITES + IOS],
        .read_merges = fields[MERGES],
        .write_merges = fields[WRITES + MERGES],
        .read_ms = fields[MS],
        .write_ms = fields[WRITES + MS],
        .queued_ms = fields[QUEUED_MS],
        .busy_ms = fields[BUSY_MS],
        .clock_ms = clock_now() / NS_PER_MS,
    };
    count_bottom(&disk, counters);
    if (sysfs_node_path(&disk, text, sizeof text))
        TEXT_COPY(counters->name, text_base_name(text));
    if (SYSFS_TEXT(&disk, "dev", text))
        counters->disk =
            strtoull(text, &at, 10) << 32 | strtoull(text + strcspn(text, ":") + 1, NULL, 10);
    return true;
}
#endif
