/* FreeBSD's answers, as 14.0-CURRENT gives them; those of zvols are after zvol_os.c. */
#include "freebsd_kernel.h"

#define SWAP_INFO 1000
#define OTHER_PROCESS 4242
#define AIO_PER_PROCESS 256
#define AIO_IN_ALL 1024
#define AIO_MAPPED 16
#define CONSUMER                      \
    "<consumer id=\"0x2\"><provider " \
    "ref=\"%p\"/><mode>r0w0e0</mode><config>%s</config></consumer>\n"

static bool in_geom(const struct node *node)
{
    return !*setting(node, "outside_geom");
}

static const char *class_of(const struct node *node)
{
    return *setting(node, "class")   ? setting(node, "class")
           : *setting(node, "descr") ? "DISK"
           : *setting(node, "file")  ? "MD"
                                     : "PART";
}

/* Of those that its setting `on` lists, with commas. */
static bool lies_on(const struct node *node, const struct node *member)
{
    char all[300], one[80];
    snprintf(all, sizeof all, ",%s,", setting(node, "on"));
    snprintf(one, sizeof one, ",%s,", member->name);
    return strstr(all, one) != NULL;
}

/* Whether it, or anything under it, is a ccd or has the setting, which may be NULL. */
static bool passes_through(const struct node *node, const char *key) /* NOLINT(misc-no-recursion) */
{
    bool found = strcmp(class_of(node), "CCD") == 0 || (key && *setting(node, key));
    for (const struct node *member = nodes() + 1; member->name[0] && !found; member++)
        found = lies_on(node, member) && passes_through(member, key);
    return found;
}

static long long exclusive_users(const struct node *node)
{
    return setting_number(node, "exclusive", *setting(node, "mounted") || *setting(node, "swap"));
}

/* GEOM ignores O_EXCL, and a zvol outside it heeds it. */
int kernel_open(const struct node *node, int flags)
{
    if (in_geom(node))
        return (flags & O_ACCMODE) != O_RDONLY && exclusive_users(node) ? EPERM : 0;
    return flags & O_EXCL && node->readers + setting_number(node, "readers", 0) > 0 ? EBUSY : 0;
}

int kernel_transfer(const struct node *node, bool write, off_t offset, size_t length)
{
    (void)node, (void)write, (void)offset, (void)length;
    return 0;
}

static int get_attribute(const struct node *node, struct diocgattr_arg *attribute)
{
    if (attribute->len > (int)sizeof attribute->value)
        return EINVAL;
    if (strcmp(class_of(node), "CCD") == 0)
        return EINVAL;
    if (strcmp(attribute->name, "GEOM::candelete") == 0)
        attribute->value.i = (int)setting_number(node, "candelete", 0);
    else
        return ENOTTY;
    return 0;
}

/* ccd's verb "list", whose line is the name, the interleave, the flags and the members. */
static int list_ccd(const struct gctl_req *request)
{
    char name[32];
    const struct gctl_req_arg *given = request->arg;
    snprintf(name, sizeof name, "ccd%d", *(const int *)given[2].value);
    const struct node *ccd = node_named(name);
    if (strcmp(given[0].value, "CCD") != 0 || strcmp(given[1].value, "list") != 0 || !ccd)
        abort();
    snprintf(given[3].value, (size_t)given[3].len, "%s\t\t%lld\t%lld\t/dev/%s\n", name,
             setting_number(ccd, "interleave", 0), setting_number(ccd, "flags", 0),
             setting(ccd, "on"));
    return 0;
}

static int find_pass_node(union ccb *request)
{
    char name[64];
    snprintf(name, sizeof name, "%s%u", request->cgdl.periph_name, request->cgdl.unit_number);
    const struct node *disk = node_named(name);
    if (!disk || !*setting(disk, "pass"))
        return ENOENT;
    request->cgdl.unit_number = (uint32_t)setting_number(disk, "pass", 0);
    return 0;
}

