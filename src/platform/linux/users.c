/* Linux: who is using a disk or a file. */
#include "platform/platform.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "platform/linux/mount_table.h"
#include "platform/linux/overlap.h"
#include "platform/lock.h"

static const struct overlap *match_path(const overlap_list *overlaps, const char *path)
{
    struct stat node;
    return path[0] == '/' && stat_cached(path, &node) == 0 ? overlaps_match(overlaps, &node) : NULL;
}

static void find_mount(const overlap_list *overlaps, struct usage *usage)
{
    struct buffer table = {0};
    struct error error;
    struct mount_entry mount;
    if (!mount_table_read(&table, &error))
        usage_doubt(usage, error.code, "the mount table in /proc");
    for (const char *at = buffer_text(&table); mount_table_next(&at, &mount);) {
        struct stat device = {.st_mode = S_IFBLK, .st_rdev = makedev(mount.major, mount.minor)};
        /* Btrfs and FUSE show a number of their own making, so only the source tells. */
        const struct overlap *mounted = mount.major != 0 ? overlaps_match(overlaps, &device)
                                                         : match_path(overlaps, mount.source);
        if (mounted)
            usage_found(usage, "%smounted on %s", mounted->via, mount.directory);
    }
    buffer_free(&table);
}

static void find_swap(const overlap_list *overlaps, struct usage *usage)
{
    struct buffer table = {0};
    struct error error;
    char path[TABLE_PATH_LIMIT];
    /* A kernel that cannot swap has no table. */
    if (!swap_table_read(&table, &error) && error.code != ENOENT)
        usage_doubt(usage, error.code, "the swap areas");
    for (const char *at = buffer_text(&table); swap_table_next(&at, path);) {
        const struct overlap *swapped = match_path(overlaps, path);
        if (swapped)
            usage_found(usage, "%sactive as swap", swapped->via);
    }
    buffer_free(&table);
}

static void find_holder(const struct overlap *overlap, struct usage *usage)
{
    struct sysfs device = sysfs_block(overlap->node.st_rdev);
    struct sysfs holders = sysfs_child(&device, "holders");
    entry_list names = {0};
    int code = directory_entries(holders.path, &names);
    if (code != 0 && code != ENOENT)
        usage_doubt(usage, code, "what is stacked on it");
    FOR_EACH (const struct entry_name, name, names) {
        char mapped[256];
        struct sysfs holder = sysfs_child(&holders, name->text);
        if (SYSFS_TEXT(&holder, "dm/name", mapped))
            usage_found(usage, "%sheld by %s, the device-mapper volume %s", overlap->via,
                        name->text, mapped);
        else
            usage_found(usage, "%sheld by %s", overlap->via, name->text);
    }
    free(names.items);
}

/* Finds claims that no table of ours shows. The claim on the target itself is taken later. */
static void probe_claim(const struct overlap *overlap, struct usage *usage)
{
    char path[PATH_LIMIT];
    struct error error = {0};
    struct stat node;
    struct sysfs device = sysfs_block(overlap->node.st_rdev);
    if (!sysfs_node_path(&device, path, sizeof path) || stat(path, &node) != 0 ||
        !node_same(&node, &overlap->node))
        return;
    int fd = node_open(path, O_RDONLY | O_EXCL, &overlap->node, &error);
    if (fd >= 0) {
        close(fd);
    } else if (error.code == EBUSY) {
        usage_found(usage, "%s%s", overlap->via, USAGE_CLAIMED);
        usage->transient = true;
    }
}

