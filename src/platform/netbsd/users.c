/*
 * Who uses a disk on NetBSD. Beside each raw node is a block node that only one can have open.
 * Mounts, swap, volumes and open wedges all hold theirs, and so does a run that writes.
 */
#include "platform/bsd.h"

#ifdef __NetBSD__
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <dev/vndvar.h>
#include <sys/disk.h>
#include <sys/disklabel.h>
#include <sys/ioctl.h>
#include <sys/swap.h>
#include <unistd.h>

#include "platform/lock.h"
#include "platform/netbsd/members.h"

#define WEDGE_LIMIT 128
#define VND_LIMIT 1024

/* An LVM volume's nodes are mapper/rNAME and mapper/NAME. */
static void name_block_node(const struct disk_name *name, char path[PATH_LIMIT])
{
    char raw[PATH_LIMIT];
    text_format(path, PATH_LIMIT, "/dev/%s", disk_node_name(name).text);
    if (!text_equal(name->driver, "dm") || devname_r(name->number, S_IFCHR, raw, sizeof raw) != 0)
        return;
    const char *base = text_base_name(raw);
    text_format(path, PATH_LIMIT, "/dev/%.*s%s", (int)(base - raw), raw, base + (*base == 'r'));
}

/* With `any_partition`, it is the unit that is asked about. */
static void find_volume(const struct disk_name *name, bool any_partition, struct usage *usage)
{
    disk_list units = {0};
    disk_list_units(&units);
    FOR_EACH (const struct disk_name, unit, units) {
        struct layer volume = {0};
        members_read(unit, &volume);
        FOR_EACH (const struct layer, layer, volume.members) {
            struct disk_name member = disk_named(layer->name);
            if (text_equal(member.unit, name->unit) &&
                (any_partition || member.partition == name->partition))
                usage_found(usage, "%s is a member of %s", disk_node_name(&member).text,
                            volume.name);
        }
        schema_free(&layer_schema, &volume);
    }
    free(units.items);
}

/* Returns the open block node, or -1. */
static int take_block_node(const struct disk_name *name, bool must_exist, struct usage *usage)
{
    char path[PATH_LIMIT];
    name_block_node(name, path);
    bsd_find_mount(path + strlen("/dev/"), usage);
    int fd = open(path, O_RDONLY | O_CLOEXEC), code = fd < 0 ? errno : 0;
    if (code == EBUSY && !usage->user[0])
        find_volume(name, false, usage);
    if (code == EBUSY && !usage->user[0]) {
        usage_found(usage, "%s is held by another run, a wedge, swap or a volume", path);
        usage->transient = true;
    } else if (code != 0 && code != EBUSY && (must_exist || (code != ENXIO && code != ENOENT))) {
        usage_doubt(usage, code, path);
    }
    return fd;
}

static void probe_block_node(const struct disk_name *name, bool must_exist, struct usage *usage)
{
    int fd = take_block_node(name, must_exist, usage);
    if (fd >= 0)
        close(fd);
}

/* Ranks share a node, so none of them holds its block node. */
static void probe_ranks(const struct disk_name *name, struct usage *usage)
{
    int fd = disk_open_raw(name);
    if (fd < 0)
        return;
    if (lock_shows_other_rank(fd))
        usage_found(usage, "ranks of another run are writing to %s", disk_node_name(name).text);
    close(fd);
}

static void list_wedges(int fd, disk_list *names, struct usage *usage)
{
    struct dkwedge_info *wedges = memory_zeroed(WEDGE_LIMIT, sizeof *wedges);
    struct dkwedge_list list = {.dkwl_buf = wedges, .dkwl_bufsize = WEDGE_LIMIT * sizeof *wedges};
    if (ioctl(fd, DIOCLWEDGES, &list) != 0 && errno != ENOTTY)
        usage_doubt(usage, errno, "its wedges");
    for (unsigned i = 0; i < list.dkwl_ncopied; i++)
        *LIST_ADD(*names) = disk_whole(wedges[i].dkw_devname);
    if (list.dkwl_ncopied < list.dkwl_nwedges)
        usage_doubt(usage, E2BIG, "its wedges");
    free(wedges);
}

static bool partitions_overlap(const struct partition *a, const struct partition *b)
{
    return a->p_offset < (uint64_t)b->p_offset + b->p_size &&
           b->p_offset < (uint64_t)a->p_offset + a->p_size;
}

/* The other partitions that share sectors with this one. */
static void probe_partitions(const struct disk_name *name, int fd, struct usage *usage)
{
    struct disklabel label;
    struct disk_name other = *name;
    bool all = name->partition == RAW_PART || ioctl(fd, DIOCGDINFO, &label) != 0;
    for (other.partition = 0; other.partition < MAXPARTITIONS; other.partition++)
        if (other.partition != name->partition &&
            (all || other.partition == RAW_PART ||
             partitions_overlap(&label.d_partitions[other.partition],
                                &label.d_partitions[name->partition]))) {
            probe_block_node(&other, false, usage);
            probe_ranks(&other, usage);
        }
}

