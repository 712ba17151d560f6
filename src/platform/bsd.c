#include "platform/bsd.h"

#if defined(__FreeBSD__) || defined(__NetBSD__)
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/types.h>

#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/sysctl.h>

#include "base/arith.h"
#include "platform/host.h"
#include "platform/limits_in_force.h"
#include "platform/mounts.h"

#ifdef __FreeBSD__
#include <sys/disk.h>
typedef struct statfs mounted_system;
#define describe_mounted fstatfs
#define PROCESSOR_MODEL "hw.model"
#else
#include <sys/dkio.h>
#include <sys/statvfs.h>
typedef struct statvfs mounted_system;
#define describe_mounted fstatvfs
#define PROCESSOR_MODEL "machdep.cpu_brand"
#endif

int bsd_sysctl(const char *name, struct buffer *value)
{
    size_t size = 0;
    if (sysctlbyname(name, NULL, &size, NULL, 0) != 0)
        return errno;
    /* It may grow between the two calls. */
    size = 2 * size + 4096;
    char *bytes = memory_zeroed(size + 1, 1);
    int code = sysctlbyname(name, bytes, &size, NULL, 0) == 0 ? 0 : errno;
    if (code == 0)
        buffer_add_bytes(value, bytes, size);
    free(bytes);
    return code;
}

int bsd_sysctl_text(const char *name, struct buffer *text)
{
    int code = bsd_sysctl(name, text);
    text->length = strlen(buffer_text(text));
    return code;
}

void bsd_copy_field(char *to, size_t size, const char *from, size_t length, bool swapped)
{
    char text[256] = "";
    for (size_t i = 0; i < length; i++)
        text[i] = from[i ^ swapped];
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--)
        text[end - 1] = '\0';
    text_copy(to, size, text + strspn(text, " "));
}

void bsd_name_serial_speed(uint64_t bytes_per_s, char *speed, size_t size)
{
    if (bytes_per_s > 0)
        text_format(speed, size, "%g Gbit/s", (double)bytes_per_s / 1e8);
}

void bsd_sata_link(struct disk_link *link, unsigned generation, unsigned abilities)
{
    static const uint64_t rates[] = {0, 150000000, 300000000, 600000000};
    if (abilities == 0xffff) /* a parallel disk's answer */
        return;
    link->bytes_per_s = generation < COUNT_OF(rates) ? rates[generation] : 0;
    for (unsigned i = 1; i < COUNT_OF(rates); i++)
        if (abilities >> i & 1)
            link->most_bytes_per_s = rates[i];
    if (link->bytes_per_s + link->most_bytes_per_s > 0)
        link->kind = LINK_SATA;
    bsd_name_serial_speed(link->bytes_per_s, link->speed, sizeof link->speed);
    bsd_name_serial_speed(link->most_bytes_per_s, link->most_speed, sizeof link->most_speed);
    if (link->bytes_per_s > 0 && link->bytes_per_s < link->most_bytes_per_s)
        TEXT_COPY(link->held_by, "its port or cable");
}

void bsd_lay_out_ccd(struct layer *ccd, bool mirrored)
{
    uint64_t chunk = ccd->chunk_bytes, start = 0, smallest = UINT64_MAX;
    ccd->slots = (uint32_t)ccd->members.count;
    ccd->data_members = chunk ? ccd->slots >> mirrored : 0;
    ccd->placement = mirrored ? PLACEMENT_STRIPED_MIRROR
                     : chunk  ? PLACEMENT_STRIPE
                              : PLACEMENT_LINEAR;
    FOR_EACH (struct layer, member, ccd->members) {
        uint64_t room = member->size_bytes - min_u64(member->size_bytes, member->offset_bytes);
        member->used_bytes = chunk ? room - room % chunk : room;
        smallest = min_u64(smallest, member->used_bytes);
    }
    FOR_EACH (struct layer, member, ccd->members) {
        if (text_equal(ccd->layout, CCD_UNIFORM))
            member->used_bytes = smallest;
        member->start_bytes = chunk ? 0 : start;
        start += member->used_bytes;
    }
}