/* Network file systems refuse leases for reasons of their own. */
static bool leases_tell_of_writers(int fd)
{
    static const uint32_t local[] = {0xef53 /* ext */,
                                     0x58465342 /* XFS */,
                                     0x9123683e /* Btrfs */,
                                     0x01021994 /* tmpfs */,
                                     0xf2f52010 /* F2FS */,
                                     0x2fc12fc1 /* ZFS */,
                                     0x794c7630 /* overlay */};
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

/* A lease that is broken sends a signal, and SIGURG is one that does nothing. */
static bool prepare_lease(int fd)
{
    return leases_tell_of_writers(fd) && fcntl(fd, F_SETSIG, SIGURG) == 0;
}

/*
 * The kernel grants a write lease only while `fd` is all that has the file open, in any way.
 * Returns an errno, which is EAGAIN only if another has.
 */
static int try_write_lease(int fd)
{
    if (!prepare_lease(fd))
        return EOPNOTSUPP;
    return fcntl(fd, F_SETLEASE, F_WRLCK) == 0 && fcntl(fd, F_SETLEASE, F_UNLCK) == 0 ? 0 : errno;
}

/* A list that is in doubt is dropped. */
static bool is_unlisted(const struct stat *node, struct string_map *open_nodes)
{
    struct usage listing = {0};
    if (open_nodes->count == 0) {
        overlaps_list_backing(open_nodes, &listing);
        overlaps_list_open(open_nodes, &listing);
    }
    if (!listing.doubt[0])
        return !*node_entry(open_nodes, node);
    string_map_free(open_nodes);
    return false;
}

/*
 * The kernel grants a read lease only while nobody at all has the file open for writing: no other
 * user or container, no mapping, no loop device, no swap. That settles every doubt. Of several
 * ranks only the first can be granted one, and the others rely on it.
 */
static bool ask_for_lease(int fd, enum usage_scope scope, struct usage *usage)
{
    if (!prepare_lease(fd))
        return false;
    int code = fcntl(fd, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
    if (code == 0) {
        if (fcntl(fd, F_SETLEASE, F_UNLCK) == 0)
            usage->doubt[0] = '\0';
        else
            usage_doubt(usage, errno, "its leases");
    } else if (code == EAGAIN && scope == USAGE_OUTSIDE && lock_shows_other_rank(fd)) {
        usage->doubt[0] = '\0';
    } else if (code == EAGAIN) {
        usage_found(usage, "open for writing in the kernel, or in a process that cannot be seen");
        usage->transient = true;
    }
    return code == 0;
}

void platform_find_user(const struct stat *node, int fd, enum usage_scope scope,
                        struct usage *usage)
{
    overlap_list overlaps = {0};
    int lease = S_ISREG(node->st_mode) ? try_write_lease(fd) : EOPNOTSUPP;
    if (lease == 0 && usage->open_nodes)
        return;
    /* No process or loop device can then have it. A table may name it all the same. */
    if (lease == 0 ||
        (lease != EAGAIN && usage->open_nodes && is_unlisted(node, usage->open_nodes))) {
        const overlap_list alone = {&(struct overlap){.node = *node}, 1};
        find_mount(&alone, usage);
        find_swap(&alone, usage);
        if (lease == 0)
            usage->doubt[0] = '\0';
        return;
    }
    overlaps_find(node, &overlaps, usage);
    find_mount(&overlaps, usage);
    find_swap(&overlaps, usage);
    FOR_EACH (const struct overlap, overlap, overlaps)
        if (S_ISBLK(overlap->node.st_mode))
            find_holder(overlap, usage);
    bool no_writer = usage->trusts_lease && scope == USAGE_ALL && S_ISREG(node->st_mode) &&
                     ask_for_lease(fd, scope, &(struct usage){0});
    if (scope != USAGE_SYSTEM && !usage->user[0] && !no_writer)
        overlaps_find_process(&overlaps, scope, usage);
    FOR_EACH (const struct overlap, overlap, overlaps)
        if (scope != USAGE_SYSTEM && !usage->user[0] && overlap->probe)
            probe_claim(overlap, usage);
    if (scope != USAGE_SYSTEM && !usage->user[0] && !usage->caller[0] && S_ISREG(node->st_mode))
        ask_for_lease(fd, scope, usage);
    free(overlaps.items);
}
#endif
