/* Linux: partitions from sysfs, mounts from the mount table, and extents from FIEMAP. */
#include "platform/mounts.h"

#ifdef __linux__
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <linux/fiemap.h>
#include <linux/fs.h>

#include "base/string_map.h"
#include "platform/linux/mount_table.h"
#include "platform/linux/sysfs.h"

#define EXTENTS_AT_ONCE 64

partition_list platform_partitions(int fd)
{
    partition_list partitions = {0};
    entry_list names = {0};
    struct stat node;
    if (fstat(fd, &node) != 0 || !S_ISBLK(node.st_mode))
        return partitions;
    struct sysfs disk = sysfs_block(node.st_rdev);
    directory_entries(disk.path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs child = sysfs_child(&disk, name->text);
        struct partition_facts found = {
            .span = {512 * sysfs_number(&child, "start"), 512 * sysfs_number(&child, "size")}};
        if (sysfs_number(&child, "partition") &&
            sysfs_node_path(&child, found.path, sizeof found.path))
            *LIST_ADD(partitions) = found;
    }
    free(names.items);
    return partitions;
}

/* Btrfs gives each mount a device number of its own. A mount may be hidden under a later one. */
static bool is_reachable_on_disk(const struct mount_entry *entry)
{
    struct stat node;
    bool btrfs = text_equal(entry->type, "btrfs");
    return (entry->major != 0 || btrfs) && stat_cached(entry->directory, &node) == 0 &&
           S_ISDIR(node.st_mode) && (btrfs || node.st_dev == makedev(entry->major, entry->minor));
}

mount_list platform_mounts(void)
{
    static const char *const mapping[] = {"ext2", "ext3", "ext4", "xfs", NULL};
    mount_list mounts = {0};
    struct buffer table = {0};
    struct string_map seen = {0};
    struct mount_entry entry;
    mount_table_read(&table, &(struct error){0});
    for (const char *at = buffer_text(&table); mount_table_next(&at, &entry);) {
        struct mounted found = {.maps_files = text_index(mapping, entry.type) >= 0};
        TEXT_COPY(found.type, entry.type);
        if (is_reachable_on_disk(&entry) && TEXT_COPY(found.directory, entry.directory) &&
            (*string_map_at(&seen, "%u:%u", entry.major, entry.minor))++ == 0)
            *LIST_ADD(mounts) = found;
    }
    string_map_free(&seen);
    buffer_free(&table);
    return mounts;
}

int platform_open_untouched(int directory_fd, const char *name)
{
    int fd = openat(directory_fd, name, OPEN_TO_LOOK | O_NOATIME);
    return fd < 0 && errno == EPERM ? openat(directory_fd, name, OPEN_TO_LOOK) : fd;
}

/* Without FIEMAP_FLAG_SYNC, which would write. */
bool platform_file_extents(int fd, span_list *extents)
{
    struct fiemap *map =
        memory_zeroed(1, sizeof *map + EXTENTS_AT_ONCE * sizeof(struct fiemap_extent));
    bool ok = true;
    for (uint64_t from = 0, more = true; ok && more;) {
        *map = (struct fiemap){.fm_start = from,
                               .fm_length = FIEMAP_MAX_OFFSET - from,
                               .fm_extent_count = EXTENTS_AT_ONCE};
        ok = syscall(SYS_ioctl, fd, FS_IOC_FIEMAP, map) == 0;
        more = false;
        for (uint32_t i = 0; ok && i < map->fm_mapped_extents; i++) {
            const struct fiemap_extent *extent = &map->fm_extents[i];
            if (!(extent->fe_flags & FIEMAP_EXTENT_UNKNOWN))
                *LIST_ADD(*extents) = (struct span){extent->fe_physical, extent->fe_length};
            from = extent->fe_logical + extent->fe_length;
            more = !(extent->fe_flags & FIEMAP_EXTENT_LAST);
        }
    }
    free(map);
    return ok;
}
#endif
