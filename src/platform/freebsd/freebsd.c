/* FreeBSD: every disk is a character device, and GEOM counts who has it open. */
#include "platform/bsd.h"

#ifdef __FreeBSD__
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <dev/nvme/nvme.h>
#include <sys/disk.h>
#include <sys/ioctl.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#include <unistd.h>
#include <vm/vm_param.h>

#include "platform/freebsd/geom_calls.h"
#include "platform/freebsd/geom_stack.h"

#define LARGEST_SECTOR 4096

/* With volmode=dev a zvol is a disk that GEOM does not know. */
static bool is_zvol(const char *name)
{
    return text_starts_with(name, "zvol/");
}

enum target_kind platform_device_kind(const struct stat *node, char *instead, size_t size)
{
    struct geom_table table;
    const char *name = S_ISCHR(node->st_mode) ? devname(node->st_rdev, S_IFCHR) : "";
    int code = geom_read_table(&table);
    bool is_disk = *name && (geom_named(&table, name) || is_zvol(name));
    geom_table_free(&table);
    enum target_kind kind = is_disk ? TARGET_CHARACTER : bsd_other_kind(node, instead, size);
    if (kind == TARGET_UNKNOWN && code != 0)
        text_format(instead, size, "not known to be a disk (cannot read " GEOM_TABLE ": %s)",
                    strerror(code));
    return kind;
}

static bool is_drive(const struct geom_provider *provider)
{
    return geom_is(&provider->geom, "DISK");
}

static bool is_nvme(const struct geom_provider *provider)
{
    return is_drive(provider) &&
           (text_starts_with(provider->name, "nda") || text_starts_with(provider->name, "nvd"));
}

/* The namespaces of an NVMe drive all bear its serial, and so do the paths to one LUN. */
static bool same_drive(const struct geom_provider *one, const struct geom_provider *other)
{
    return is_nvme(one) || (one->facts.wwid[0] && text_equal(one->facts.wwid, other->facts.wwid));
}

static void find_shared_serial(const struct geom_table *table, const struct geom_provider *whole,
                               struct target_facts *facts)
{
    FOR_EACH (const struct geom_provider, disk, table->providers)
        if (facts->serial[0] && disk != whole && is_drive(disk) &&
            text_equal(disk->facts.serial, facts->serial) && !same_drive(whole, disk))
            TEXT_COPY(facts->serial_shared_with, disk->facts.path);
}

/* Asked itself, a partition or a label would add a suffix to its disk's serial. */
static void find_identity(int fd, const struct geom_table *table, const struct geom_provider *self,
                          struct target_facts *facts)
{
    const struct geom_provider *whole = geom_whole(table, self);
    struct nvme_get_nsid namespace;
    char path[PATH_LIMIT];
    TEXT_COPY(path, facts->path);
    *facts = whole->facts;
    TEXT_COPY(facts->path, path);
    find_shared_serial(table, whole, facts);
    if (is_nvme(whole) && ioctl(fd, NVME_GET_NSID, &namespace) == 0)
        TEXT_FORMAT(facts->controller, "/dev/%.50s", namespace.cdev);
}

/*
 * A drive gives its physical sector as the stripe size, and an array or a zvol its chunk. But a
 * SCSI disk that can discard may give its unit of discarding, and a volume hides its members'.
 */
static void find_stripe(int fd, const struct geom_provider *whole, struct target_facts *facts)
{
    off_t stripe, into;
    if (!whole || !geom_is(&whole->geom, "DISK MD"))
        facts->physical_block = 0;
    if (ioctl(fd, DIOCGSTRIPESIZE, &stripe) != 0 || stripe <= facts->logical_block)
        return;
    if (stripe <= LARGEST_SECTOR && whole && !geom_is(&whole->geom, "STRIPE")) {
        bool sure = is_drive(whole) && !(text_starts_with(whole->name, "da") && facts->max_trim);
        facts->physical_block = sure ? (uint32_t)stripe : 0;
    } else if (ioctl(fd, DIOCGSTRIPEOFFSET, &into) == 0) {
        facts->stripe_chunk = (uint64_t)stripe;
        facts->stripe_offset = (uint64_t)((stripe - into % stripe) % stripe);
    }
}

