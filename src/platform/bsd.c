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

#include "platform/host.h"
#include "platform/limits_in_force.h"
#include "platform/stack.h"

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

int bsd_sysctl_text(const char *name, struct buffer *text)
{
    size_t size = 0;
    if (sysctlbyname(name, NULL, &size, NULL, 0) != 0)
        return errno;
    /* It may grow between the two calls. */
    size = 2 * size + 4096;
    char *bytes = memory_zeroed(size + 1, 1);
    int code = sysctlbyname(name, bytes, &size, NULL, 0) == 0 ? 0 : errno;
    if (code == 0)
        buffer_add(text, bytes);
    free(bytes);
    return code;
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

bool platform_describe_file(int fd, struct target_facts *facts)
{
    mounted_system system;
    facts->logical_block = facts->physical_block = 4096;
    if (describe_mounted(fd, &system) != 0)
        return true;
    TEXT_COPY(facts->file_system, system.f_fstypename);
    if (text_equal(facts->file_system, "tmpfs") || text_equal(facts->file_system, "mfs"))
        TEXT_FORMAT(facts->memory, "it lies on %s", facts->file_system);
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

void platform_stack(int fd, const struct target_facts *facts, struct layer *top)
{
    (void)fd;
    if (facts->kind != TARGET_CHARACTER && facts->kind != TARGET_BLOCK)
        return;
    TEXT_COPY(top->name, text_base_name(facts->path));
    TEXT_COPY(top->model, facts->model);
    TEXT_COPY(top->serial, facts->serial);
    top->size_bytes = facts->size_bytes;
}

counter_list platform_stack_counters(const struct layer *stack)
{
    counter_list counters = {0};
    if (stack)
        (void)LIST_ADD(counters);
    return counters;
}

bool descriptor_counters(int fd, struct disk_counters *counters)
{
    (void)fd, (void)counters;
    return false;
}

void limits_in_force(int fd, struct host_limits *limits)
{
    (void)fd;
    *limits = (struct host_limits){0};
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