static void give_link(const struct node *pass, struct ccb_trans_settings *link)
{
    if (*setting(pass, "sata")) {
        link->transport = XPORT_SATA;
        link->xport_specific.sata.valid = CTS_SATA_VALID_REVISION;
        link->xport_specific.sata.revision = (int)setting_number(pass, "sata", 0);
    } else if (*setting(pass, "sas")) {
        link->transport = XPORT_SAS;
        link->xport_specific.sas.valid = CTS_SAS_VALID_SPEED;
        link->xport_specific.sas.bitrate = (unsigned)setting_number(pass, "sas", 0);
    } else if (*setting(pass, "lanes")) {
        link->transport = XPORT_NVME;
        link->xport_specific.nvme = (struct ccb_trans_settings_nvme){
            CTS_NVME_VALID_LINK, (uint8_t)setting_number(pass, "lanes", 0), 3, 4, 3};
    }
}

/* Any other request could reach the disk. */
static int answer_for_disk(const struct node *pass, union ccb *request)
{
    request->ccb_h.status = CAM_REQ_CMP;
    if (request->ccb_h.func_code == XPT_GET_TRAN_SETTINGS) {
        give_link(pass, &request->cts);
    } else if (request->ccb_h.func_code == XPT_GDEV_TYPE) {
        request->cgd.protocol = *setting(pass, "sata") ? PROTO_ATA : PROTO_SCSI;
        request->cgd.ident_data.satacapabilities = (uint16_t)setting_number(pass, "word76", 0);
        memcpy(request->cgd.ident_data.revision, "2.5+    ", 8);
        memcpy(request->cgd.inq_data.revision, "E004", 4);
    } else {
        abort();
    }
    return 0;
}

int kernel_ioctl(int fd, struct node *node, unsigned long request, void *argument)
{
    static const char *const names[] = {[DIOCGSECTORSIZE] = "DIOCGSECTORSIZE",
                                        [DIOCGMEDIASIZE] = "DIOCGMEDIASIZE",
                                        [DIOCGFLUSH] = "DIOCGFLUSH",
                                        [DIOCZONECMD] = "DIOCZONECMD"};
    off_t *offsets = argument;
    if (request <= DIOCZONECMD && must_fail(names[request]))
        return EIO;
    /* A ccd never completes a request that has no length. */
    if ((request == DIOCGFLUSH || request == DIOCZONECMD) && passes_through(node, NULL))
        hang(node);
    switch (request) {
    case DIOCGSECTORSIZE:
        *(unsigned *)argument = (unsigned)setting_number(node, "sector", 512);
        return 0;
    case DIOCGMEDIASIZE:
        *offsets = node_size(node);
        return *offsets ? 0 : ENOENT;
    case DIOCGFLUSH:
        record(node, "flush");
        return 0;
    case DIOCGDELETE:
        return *setting(node, "candelete") ? node_trim(fd, offsets[0], offsets[1]) : EOPNOTSUPP;
    case NVME_GET_NSID:
        snprintf(((struct nvme_get_nsid *)argument)->cdev, SPECNAMELEN + 1, "%s",
                 setting(node, "controller"));
        return *setting(node, "controller") ? 0 : ENOTTY;
    case GEOM_CTL:
        return list_ccd(argument);
    case CAMGETPASSTHRU:
        return find_pass_node(argument);
    case CAMIOCOMMAND:
        return answer_for_disk(node, argument);
    case DIOCGSTRIPESIZE:
        *offsets = setting_number(node, "stripe", 0);
        return 0;
    case DIOCGSTRIPEOFFSET:
        *offsets = setting_number(node, "stripe_offset", 0);
        return 0;
    case DIOCGATTR:
        return get_attribute(node, argument);
    case DIOCZONECMD:
        ((struct disk_zone_args *)argument)->zone_params.disk_params.zone_mode =
            (uint32_t)setting_number(node, "zone_mode", 0);
        return 0;
    default:
        return ENOTTY;
    }
}