static void find_trim(int fd, struct target_facts *facts)
{
    struct diocgattr_arg trim = {.name = "GEOM::candelete", .len = sizeof trim.value.i};
    if (ioctl(fd, DIOCGATTR, &trim) == 0 && trim.value.i)
        facts->max_trim = UINT64_MAX;
}

static void find_zones(int fd, struct target_facts *facts)
{
    struct disk_zone_args zones = {.zone_cmd = DISK_ZONE_GET_PARAMS};
    if (ioctl(fd, DIOCZONECMD, &zones) == 0) {
        uint32_t mode = zones.zone_params.disk_params.zone_mode;
        TEXT_COPY(facts->zoned, mode == DISK_ZONE_MODE_HOST_MANAGED ? "host-managed"
                                : mode == DISK_ZONE_MODE_HOST_AWARE ? "host-aware"
                                                                    : "");
    }
}

/* The table does not tell, so a layer that is not known to do without is taken to need it. */
static bool needs_mapped_buffers(const struct layer *layer)
{
    static const char *const without[] = {"label",     "stripe", "concat", "mirror",
                                          "multipath", "nop",    NULL};
    if (layer->kind == LAYER_GEOM)
        return text_index(without, layer->level) < 0;
    if (layer->kind != LAYER_DISK || text_starts_with(layer->name, "md"))
        return layer->kind == LAYER_CCD;
    char name[GEOM_NAME_SIZE + 32];
    struct buffer flags = {0};
    TEXT_FORMAT(name, "kern.geom.disk.%s.flags", layer->name);
    bsd_sysctl_text(name, &flags);
    bool needs = !strstr(buffer_text(&flags), "UNMAPPEDBIO");
    buffer_free(&flags);
    return needs;
}

/*
 * A ccd never completes a request that has no length, such as a flush or a question about zones,
 * and no signal ends the wait. Its members cannot be flushed instead: that takes an open for
 * writing, which the ccd forbids while it is open itself.
 */
static void find_abilities(int fd, const struct geom_table *table, const struct geom_provider *self,
                           struct target_facts *facts)
{
    struct layer top = {0};
    geom_describe(table, self, &top);
    layer_list layers = stack_layers(&top);
    FOR_EACH (const struct stack_entry, entry, layers) {
        if (entry->layer->kind == LAYER_CCD && !facts->no_flush[0])
            TEXT_FORMAT(facts->no_flush,
                        "FreeBSD's ccd driver never completes a flush (/dev/%.45s)",
                        entry->layer->name);
        facts->maps_buffers = facts->maps_buffers || needs_mapped_buffers(entry->layer);
    }
    if (is_drive(self))
        find_zones(fd, facts);
    free(layers.items);
    schema_free(&layer_schema, &top);
}

/* No table shows who has such a zvol, but O_EXCL fails while anyone does, ourselves included. */
static bool probe_zvol(int *fd, const struct stat *node, struct target_facts *facts,
                       struct error *error)
{
    struct error failure = {0};
    if (!is_zvol(devname(node->st_rdev, S_IFCHR)))
        return FAIL(error, ERROR_REFUSED, "cannot find %s in " GEOM_TABLE, facts->path);
    facts->maps_buffers = true;
    close(*fd);
    int alone = node_open(facts->path, O_RDONLY | O_EXCL, node, &failure);
    if (alone >= 0)
        close(alone);
    else
        TEXT_COPY(facts->in_use, failure.code == EBUSY
                                     ? "open in the kernel or another program, or named twice"
                                     : failure.message);
    *fd = node_open(facts->path, O_RDONLY, node, error);
    return *fd >= 0;
}

