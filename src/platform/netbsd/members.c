#include "platform/netbsd/members.h"

#ifdef __NetBSD__
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <sys/disk.h>
#include <sys/disklabel.h>

#include <dev/ccdvar.h>
#include <dev/cgdvar.h>
#include <dev/raidframe/raidframeio.h>
#include <dev/raidframe/raidframevar.h>
#include <sys/ioctl.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "platform/bsd.h"

#define RAID_RESERVED_BYTES UINT64_C(32768) /* at the start of each member */

void members_name_layer(const struct disk_name *name, struct layer *layer)
{
    TEXT_COPY(layer->name, name->partition == RAW_PART ? name->unit : disk_node_name(name).text);
}

/* One that cannot be found keeps its place, with no name. */
static void add_member(const char *path, enum member_role role, struct layer *layer)
{
    struct stat node;
    struct disk_name name;
    struct layer *member = LIST_ADD(layer->members);
    member->role = role;
    if (stat(path, &node) == 0 && S_ISBLK(node.st_mode) &&
        disk_numbered(node.st_rdev, S_IFBLK, &name))
        members_name_layer(&name, member);
}

static bool read_ccd(const struct disk_name *name, struct layer *layer)
{
    int unit = (int)strtol(name->unit + strlen(name->driver), NULL, 10);
    struct ccddiskinfo ccd;
    size_t size = sizeof ccd;
    if (sysctlbyname("kern.ccd.info", &ccd, &size, &unit, sizeof unit) != 0)
        return false;
    layer->chunk_bytes = (uint64_t)ccd.ccd_ileave * DEV_BSIZE;
    TEXT_COPY(layer->layout, ccd.ccd_flags & CCDF_UNIFORM ? CCD_UNIFORM : "");
    size = (size_t)ccd.ccd_ndisks * MAXPATHLEN;
    char *paths = memory_zeroed(size + 1, 1);
    bool told = sysctlbyname("kern.ccd.components", paths, &size, &unit, sizeof unit) == 0;
    for (const char *path = paths; told && path < paths + size; path += strlen(path) + 1)
        add_member(path, ROLE_DATA, layer);
    free(paths);
    return told;
}

static bool read_cgd(int fd, struct layer *layer)
{
    struct cgd_user cgd = {.cgu_unit = -1};
    struct disk_name name;
    if (ioctl(fd, CGDIOCGET, &cgd) != 0)
        return false;
    layer->placement = PLACEMENT_LINEAR;
    /* With no key it has no member, though the 0 that it then gives is wd0a's number. */
    if (cgd.cgu_keylen > 0 && disk_numbered(cgd.cgu_dev, S_IFBLK, &name)) {
        struct layer *member = LIST_ADD(layer->members);
        member->role = ROLE_DATA;
        members_name_layer(&name, member);
    }
    return true;
}

/* The kernel answers from its copy of a member's label. A set that has none yet gives zeros. */
static void read_raid_level(int fd, int column, struct layer *layer)
{
    RF_ComponentLabel_t label = {.column = column};
    if (ioctl(fd, RAIDFRAME_GET_COMPONENT_LABEL, &label) != 0 || label.sectPerSU <= 0) {
        TEXT_COPY(layer->unseen, "its level, which only its members' labels tell");
        return;
    }
    int level = label.parityConfig;
    TEXT_FORMAT(layer->level, "raid%c", level);
    layer->placement = level == '0'                   ? PLACEMENT_STRIPE
                       : level == '1'                 ? PLACEMENT_MIRROR
                       : level == '4' || level == '5' ? PLACEMENT_PARITY
                                                      : PLACEMENT_UNKNOWN;
    if (layer->placement == PLACEMENT_STRIPE || layer->placement == PLACEMENT_PARITY) {
        layer->chunk_bytes = (uint64_t)label.sectPerSU * (uint64_t)label.blockSize;
        layer->data_members = layer->slots - (level != '0');
    }
}

