/* NetBSD's answers, after subr_disk.c, dk.c, ccd.c and spec_vnops.c, and as 7.99.10 gave them. */
#include "netbsd_kernel.h"

unsigned getdevmajor(const char *driver, mode_t type)
{
    for (const struct node *node = nodes(); node->name[0]; node++)
        if ((type == S_IFBLK) == (*setting(node, "block") != '\0') &&
            strcmp(setting(node, "driver"), driver) == 0)
            return major(node_number(node));
    return (unsigned)-1;
}

int devname_r(dev_t number, mode_t type, char *name, size_t size)
{
    snprintf(name, size, "%s", devname(number, type));
    return node_numbered(number, type) ? 0 : ENOENT;
}

static bool is_wedge(const struct node *node)
{
    return *setting(node, "parent");
}

/* NULL for a wedge, and for a partition that the label does not have. */
static const struct node *partition_of(const struct node *node, unsigned partition)
{
    char name[sizeof node->name + 1];
    snprintf(name, sizeof name, "%s%s", *setting(node, "block") ? "r" : "", node->name);
    name[strlen(name) - 1] = (char)('a' + partition);
    return is_wedge(node) ? NULL : node_named(name);
}

static void list_wedges(const struct node *disk, struct dkwedge_list *list)
{
    struct dkwedge_info *wedges = list->dkwl_buf;
    list->dkwl_nwedges = list->dkwl_ncopied = 0;
    for (const struct node *node = nodes(); disk && node->name[0]; node++) {
        if (!*setting(node, "block") || strcmp(setting(node, "parent"), disk->name) != 0)
            continue;
        if (++list->dkwl_nwedges * sizeof *wedges <= list->dkwl_bufsize)
            snprintf(wedges[list->dkwl_ncopied++].dkw_devname, sizeof wedges->dkw_devname, "%.15s",
                     node->name);
    }
}

/* The block node of a volume's member, from "members=wd0e,wd1e". NULL after the last. */
static const struct node *member_of(const struct node *volume, int index)
{
    char names[256], *rest = names, *name = NULL;
    snprintf(names, sizeof names, "%s", volume ? setting(volume, "members") : "");
    for (int i = 0; i <= index; i++)
        name = strsep(&rest, ",");
    return name ? node_named(name) : NULL;
}

static bool is_held(const struct node *block)
{
    for (const struct node *volume = nodes(); volume->name[0]; volume++)
        for (int i = 0; member_of(volume, i); i++)
            if (member_of(volume, i) == block)
                return true;
    return block->readers > 0 || *setting(block, "mounted") || *setting(block, "held");
}

static bool has_open_wedge(const char *raw_name)
{
    for (const struct node *node = nodes(); node->name[0]; node++)
        if (strcmp(setting(node, "parent"), raw_name) == 0 && is_held(node))
            return true;
    return false;
}

/*
 * A block node has one user at a time, and the open wedges of a disk are together one user of its
 * own. Wedges leave a disk only its raw partition.
 */
int kernel_open(const struct node *node, int flags)
{
    struct dkwedge_list list = {0};
    const struct node *disk = partition_of(node, RAW_PART);
    (void)flags;
    list_wedges(disk, &list);
    if (list.dkwl_nwedges > 0 && DISKPART(node_number(node)) != RAW_PART)
        return EBUSY;
    if (is_wedge(node) && is_held(node_named(setting(node, "parent") + 1)))
        return EBUSY;
    bool held = is_held(node) || (disk && has_open_wedge(disk->name));
    return *setting(node, "block") && held ? EBUSY : 0;
}

static off_t first_sector(const struct node *partition)
{
    return partition ? setting_number(partition, "start", 0) : 0;
}