bool platform_describe_device(int *fd, const struct stat *node, struct target_facts *facts,
                              uint32_t *nvme_namespace, struct error *error)
{
    struct geom_table table;
    *nvme_namespace = 0;
    geom_read_table(&table);
    const struct geom_provider *self = geom_named(&table, devname(node->st_rdev, S_IFCHR));
    if (self) {
        find_identity(*fd, &table, self, facts);
        find_abilities(*fd, &table, self, facts);
    }
    bool ok = (self || probe_zvol(fd, node, facts, error)) && bsd_geometry(*fd, facts, error);
    if (ok) {
        find_trim(*fd, facts);
        find_stripe(*fd, self ? geom_whole(&table, self) : NULL, facts);
    }
    geom_table_free(&table);
    return ok;
}

int32_t platform_trim(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                      uint64_t offset, uint64_t length)
{
    off_t range[] = {(off_t)offset, (off_t)length};
    (void)nvme_namespace;
    if (facts->kind != TARGET_CHARACTER)
        return -EOPNOTSUPP;
    return ioctl(fd, DIOCGDELETE, range) == 0 ? 0 : -errno;
}

static void find_swap(dev_t device, struct usage *usage)
{
    int name[CTL_MAXNAME];
    size_t depth = COUNT_OF(name) - 1;
    if (sysctlnametomib("vm.swap_info", name, &depth) != 0) {
        usage_doubt(usage, errno, "the swap areas");
        return;
    }
    for (name[depth] = 0;; name[depth]++) {
        struct xswdev swap;
        size_t size = sizeof swap;
        if (sysctl(name, (unsigned)depth + 1, &swap, &size, NULL, 0) != 0)
            break;
        if (swap.xsw_dev == device)
            usage_found(usage, "active as swap");
    }
    if (errno != ENOENT)
        usage_doubt(usage, errno, "the swap areas");
}

static void find_layer(const struct geom_table *table, const struct geom_provider *self,
                       struct usage *usage)
{
    const struct geom *layer = geom_built_on(table, self);
    const struct geom_provider *volume = layer ? geom_offered(table, layer) : NULL;
    if (volume)
        usage_found(usage, "it holds a member of %s", volume->facts.path);
    else if (layer)
        usage_found(usage, "held by %s, of GEOM's class %s", layer->name, layer->class_name);
}

static void find_other_path(const struct geom_table *table, const struct geom_provider *whole,
                            struct usage *usage)
{
    FOR_EACH (const struct geom_provider, other, table->providers)
        if (other != whole && whole->facts.wwid[0] &&
            text_equal(other->facts.wwid, whole->facts.wwid) &&
            (other->writers + other->exclusive > 0 || geom_built_on(table, other)))
            usage_found(usage, "the same disk as %s, which is in use", other->facts.path);
}

/* A partition's users count as its disk's. Ranks are writers too, but never exclusive ones. */
static void find_geom_user(const struct geom_table *table, const char *name, enum usage_scope scope,
                           struct usage *usage)
{
    const struct geom_provider *self = geom_named(table, name);
    if (!self) {
        if (!is_zvol(name))
            usage_doubt(usage, ENOENT, "its entry in GEOM");
        return;
    }
    find_layer(table, self, usage);
    if (self->exclusive > 0)
        usage_found(usage, "it or a partition is held by a file system, swap, ZFS or a GEOM class");
    if (scope != USAGE_OUTSIDE && self->writers > 0)
        usage_found(usage, "open for writing elsewhere, or named twice");
    /* A read-only mount under a label shows only as a reader. One reader is ourselves. */
    if (scope == USAGE_ALL && self->readers > 1 && !usage->user[0]) {
        usage_found(usage, "mounted read-only, or open in another program");
        usage->transient = true;
    }
    find_other_path(table, geom_whole(table, self), usage);
}

static void find_memory_disk(const struct geom_table *table, const struct stat *file,
                             struct usage *usage)
{
    struct stat backing;
    FOR_EACH (const struct geom_provider, disk, table->providers)
        if (disk->backing_file[0] && stat(disk->backing_file, &backing) == 0 &&
            node_same(&backing, file))
            usage_found(usage, "backing the memory disk %s", disk->facts.path);
}