/* An open wedge holds its disk's block node, so only ranks can be on that disk as well. */
static void probe_wedges_disk(const struct disk_name *name, int fd, struct usage *usage)
{
    struct disk_location location;
    if (disk_locate(fd, name, &location))
        probe_ranks(&location.whole, usage);
    else
        usage_doubt(usage, errno, "the disk that it is cut from");
}

/* Once the disk's own block node is `claimed`, none of its wedges is open, or can be. */
static void probe_overlaps(const struct disk_name *name, int fd, bool claimed, struct usage *usage)
{
    if (text_equal(name->driver, "dk"))
        probe_wedges_disk(name, fd, usage);
    if (name->partition < 0)
        return;
    disk_list wedges = {0};
    list_wedges(fd, &wedges, usage);
    for (size_t i = 0; !claimed && i < wedges.count; i++)
        probe_block_node(&wedges.items[i], true, usage);
    /* On a disk with wedges, used or not, every partition but the raw one answers EBUSY. */
    if (wedges.count == 0 || name->partition != RAW_PART)
        probe_partitions(name, fd, usage);
    free(wedges.items);
}

/* It looks again with its own node in hand, so of two runs that start at once, one sees the other.
 */
int platform_claim(int fd, const struct target_facts *facts, struct usage *usage)
{
    struct stat node;
    struct disk_name name;
    unsigned tries = 0;
    (void)facts;
    if (fstat(fd, &node) != 0) {
        usage_doubt(usage, errno, "its device number");
        return -1;
    }
    disk_numbered(node.st_rdev, S_IFCHR, &name);
    do {
        *usage = (struct usage){0};
        int claim = take_block_node(&name, true, usage);
        if (claim < 0)
            continue;
        probe_overlaps(&name, fd, true, usage);
        if (usage_is_free(usage))
            return claim;
        close(claim);
    } while (usage->transient && usage_retry(&tries));
    return -1;
}

static void find_swap_file(const struct stat *file, struct usage *usage)
{
    int count = swapctl(SWAP_NSWAP, NULL, 0);
    struct swapent *areas = memory_zeroed((size_t)MAX(count, 1), sizeof *areas);
    struct stat node;
    if (count > 0)
        count = swapctl(SWAP_STATS, areas, count);
    if (count < 0)
        usage_doubt(usage, errno, "the swap areas");
    for (int i = 0; i < count; i++)
        if (stat(areas[i].se_path, &node) == 0 && node_same(&node, file))
            usage_found(usage, "active as swap");
    free(areas);
}

/* Only root and the operator group may ask. */
static void find_vnode_disk(const struct stat *file, struct usage *usage)
{
    char path[32];
    TEXT_FORMAT(path, "/dev/rvnd0%c", 'a' + RAW_PART);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (int unit = 0; fd >= 0 && unit < VND_LIMIT; unit++) {
        struct vnd_user user = {.vnu_unit = unit};
        if (ioctl(fd, VNDIOCGET, &user) != 0)
            break;
        if (user.vnu_ino == file->st_ino && user.vnu_dev == file->st_dev)
            usage_found(usage, "backing the disk vnd%d", unit);
    }
    if (fd >= 0)
        close(fd);
}

void platform_find_user(const struct stat *node, int fd, enum usage_scope scope,
                        struct usage *usage)
{
    struct disk_name name;
    (void)scope;
    if (!S_ISCHR(node->st_mode)) {
        find_swap_file(node, usage);
        find_vnode_disk(node, usage);
    } else if (disk_numbered(node->st_rdev, S_IFCHR, &name)) {
        probe_overlaps(&name, fd, false, usage);
        probe_block_node(&name, true, usage);
    }
}

/* Only the wedge knows its disk. Since it is in use, opening it does not reach that disk. */
static void pass_use_to_disk(const disk_list *units, size_t wedge, struct target_facts *disks)
{
    struct disk_location location;
    bool found = disk_locate_named(&units->items[wedge], &location);
    for (size_t i = 0; found && i < units->count; i++)
        if (text_equal(units->items[i].unit, location.whole.unit) && !disks[i].in_use[0])
            TEXT_FORMAT(disks[i].in_use, "its wedge %s is in use: %.400s", units->items[wedge].unit,
                        disks[wedge].in_use);
}

/* The kernel gives only their names to one who opens no disk. */
bool platform_list_disks(target_list *disks, struct error *error)
{
    disk_list units = {0};
    size_t first = disks->count;
    int code = disk_list_units(&units);
    FOR_EACH (const struct disk_name, unit, units) {
        struct target_facts *facts = LIST_ADD(*disks);
        struct usage usage = {0};
        facts->kind = TARGET_CHARACTER;
        facts->unopened = true;
        TEXT_FORMAT(facts->path, "/dev/r%s", disk_node_name(unit).text);
        bsd_find_mount(unit->unit, &usage);
        find_volume(unit, true, &usage);
        TEXT_COPY(facts->in_use, usage.user);
    }
    for (size_t i = 0; i < units.count; i++)
        if (text_equal(units.items[i].driver, "dk") && disks->items[first + i].in_use[0])
            pass_use_to_disk(&units, i, disks->items + first);
    free(units.items);
    return code == 0 || FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot list the disks");
}
#endif