/* Each is 100 when nothing is going on. */
static void read_raid_activity(int fd, struct layer *layer)
{
    int done = 100;
    if (ioctl(fd, RAIDFRAME_CHECK_RECON_STATUS, &done) == 0 && done < 100)
        TEXT_COPY(layer->activity, "rebuilding");
    else if (ioctl(fd, RAIDFRAME_CHECK_PARITYREWRITE_STATUS, &done) == 0 && done < 100)
        TEXT_COPY(layer->activity, "resyncing");
    layer->done_pct = layer->activity[0] ? done : 0;
}

static enum member_role raid_role(const struct layer *layer, size_t column)
{
    return layer->placement == PLACEMENT_MIRROR                              ? ROLE_MIRROR
           : text_equal(layer->level, "raid4") && column + 1 == layer->slots ? ROLE_PARITY
                                                                             : ROLE_DATA;
}

/* A spare that has taken a failed member's place stays in the list of spares. */
static void add_raid_members(int fd, const RF_DeviceConfig_t *raid, struct layer *layer)
{
    int sound = 0;
    while (sound + 1 < raid->ndevs && raid->devs[sound].status != rf_ds_optimal)
        sound++;
    layer->slots = (uint32_t)raid->ndevs;
    read_raid_level(fd, sound, layer);
    read_raid_activity(fd, layer);
    for (size_t i = 0; i < layer->slots; i++) {
        bool works = raid->devs[i].status == rf_ds_optimal;
        layer->missing += !works && raid->devs[i].status != rf_ds_spared;
        add_member(raid->devs[i].devname, works ? raid_role(layer, i) : ROLE_FAILED, layer);
    }
    for (size_t i = 0; i < (size_t)raid->nspares; i++) {
        bool works = raid->spares[i].status == rf_ds_used_spare && !layer->activity[0];
        add_member(raid->spares[i].devname, works ? raid_role(layer, 0) : ROLE_SPARE, layer);
    }
}

static bool read_raid(int fd, struct layer *layer)
{
    RF_DeviceConfig_t *raid = memory_zeroed(1, sizeof *raid);
    bool told = ioctl(fd, RAIDFRAME_GET_INFO, &raid) == 0;
    if (told)
        add_raid_members(fd, raid, layer);
    free(raid);
    return told;
}

static bool read_opened(const struct disk_name *unit, bool (*reader)(int, struct layer *),
                        struct layer *layer)
{
    int fd = disk_open_raw(unit);
    if (fd < 0)
        return false;
    bool told = reader(fd, layer);
    int code = errno;
    close(fd);
    errno = code;
    return told;
}

void members_read(const struct disk_name *unit, struct layer *layer)
{
    bool told = true;
    members_name_layer(unit, layer);
    if (text_equal(unit->driver, "ccd")) {
        layer->kind = LAYER_CCD;
        told = read_ccd(unit, layer);
    } else if (text_equal(unit->driver, "cgd")) {
        layer->kind = LAYER_CGD;
        told = read_opened(unit, read_cgd, layer);
    } else if (text_equal(unit->driver, "raid")) {
        layer->kind = LAYER_RAIDFRAME;
        told = read_opened(unit, read_raid, layer);
    } else if (text_equal(unit->driver, "vnd") || text_equal(unit->driver, "dm")) {
        layer->kind = text_equal(unit->driver, "dm") ? LAYER_DM : LAYER_LOOP;
        TEXT_COPY(layer->unseen, "what it lies on");
    } else {
        layer->kind = LAYER_DISK;
    }
    if (!told)
        TEXT_FORMAT(layer->unseen, "its members: %s", strerror(errno));
}

void members_lay_out(struct layer *layer)
{
    if (layer->kind == LAYER_CCD && layer->members.count > 0)
        bsd_lay_out_ccd(layer, false);
    FOR_EACH (struct layer, member, layer->members)
        if (layer->kind == LAYER_RAIDFRAME)
            member->offset_bytes = RAID_RESERVED_BYTES;
        else if (layer->kind == LAYER_CGD)
            member->used_bytes = member->size_bytes;
}
#endif
