#include "platform/netbsd/members.h"

#ifdef __NetBSD__
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <sys/disk.h>

#include <dev/ccdvar.h>
#include <dev/cgdvar.h>
#include <dev/raidframe/raidframeio.h>
#include <dev/raidframe/raidframevar.h>
#include <sys/ioctl.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/text.h"

struct volume_layout {
    disk_list members;
    uint64_t interleave; /* in bytes; 0 where the members follow each other */
    bool uniform;        /* each gives only as much as the smallest */
};

/* One that cannot be found keeps its place, with no name. */
static void add_member(const char *path, disk_list *members)
{
    struct stat node;
    struct disk_name *member = LIST_ADD(*members);
    if (stat(path, &node) == 0 && S_ISBLK(node.st_mode))
        disk_numbered(node.st_rdev, S_IFBLK, member);
}

static void read_ccd(const struct disk_name *name, struct volume_layout *layout)
{
    int unit = (int)strtol(name->unit + strlen(name->driver), NULL, 10);
    struct ccddiskinfo ccd;
    size_t size = sizeof ccd;
    if (sysctlbyname("kern.ccd.info", &ccd, &size, &unit, sizeof unit) != 0)
        return;
    layout->interleave = (uint64_t)ccd.ccd_ileave * DEV_BSIZE;
    layout->uniform = ccd.ccd_flags & CCDF_UNIFORM;
    size = (size_t)ccd.ccd_ndisks * MAXPATHLEN;
    char *paths = memory_zeroed(size + 1, 1);
    if (sysctlbyname("kern.ccd.components", paths, &size, &unit, sizeof unit) == 0)
        for (const char *path = paths; path < paths + size; path += strlen(path) + 1)
            add_member(path, &layout->members);
    free(paths);
}

static void read_cgd(const struct disk_name *name, disk_list *members)
{
    struct cgd_user cgd = {.cgu_unit = -1};
    int fd = disk_open_raw(name);
    if (fd < 0)
        return;
    /* With no key it has no member, though the 0 that it then gives is wd0a's number. */
    if (ioctl(fd, CGDIOCGET, &cgd) == 0 && cgd.cgu_keylen > 0)
        disk_numbered(cgd.cgu_dev, S_IFBLK, LIST_ADD(*members));
    close(fd);
}

static void read_raid(const struct disk_name *name, disk_list *members)
{
    int fd = disk_open_raw(name);
    if (fd < 0)
        return;
    RF_DeviceConfig_t *raid = memory_zeroed(1, sizeof *raid);
    if (ioctl(fd, RAIDFRAME_GET_INFO, &raid) == 0) {
        for (size_t i = 0; i < (size_t)raid->ndevs; i++)
            add_member(raid->devs[i].devname, members);
        for (size_t i = 0; i < (size_t)raid->nspares; i++)
            add_member(raid->spares[i].devname, members);
    }
    free(raid);
    close(fd);
}

/* A disk that is no volume has no members. */
static struct volume_layout read_layout(const struct disk_name *name)
{
    struct volume_layout layout = {0};
    if (text_equal(name->driver, "ccd"))
        read_ccd(name, &layout);
    else if (text_equal(name->driver, "cgd"))
        read_cgd(name, &layout.members);
    else if (text_equal(name->driver, "raid"))
        read_raid(name, &layout.members);
    return layout;
}

void members_list(membership_list *memberships)
{
    disk_list disks = {0};
    disk_list_units(&disks);
    FOR_EACH (const struct disk_name, disk, disks) {
        struct volume_layout layout = read_layout(disk);
        FOR_EACH (const struct disk_name, member, layout.members)
            *LIST_ADD(*memberships) = (struct membership){*member, *disk};
        free(layout.members.items);
    }
    free(disks.items);
}

static bool locate_member(const struct disk_name *member, struct disk_location *location)
{
    int fd = member->unit[0] ? disk_open_raw(member) : -1;
    if (fd < 0)
        return false;
    bool found = disk_locate(fd, member, location);
    close(fd);
    return found;
}

/* Each member's location is cut down to what the volume uses of it. */
static bool locate_members(const struct volume_layout *layout, struct disk_location *locations)
{
    uint64_t smallest = UINT64_MAX;
    for (size_t i = 0; i < layout->members.count; i++) {
        if (!locate_member(&layout->members.items[i], &locations[i]))
            return false;
        if (layout->interleave > 0)
            locations[i].size -= locations[i].size % layout->interleave;
        smallest = min_u64(smallest, locations[i].size);
    }
    for (size_t i = 0; layout->uniform && i < layout->members.count; i++)
        locations[i].size = smallest;
    return true;
}

/* Where a member's byte shows in the volume. Each row has a chunk of every member that has one. */
static uint64_t offset_in_volume(const struct volume_layout *layout,
                                 const struct disk_location *locations, size_t member,
                                 uint64_t offset)
{
    uint64_t chunk = layout->interleave ? layout->interleave : UINT64_MAX;
    uint64_t row = offset - offset % chunk, sum = offset;
    for (size_t i = 0; i < layout->members.count; i++)
        if (i != member)
            sum += min_u64(locations[i].size, i < member ? row + chunk : row);
    return sum;
}

typedef LIST(uint64_t) offset_list;

/* RAIDframe keeps clear of the start of its members, where their labels are. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as volumes are stacked */
static void find_labels(const struct disk_location *location, offset_list *labels)
{
    struct volume_layout layout = {0};
    if (location->label < location->size)
        *LIST_ADD(*labels) = location->label;
    if (!text_equal(location->whole.driver, "raid"))
        layout = read_layout(&location->whole);
    struct disk_location *locations = memory_zeroed(layout.members.count + 1, sizeof *locations);
    bool located = locate_members(&layout, locations);
    for (size_t i = 0; located && i < layout.members.count; i++) {
        offset_list below = {0};
        find_labels(&locations[i], &below);
        FOR_EACH (const uint64_t, label, below) {
            uint64_t offset = offset_in_volume(&layout, locations, i, *label);
            if (offset >= location->start && offset - location->start < location->size)
                *LIST_ADD(*labels) = offset - location->start;
        }
        free(below.items);
    }
    free(locations);
    free(layout.members.items);
}

static void describe_stripe(const struct disk_location *location, struct target_facts *facts)
{
    struct volume_layout layout = read_layout(&location->whole);
    if (layout.interleave > 0 && layout.members.count > 1) {
        facts->stripe_chunk = layout.interleave;
        facts->stripe_width = layout.interleave * layout.members.count;
        facts->stripe_offset = round_up(location->start, layout.interleave) - location->start;
    }
    free(layout.members.items);
}

void members_describe(const struct disk_location *location, struct target_facts *facts)
{
    offset_list labels = {0};
    find_labels(location, &labels);
    /* The kernel still protects those that do not fit. */
    for (size_t i = 0; i < labels.count && i < COUNT_OF(facts->label_ends); i++)
        facts->label_ends[i] = labels.items[i] + facts->logical_block;
    free(labels.items);
    describe_stripe(location, facts);
}
#endif