char *devname_r(dev_t number, mode_t type, char *name, int size)
{
    snprintf(name, (size_t)size, "%s", devname(number, type));
    return name;
}

int fstatfs(int fd, struct statfs *system)
{
    const char *type = node_at(fd) ? "devfs" : setting(nodes(), "file_system");
    *system = (struct statfs){.f_flags = strcmp(type, "nfs") == 0 ? 0 : MNT_LOCAL};
    snprintf(system->f_fstypename, sizeof system->f_fstypename, "%s", *type ? type : "ufs");
    snprintf(system->f_mntfromname, sizeof system->f_mntfromname, "%s", setting(nodes(), "from"));
    return 0;
}

int getmntinfo(struct statfs **mounts, int mode)
{
    static struct statfs all[MOUNT_LIMIT] = {{MNT_LOCAL, "zfs", "zroot/ROOT/default", "/"}};
    int count = 1;
    (void)mode;
    errno = EIO;
    if (must_fail("getmntinfo"))
        return 0;
    for (const struct node *node = nodes(); node->name[0] && count < MOUNT_LIMIT; node++)
        if (*setting(node, "mounted")) {
            snprintf(all[count].f_mntfromname, sizeof all->f_mntfromname, "/dev/%s", node->name);
            snprintf(all[count++].f_mntonname, sizeof all->f_mntonname, "%s",
                     setting(node, "mounted"));
        }
    *mounts = all;
    return count;
}

static void write_provider(FILE *xml, const struct node *node)
{
    fprintf(xml,
            "<provider id=\"%p\"><geom ref=\"%p\"/>\n"
            "<mode>r%lldw%llde%lld</mode><name>%s</name><mediasize>%lld</mediasize>\n"
            "<sectorsize>%lld</sectorsize><config><offset>%lld</offset>\n",
            (const void *)node, (const void *)node->settings,
            node->readers + setting_number(node, "readers", 0),
            node->writers + setting_number(node, "writers", 0), exclusive_users(node), node->name,
            (long long)node_size(node), setting_number(node, "sector", 512),
            setting_number(node, "offset", 0));
    if (*setting(node, "descr"))
        fprintf(xml, "<ident>%s</ident><lunid>%s</lunid><descr>%s</descr>\n",
                setting(node, "ident"), setting(node, "lunid"), setting(node, "descr"));
    if (*setting(node, "file"))
        fprintf(xml, "<unit>0</unit><type>vnode</type><file>%s</file>\n", setting(node, "file"));
    fputs("</config></provider>\n", xml);
}

/* The newest is listed first. A member's setting `member` is what its volume says of it, in XML. */
static void write_consumers(FILE *xml, const struct node *node)
{
    char names[256];
    snprintf(names, sizeof names, ",%s", setting(node, "on"));
    for (char *comma; (comma = strrchr(names, ',')); *comma = '\0') {
        const struct node *member = node_named(comma + 1);
        if (member)
            fprintf(xml, CONSUMER, (const void *)member, setting(member, "member"));
    }
}

/* An idle volume's consumers hold nothing open. Every provider has one of the class DEV. */
static void write_class(FILE *xml, const struct node *node)
{
    static const char geom[] = "<class id=\"0x1\"><name>%s</name><geom id=\"%p\"><name>%s</name>\n";
    fprintf(xml, geom, class_of(node), (const void *)node->settings, node->name);
    fprintf(xml, "<config>%s</config>\n", setting(node, "config"));
    write_consumers(xml, node);
    if (!*setting(node, "incomplete"))
        write_provider(xml, node);
    fputs("</geom></class>\n", xml);
    fprintf(xml, geom, "DEV", (const void *)&node->readers, node->name);
    fprintf(xml, CONSUMER, (const void *)node, "");
    fputs("</geom></class>\n", xml);
}