bool bsd_geometry(int fd, struct target_facts *facts, struct error *error)
{
    off_t size;
    unsigned sector;
    if (ioctl(fd, DIOCGMEDIASIZE, &size) != 0 || ioctl(fd, DIOCGSECTORSIZE, &sector) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot get the size of %s", facts->path);
    facts->size_bytes = (uint64_t)size;
    facts->logical_block = facts->physical_block = sector;
    return true;
}

enum target_kind bsd_other_kind(const struct stat *node, char *instead, size_t size)
{
    static const char *const sinks[] = {"/dev/null", "/dev/zero"};
    static const char *const kinds[][2] = {
        {"tty", "a terminal"},
        {"pts/", "a terminal"},
        {"console", "a terminal"},
        {"cua", "a terminal"},
        {"mem", "the machine's memory"},
        {"kmem", "the machine's memory"},
        {"io", "the machine's I/O ports"},
        {"fido", "a watchdog"},
        {"watchdog", "a watchdog"},
        {"sa", "a tape drive"},
        {"nsa", "a tape drive"},
        {"rst", "a tape drive"},
        {"nrst", "a tape drive"},
    };
    struct stat sink;
    for (size_t i = 0; i < COUNT_OF(sinks); i++)
        if (stat(sinks[i], &sink) == 0 && node_same(&sink, node))
            return TARGET_NULL;
    const char *name = devname(node->st_rdev, S_IFCHR);
    text_copy(instead, size,
              S_ISBLK(node->st_mode) ? "a buffered block node, whose raw node starts with r"
                                     : "a character device that is not a disk");
    for (size_t i = 0; name && S_ISCHR(node->st_mode) && i < COUNT_OF(kinds); i++)
        if (text_starts_with(name, kinds[i][0]))
            text_copy(instead, size, kinds[i][1]);
    return TARGET_UNKNOWN;
}

void bsd_find_mount(const char *disk, struct usage *usage)
{
    mounted_system *mounts;
    char node[PATH_LIMIT];
    int count = getmntinfo(&mounts, MNT_NOWAIT);
    if (count <= 0)
        usage_doubt(usage, errno, "the mounts");
    TEXT_FORMAT(node, "/dev/%s", disk);
    /* gpt/logs is no partition of gpt/log. */
    bool numbered = isdigit((unsigned char)node[strlen(node) - 1]);
    for (int i = 0; i < count; i++) {
        const char *source = mounts[i].f_mntfromname;
        if (text_equal(source, node))
            usage_found(usage, "mounted on %s", mounts[i].f_mntonname);
        else if (numbered && text_starts_with(source, node) &&
                 !isdigit((unsigned char)source[strlen(node)]))
            usage_found(usage, "its partition %s is mounted on %s", source, mounts[i].f_mntonname);
    }
}

void platform_describe_file_system(int fd, struct target_facts *facts)
{
    mounted_system system;
    if (describe_mounted(fd, &system) != 0)
        return;
    TEXT_COPY(facts->file_system, system.f_fstypename);
    if (text_equal(facts->file_system, "tmpfs") || text_equal(facts->file_system, "mfs"))
        TEXT_FORMAT(facts->memory, "it lies on %s", facts->file_system);
}

bool platform_describe_file(int fd, struct target_facts *facts)
{
    (void)fd;
    facts->logical_block = facts->physical_block = 4096;
    return true;
}

int platform_nameless_file(int directory_fd)
{
    (void)directory_fd;
    return -1;
}

/* posix_fallocate() writes the whole file there, where it works at all. */
int platform_reserve(int fd, uint64_t offset, uint64_t length)
{
    (void)fd, (void)offset, (void)length;
    return EOPNOTSUPP;
}

bool platform_same_disk(int fd, int other_fd)
{
    struct stat one, other;
    return fstat(fd, &one) == 0 && fstat(other_fd, &other) == 0 &&
           (node_is_device(&one) ? one.st_rdev : one.st_dev) ==
               (node_is_device(&other) ? other.st_rdev : other.st_dev);
}

bool descriptor_counters(int fd, struct disk_counters *counters)
{
    (void)fd, (void)counters;
    return false;
}

void limits_in_force(int fd, const char *cgroup, struct host_limits *limits)
{
    (void)fd, (void)cgroup;
    *limits = (struct host_limits){0};
}

partition_list platform_partitions(int fd)
{
    (void)fd;
    return (partition_list){0};
}

mount_list platform_mounts(void)
{
    return (mount_list){0};
}

int platform_open_untouched(int directory_fd, const char *name)
{
    return openat(directory_fd, name, OPEN_TO_LOOK);
}

bool platform_file_extents(int fd, span_list *extents)
{
    (void)fd;
    (void)extents;
    return false;
}

void platform_describe_processors(struct host_facts *host)
{
    struct buffer model = {0};
    bsd_sysctl_text(PROCESSOR_MODEL, &model);
    TEXT_COPY(host->cpu, buffer_text(&model));
    buffer_free(&model);
}

/* All that the kernel has not wired. */
uint64_t host_available_memory(void)
{
#ifdef __FreeBSD__
    unsigned long bytes;
    const char *name = "hw.usermem";
#else
    uint64_t bytes;
    const char *name = "hw.usermem64";
#endif
    size_t size = sizeof bytes;
    return sysctlbyname(name, &bytes, &size, NULL, 0) == 0 ? bytes : UINT64_MAX;
}
#endif