/* NULL, with errno, if the kernel will not say. */
static char *process_table(int which, int argument, size_t *size)
{
    int name[] = {CTL_KERN, KERN_PROC, which, argument};
    if (sysctl(name, COUNT_OF(name), NULL, size, NULL, 0) != 0)
        return NULL;
    *size = 2 * *size + 4096;
    /* The last record may be cut short of a whole structure. */
    char *table = memory_zeroed(*size + sizeof(struct kinfo_file), 1);
    if (sysctl(name, COUNT_OF(name), table, size, NULL, 0) == 0)
        return table;
    free(table);
    return NULL;
}

static bool process_writes(pid_t pid, const struct stat *node)
{
    size_t size;
    char *table = process_table(KERN_PROC_FILEDESC, pid, &size);
    bool writes = false;
    for (size_t at = 0; table && at < size && !writes;) {
        const struct kinfo_file *file = (const void *)(table + at);
        if (file->kf_structsize <= 0)
            break;
        at += (size_t)file->kf_structsize;
        writes = file->kf_type == KF_TYPE_VNODE && (file->kf_flags & KF_FLAG_WRITE) &&
                 file->kf_un.kf_file.kf_file_fsid == node->st_dev &&
                 file->kf_un.kf_file.kf_file_fileid == node->st_ino;
    }
    free(table);
    return writes;
}

/* Another rawio is left to the locks, which know a rank from a rival. */
static void find_process(const struct stat *node, enum usage_scope scope, struct usage *usage)
{
    size_t size;
    struct kinfo_proc *processes = (void *)process_table(KERN_PROC_PROC, 0, &size);
    if (!processes)
        usage_doubt(usage, errno, "which processes have it open");
    for (size_t i = 0; processes && i < size / sizeof *processes; i++) {
        const struct kinfo_proc *process = &processes[i];
        bool rawio = text_equal(process->ki_comm, getprogname());
        /* A device's users are sought by a child of the rawio that wants to know. */
        bool own = process->ki_pid == getpid() || (rawio && process->ki_pid == getppid());
        if ((rawio && !own && scope == USAGE_OUTSIDE) || !process_writes(process->ki_pid, node))
            continue;
        if (own)
            usage_found(usage, "named twice in this command, or open as its output");
        else
            usage_found(usage, "open for writing in process %d, %s", process->ki_pid,
                        process->ki_comm);
    }
    free(processes);
}

/* O_EXCL means nothing on a disk. GEOM makes a claim of every open for writing. */
int platform_claim(int fd, const struct target_facts *facts, struct usage *usage)
{
    (void)fd, (void)facts, (void)usage;
    return -1;
}

void platform_find_user(const struct stat *node, int fd, enum usage_scope scope,
                        struct usage *usage)
{
    struct geom_table table;
    int code = geom_read_table(&table);
    (void)fd;
    if (code != 0)
        usage_doubt(usage, code, "the GEOM table");
    if (scope != USAGE_SYSTEM)
        find_process(node, scope, usage);
    if (S_ISCHR(node->st_mode)) {
        char name[SPECNAMELEN + 1];
        devname_r(node->st_rdev, S_IFCHR, name, sizeof name);
        bsd_find_mount(name, usage);
        find_swap(node->st_rdev, usage);
        find_geom_user(&table, name, scope, usage);
    } else {
        find_memory_disk(&table, node, usage);
    }
    geom_table_free(&table);
}

bool platform_list_disks(target_list *disks, struct error *error)
{
    struct geom_table table;
    int code = geom_read_table(&table);
    FOR_EACH (const struct geom_provider, disk, table.providers) {
        struct usage usage = {0};
        if (geom_whole(&table, disk) != disk || disk->facts.size_bytes == 0)
            continue;
        bsd_find_mount(disk->name, &usage);
        find_geom_user(&table, disk->name, USAGE_SYSTEM, &usage);
        struct target_facts *facts = LIST_ADD(*disks);
        *facts = disk->facts;
        TEXT_COPY(facts->in_use, usage.user);
        facts->unopened = true;
    }
    geom_table_free(&table);
    return code == 0 || FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot list the disks");
}
#endif