static int give_geom_table(void *buffer, size_t *size)
{
    char *text = NULL;
    size_t length = 0;
    FILE *xml = open_memstream(&text, &length);
    if (!xml)
        abort();
    fputs("<mesh>\n", xml);
    for (const struct node *node = nodes() + 1; node->name[0]; node++)
        if (in_geom(node))
            write_class(xml, node);
    fputs("</mesh>\n", xml);
    fclose(xml);
    int status = give(text, length + 1, buffer, size);
    free(text);
    return status;
}

static struct bintime from_ms(uint64_t ms)
{
    return (struct bintime){(time_t)(ms / 1000), ms % 1000 * (UINT64_MAX / 1000)};
}

/* A generation number, and then the disks alone. Reads take twice the busy time in all. */
static int give_counters(void *buffer, size_t *size)
{
    static struct {
        long generation;
        struct devstat disks[NODE_LIMIT];
    } all;
    struct devstat *disk = all.disks;
    for (struct node *node = nodes() + 1; node->name[0]; node++) {
        if (!*setting(node, "busy_ms"))
            continue;
        struct work work = buffer ? node_work(node) : (struct work){0};
        int letters = (int)strcspn(node->name, "0123456789");
        *disk = (struct devstat){.unit_number = (int)strtol(node->name + letters, NULL, 10),
                                 .bytes = {0, work.reads * 4096, work.writes * 8192},
                                 .operations = {0, work.reads, work.writes},
                                 .duration[DEVSTAT_READ] = from_ms(2 * work.busy_ms),
                                 .duration[DEVSTAT_WRITE] = from_ms(work.busy_ms),
                                 .busy_time = from_ms(work.busy_ms)};
        snprintf(disk->device_name, sizeof disk->device_name, "%.*s", letters, node->name);
        disk++;
    }
    return give(&all, (size_t)((char *)disk - (char *)&all), buffer, size);
}

static unsigned long maxphys(void)
{
    return (unsigned long)setting_number(nodes(), "maxphys", 1 << 20);
}

static int max_buf_aio(void)
{
    return (int)setting_number(nodes(), "max_buf_aio", AIO_MAPPED);
}

int sysctlbyname(const char *name, void *buffer, size_t *size, const void *new, size_t new_size)
{
    (void)new, (void)new_size;
    if (must_fail(name))
        return failure(EIO);
    if (strcmp(name, "kern.geom.confxml") == 0)
        return give_geom_table(buffer, size);
    if (strcmp(name, "kern.devstat.all") == 0)
        return give_counters(buffer, size);
    char disk[64];
    if (sscanf(name, "kern.geom.disk.%63[^.].flags", disk) == 1 && node_named(disk)) {
        const char *flags = *setting(node_named(disk), "mapped")
                                ? "a<OPEN,CANFLUSHCACHE>"
                                : "1a<OPEN,CANFLUSHCACHE,UNMAPPEDBIO>";
        return give(flags, strlen(flags) + 1, buffer, size);
    }
    if (strcmp(name, "vfs.aio.max_buf_aio") == 0)
        return give(&(int){max_buf_aio()}, sizeof(int), buffer, size);
    if (strcmp(name, "hw.model") == 0)
        return give("Stand-in", sizeof "Stand-in", buffer, size);
    if (strcmp(name, "hw.usermem") == 0)
        return give(&(unsigned long){1UL << 31}, sizeof(unsigned long), buffer, size);
    if (strcmp(name, "kern.maxphys") == 0)
        return give(&(unsigned long){maxphys()}, sizeof(unsigned long), buffer, size);
    if (strcmp(name, "vfs.aio.max_aio_queue") == 0)
        return give(&(int){AIO_IN_ALL}, sizeof(int), buffer, size);
    if (strcmp(name, "vfs.aio.max_aio_queue_per_proc") == 0)
        return give(&(int){AIO_PER_PROCESS}, sizeof(int), buffer, size);
    if (strcmp(name, "vfs.aio.enable_unsafe") == 0)
        return give(&(int){*setting(nodes(), "unsafe_aio") != 0}, sizeof(int), buffer, size);
    return failure(ENOENT);
}