/* Passes a sector of a ccd or cgd to its member, by dealing out the chunks in turn. */
static const struct node *map_sector(const struct node *volume, off_t *sector)
{
    off_t interleave = setting_number(volume, "interleave", 0);
    for (off_t row = 0; row * interleave * DEV_BSIZE < node_size(volume); row++)
        for (int i = 0; member_of(volume, i); i++) {
            off_t sectors = node_size(member_of(volume, i)) / DEV_BSIZE;
            off_t chunk = interleave ? interleave : sectors;
            if ((row + 1) * chunk > sectors)
                continue;
            if (*sector < chunk) {
                *sector += row * chunk;
                return member_of(volume, i);
            }
            *sector -= chunk;
        }
    abort();
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as volumes are stacked */
static bool is_protected(const struct node *node, off_t sector)
{
    const struct node *disk =
        is_wedge(node) ? node_named(setting(node, "parent")) : partition_of(node, RAW_PART);
    sector += first_sector(node);
    if (!is_wedge(node) && DISKPART(node_number(node)) != RAW_PART &&
        sector == first_sector(partition_of(node, 2)) + LABELSECTOR)
        return true;
    if (!member_of(disk, 0) || strcmp(setting(disk, "driver"), "raid") == 0)
        return false;
    const struct node *member = map_sector(disk, &sector);
    return is_protected(member, sector);
}

int kernel_transfer(const struct node *node, bool write, off_t offset, size_t length)
{
    off_t size = setting_number(node, "sector", 512);
    bool plain = !is_wedge(node) && DISKPART(node_number(node)) == RAW_PART && !member_of(node, 0);
    for (off_t at = offset; write && !plain && at < offset + (off_t)length; at += size)
        if (is_protected(node, at / size))
            return EROFS;
    return 0;
}

static void read_label(const struct node *node, struct disklabel *label)
{
    *label = (struct disklabel){.d_secsize = (uint32_t)setting_number(node, "sector", 512)};
    for (unsigned i = 0; i < MAXPARTITIONS; i++) {
        const struct node *partition = partition_of(node, i);
        if (partition)
            label->d_partitions[i] =
                (struct partition){(uint32_t)(node_size(partition) / label->d_secsize),
                                   (uint32_t)first_sector(partition)};
    }
}

static void put_padded(char *to, size_t length, const char *text, size_t swap)
{
    for (size_t i = 0; i < length; i++)
        to[i ^ swap] = (char)(i < strlen(text) ? text[i] : ' ');
}

static int inquire(const struct node *node, scsireq_t *request)
{
    if (strcmp(setting(node, "driver"), "sd") != 0 || request->cmd[0] != 0x12)
        return ENOTTY;
    if (request->cmd[1] == 0) {
        put_padded(request->databuf + 8, 24, setting(node, "model"), 0);
    } else if (request->cmd[2] == 0x80) {
        request->databuf[3] = 20;
        put_padded(request->databuf + 4, 20, setting(node, "serial"), 0);
    }
    return 0;
}

static int identify(const struct node *node, atareq_t *request)
{
    if (strcmp(setting(node, "driver"), "wd") != 0 || request->command != 0xec)
        return ENOTTY;
    put_padded(request->databuf + 20, 20, setting(node, "serial"), 1);
    put_padded(request->databuf + 54, 40, setting(node, "model"), 1);
    request->databuf[152] = (char)setting_number(node, "word76", 0);
    request->databuf[154] = (char)(setting_number(node, "sata", 0) << 1);
    request->databuf[212] = (char)setting_number(node, "sector_shift", 0);
    request->databuf[213] = 0x60;
    return 0;
}

static int get_backing_file(const struct node *node, struct vnd_user *user)
{
    struct stat file;
    if (user->vnu_unit > 0 || stat(setting(node, "file"), &file) != 0)
        return ENXIO;
    user->vnu_dev = file.st_dev;
    user->vnu_ino = file.st_ino;
    return 0;
}

static int describe_wedge(const struct node *node, struct dkwedge_info *wedge)
{
    const char *parent = setting(node, "parent");
    if (!is_wedge(node))
        return ENOTTY;
    snprintf(wedge->dkw_parent, sizeof wedge->dkw_parent, "%.*s", (int)strlen(parent) - 2,
             parent + 1);
    wedge->dkw_offset = first_sector(node);
    return 0;
}

static int list_children(struct devlistargs *list)
{
    list->l_children = 0;
    for (const struct node *node = nodes(); node->name[0]; node++)
        if (*setting(node, "block") && strcmp(setting(node, "controller"), list->l_devname) == 0)
            snprintf(list->l_childname[list->l_children++], sizeof *list->l_childname, "%.*s",
                     (int)strlen(node->name) - 1, node->name);
    return list->l_children > 0 ? 0 : ENXIO;
}

static int describe_cgd(const struct node *node, struct cgd_user *cgd)
{
    const struct node *member = member_of(node, 0);
    cgd->cgu_dev = member ? node_number(member) : 0;
    cgd->cgu_keylen = member ? 128 : 0;
    return 0;
}

static int describe_raid(const struct node *node, RF_DeviceConfig_t *raid)
{
    for (const struct node *member; (member = member_of(node, raid->ndevs)); raid->ndevs++) {
        snprintf(raid->devs[raid->ndevs].devname, sizeof raid->devs->devname, "/dev/%.50s",
                 member->name);
        raid->devs[raid->ndevs].status = (int)setting_number(member, "status", rf_ds_optimal);
    }
    return 0;
}

/* All zeros until the set has been given labels, and for a member that has failed. */
static int give_raid_label(const struct node *node, RF_ComponentLabel_t *label)
{
    const struct node *member = member_of(node, label->column);
    if (member && !*setting(member, "status") && *setting(node, "level"))
        *label = (RF_ComponentLabel_t){label->column, (int)setting_number(node, "unit_sectors", 0),
                                       *setting(node, "level"), 512};
    return member ? 0 : EINVAL;
}

int kernel_ioctl(int fd, struct node *node, unsigned long request, void *argument)
{
    static const char *const names[] = {"",           "DIOCGSECTORSIZE", "DIOCGMEDIASIZE",
                                        "DIOCGDINFO", "DIOCLWEDGES",     "DIOCCACHESYNC"};
    const struct node *disk = is_wedge(node) ? node : partition_of(node, RAW_PART);
    if (request <= DIOCCACHESYNC && must_fail(names[request]))
        return EIO;
    switch (request) {
    case DIOCGSECTORSIZE:
        *(unsigned *)argument = (unsigned)setting_number(node, "sector", 512);
        return 0;
    case DIOCGMEDIASIZE:
        *(off_t *)argument = node_size(disk);
        return 0;
    case DIOCGDINFO:
        read_label(node, argument);
        return is_wedge(node) ? ENOTTY : 0;
    case DIOCLWEDGES:
        list_wedges(disk, argument);
        return 0;
    case DIOCCACHESYNC:
        record(node, "flush");
        return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? EBADF : 0;
    case SCIOCCOMMAND:
        return inquire(node, argument);
    case ATAIOCCOMMAND:
        return identify(node, argument);
    case DIOCGWEDGEINFO:
        return describe_wedge(node, argument);
    case DRVLISTDEV:
        return list_children(argument);
    case CGDIOCGET:
        return describe_cgd(node, argument);
    case RAIDFRAME_GET_INFO:
        return describe_raid(node, *(RF_DeviceConfig_t **)argument);
    case RAIDFRAME_GET_COMPONENT_LABEL:
        return give_raid_label(node, argument);
    case RAIDFRAME_CHECK_RECON_STATUS:
        *(int *)argument = (int)setting_number(node, "rebuilt", 100);
        return 0;
    case RAIDFRAME_CHECK_PARITYREWRITE_STATUS:
        *(int *)argument = (int)setting_number(node, "resynced", 100);
        return 0;
    case VNDIOCGET:
        return get_backing_file(node, argument);
    default:
        return ENOTTY;
    }
}

int fdiscard(int fd, off_t offset, off_t length)
{
    int code = !node_at(fd)                       ? EOPNOTSUPP
               : *setting(node_at(fd), "discard") ? node_trim(fd, offset, length)
                                                  : ENODEV;
    return code ? failure(code) : 0;
}

int swapctl(int command, void *argument, int count)
{
    struct swapent *area = argument;
    const char *file = setting(nodes(), "swap");
    if (command == SWAP_STATS && count > 0)
        snprintf(area->se_path, sizeof area->se_path, "%s", file);
    return *file != '\0';
}

int fstatvfs(int fd, struct statvfs *system)
{
    (void)fd;
    *system = (struct statvfs){.f_frsize = 4096,
                               .f_blocks = 1 << 20,
                               .f_bavail = (uint64_t)setting_number(nodes(), "available", 1 << 19),
                               .f_fstypename = "ffs"};
    return 0;
}

int getmntinfo(struct statvfs **mounts, int mode)
{
    static struct statvfs all[MOUNT_LIMIT] = {{.f_mntonname = "/", .f_mntfromname = "/dev/ld9a"}};
    int count = 1;
    (void)mode;
    errno = EIO;
    if (must_fail("getmntinfo"))
        return 0;
    for (const struct node *node = nodes(); node->name[0] && count < MOUNT_LIMIT; node++)
        if (*setting(node, "block") && *setting(node, "mounted")) {
            snprintf(all[count].f_mntfromname, sizeof all->f_mntfromname, "/dev/%s", node->name);
            snprintf(all[count++].f_mntonname, sizeof all->f_mntonname, "%s",
                     setting(node, "mounted"));
        }
    *mounts = all;
    return count;
}

static int describe_ccd(const char *what, int unit, void *buffer, size_t *size)
{
    char name[32], paths[1024];
    size_t length = 0;
    snprintf(name, sizeof name, "rccd%dd", unit);
    const struct node *ccd = node_named(name);
    if (!ccd || must_fail("kern.ccd"))
        return failure(ccd ? EPERM : ENOENT);
    struct ccddiskinfo info = {.ccd_ileave = (int)setting_number(ccd, "interleave", 0)};
    for (const struct node *member; (member = member_of(ccd, (int)info.ccd_ndisks));
         info.ccd_ndisks++)
        length += (size_t)sprintf(paths + length, "/dev/%s", member->name) + 1;
    return strcmp(what, "info") == 0 ? give(&info, sizeof info, buffer, size)
                                     : give(paths, length, buffer, size);
}

int sysctlbyname(const char *name, void *buffer, size_t *size, const void *new, size_t new_size)
{
    char names[1024] = "";
    if (strncmp(name, "kern.ccd.", 9) == 0)
        return new_size == sizeof(int) ? describe_ccd(name + 9, *(const int *)new, buffer, size)
                                       : failure(EINVAL);
    if (strcmp(name, "hw.usermem64") == 0)
        return give(&(uint64_t){1UL << 31}, sizeof(uint64_t), buffer, size);
    if (strcmp(name, "hw.disknames") != 0)
        return failure(ENOENT);
    for (const struct node *node = nodes(); node->name[0]; node++)
        if (*setting(node, "block") && (is_wedge(node) || DISKPART(node_number(node)) == RAW_PART))
            snprintf(names + strlen(names), sizeof names - strlen(names), "%.*s ",
                     (int)strlen(node->name) - !is_wedge(node), node->name);
    return give(names, strlen(names) + 1, buffer, size);
}

/* hw.iostats, for the raw nodes that have a setting `busy_ms`. Requests take three times as long.
 */
int sysctl(const int *name, unsigned depth, void *buffer, size_t *size, const void *new,
           size_t new_size)
{
    static struct io_sysctl all[NODE_LIMIT];
    struct io_sysctl *unit = all;
    (void)new, (void)new_size;
    if (depth != 3 || name[0] != CTL_HW || name[1] != HW_IOSTATS || name[2] != sizeof *unit)
        return failure(EINVAL);
    for (struct node *node = nodes() + 1; node->name[0]; node++) {
        if (!*setting(node, "busy_ms") || *setting(node, "block"))
            continue;
        struct work work = buffer ? node_work(node) : (struct work){0};
        uint32_t ms = (uint32_t)work.busy_ms;
        *unit = (struct io_sysctl){.time_sec = ms / 1000,
                                   .time_usec = ms % 1000 * 1000,
                                   .busysum_sec = 3 * ms / 1000,
                                   .busysum_usec = 3 * ms % 1000 * 1000,
                                   .rxfer = work.reads,
                                   .rbytes = work.reads * 4096,
                                   .wxfer = work.writes,
                                   .wbytes = work.writes * 8192};
        snprintf(unit->name, sizeof unit->name, "%.*s",
                 (int)strlen(node->name + 1) - !is_wedge(node), node->name + 1);
        unit++;
    }
    return give(all, (size_t)(unit - all) * sizeof *unit, buffer, size);
}