int sysctlnametomib(const char *name, int *numbers, size_t *depth)
{
    numbers[0] = SWAP_INFO;
    *depth = 1;
    return strcmp(name, "vm.swap_info") != 0 || must_fail(name) ? failure(ENOENT) : 0;
}

static int give_swap_area(int index, void *buffer, size_t *size)
{
    for (const struct node *node = nodes(); node->name[0]; node++)
        if (*setting(node, "swap") && index-- == 0)
            return give(&(struct xswdev){node_number(node)}, sizeof(struct xswdev), buffer, size);
    return failure(ENOENT);
}

/* The other process writes to the machine's `written` path. The record ends where its path does. */
static int give_open_files(void *buffer, size_t *size)
{
    struct stat status = {0};
    bool writes = stat(setting(nodes(), "written"), &status) == 0;
    struct kinfo_file file = {.kf_structsize = offsetof(struct kinfo_file, kf_path) + 8,
                              .kf_type = KF_TYPE_VNODE,
                              .kf_flags = writes ? KF_FLAG_WRITE : 0,
                              .kf_un.kf_file = {status.st_dev, status.st_ino}};
    return give(&file, (size_t)file.kf_structsize, buffer, size);
}

int sysctl(const int *name, unsigned depth, void *buffer, size_t *size, const void *new,
           size_t new_size)
{
    const struct kinfo_proc process = {OTHER_PROCESS, "bhyve"};
    (void)new, (void)new_size;
    if (depth == 2 && name[0] == SWAP_INFO)
        return give_swap_area(name[1], buffer, size);
    if (depth != 4 || name[0] != CTL_KERN || name[1] != KERN_PROC || must_fail("kern.proc"))
        return failure(ENOENT);
    return name[2] == KERN_PROC_PROC ? give(&process, sizeof process, buffer, size)
                                     : give_open_files(buffer, size);
}

static struct {
    struct aiocb *block;
    bool write;
} queue[AIO_PER_PROCESS];
static int queued;

/* Only a disk's driver, up to maxphys, and a local file system are safe for AIO. */
static int enqueue(struct aiocb *block, bool write)
{
    struct stat status;
    struct statfs system;
    if (fstat(block->aio_fildes, &status) != 0 || fstatfs(block->aio_fildes, &system) != 0)
        return -1;
    bool safe = node_at(block->aio_fildes) ? block->aio_nbytes <= maxphys()
                                           : S_ISREG(status.st_mode) && system.f_flags & MNT_LOCAL;
    if (!safe && !*setting(nodes(), "unsafe_aio"))
        return failure(EOPNOTSUPP);
    const struct node *node = node_at(block->aio_fildes);
    bool mapped = node && (!in_geom(node) || passes_through(node, "mapped"));
    if (queued == AIO_PER_PROCESS || (mapped && queued == max_buf_aio()))
        return failure(EAGAIN);
    queue[queued].block = block;
    queue[queued++].write = write;
    return 0;
}

int aio_read(struct aiocb *block)
{
    return enqueue(block, false);
}

int aio_write(struct aiocb *block)
{
    return enqueue(block, true);
}

/* The newest comes first, and a poll finds only every other one done, so that order is tested. */
ssize_t aio_waitcomplete(struct aiocb **block, struct timespec *timeout)
{
    static unsigned polls;
    *block = NULL;
    if (queued == 0 || (timeout && !timeout->tv_sec && !timeout->tv_nsec && polls++ % 2))
        return failure(EAGAIN);
    const struct aiocb *job = *block = queue[--queued].block;
    void *buffer = (void *)job->aio_buf;
    if (job->aio_offset == setting_number(nodes(), "aio_fails_at", -1))
        return failure(EIO);
    return queue[queued].write ? pwrite(job->aio_fildes, buffer, job->aio_nbytes, job->aio_offset)
                               : pread(job->aio_fildes, buffer, job->aio_nbytes, job->aio_offset);
}
