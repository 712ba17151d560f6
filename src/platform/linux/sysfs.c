#include "platform/linux/sysfs.h"

#ifdef __linux__
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "platform/linux/mount_table.h"

#define RAM_DISK_MAJOR 1
#define DO_NOT_ASK_THE_SERVER 0x4000 /* AT_STATX_DONT_SYNC */
#define BY_ID "/dev/disk/by-id"

static struct sysfs by_number(const char *kind, dev_t device)
{
    struct sysfs directory;
    TEXT_FORMAT(directory.path, "/sys/dev/%s/%u:%u", kind, major(device), minor(device));
    return directory;
}

struct sysfs sysfs_block(dev_t device)
{
    return by_number("block", device);
}

struct sysfs sysfs_character(dev_t device)
{
    return by_number("char", device);
}

struct sysfs sysfs_child(const struct sysfs *parent, const char *name)
{
    struct sysfs child;
    TEXT_FORMAT(child.path, "%s/%s", parent->path, name);
    return child;
}

struct sysfs sysfs_whole_disk(const struct sysfs *device)
{
    return sysfs_number(device, "partition") ? sysfs_child(device, "..") : *device;
}

bool sysfs_has(const struct sysfs *directory, const char *name)
{
    return access(sysfs_child(directory, name).path, F_OK) == 0;
}

ssize_t sysfs_bytes(const struct sysfs *directory, const char *name, void *bytes, size_t size)
{
    int fd = open(sysfs_child(directory, name).path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t got = read(fd, bytes, size);
    int code = errno;
    close(fd);
    errno = code;
    return got;
}

static void copy_trimmed(char *to, size_t size, char *from, size_t length)
{
    while (length > 0 && (isspace((unsigned char)from[length - 1]) || !from[length - 1]))
        length--;
    from[length] = '\0';
    text_copy(to, size, from + strspn(from, " \t"));
}

bool sysfs_text(const struct sysfs *directory, const char *name, char *text, size_t size)
{
    char bytes[4097];
    ssize_t got = sysfs_bytes(directory, name, bytes, sizeof bytes - 1);
    text[0] = '\0';
    if (got >= 0)
        copy_trimmed(text, size, bytes, (size_t)got);
    return got >= 0;
}

uint64_t sysfs_number(const struct sysfs *directory, const char *name)
{
    char text[32];
    return SYSFS_TEXT(directory, name, text) ? strtoull(text, NULL, 10) : 0;
}

dev_t sysfs_device_number(const struct sysfs *directory)
{
    char text[32];
    SYSFS_TEXT(directory, "dev", text);
    return device_number_from(text);
}

dev_t device_number_from(const char *text)
{
    char *colon;
    unsigned high = (unsigned)strtoul(text, &colon, 10);
    return *colon == ':' ? makedev(high, (unsigned)strtoul(colon + 1, NULL, 10)) : 0;
}

const char *table_value(const char *text, const char *key)
{
    for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
        size_t gap = strspn(at + strlen(key), " \t:");
        if ((at == text || at[-1] == '\n') && gap > 0)
            return at + strlen(key) + gap;
    }
    return NULL;
}

bool sysfs_link_name(const struct sysfs *directory, const char *name, char *text, size_t size)
{
    char link[1024];
    ssize_t length = readlink(sysfs_child(directory, name).path, link, sizeof link - 1);
    link[length < 0 ? 0 : length] = '\0';
    text_copy(text, size, text_base_name(link));
    return length > 0;
}

bool sysfs_node_path(const struct sysfs *device, char *path, size_t size)
{
    char events[512];
    SYSFS_TEXT(device, "uevent", events);
    const char *name = strstr(events, "DEVNAME=");
    if (!name) {
        text_copy(path, size, device->path);
        return false;
    }
    name += strlen("DEVNAME=");
    return text_format(path, size, "/dev/%.*s", (int)strcspn(name, "\n"), name);
}

int directory_entries(const char *path, entry_list *entries)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            break;
        if (entry->d_name[0] != '.') {
            struct entry_name *added = LIST_ADD(*entries);
            TEXT_COPY(added->text, entry->d_name);
        }
    }
    int code = errno;
    closedir(directory);
    return code;
}

static int by_name(const void *a, const void *b)
{
    const char *first = a, *second = b;
    size_t letters = strcspn(first, DIGITS), others = strcspn(second, DIGITS);
    if (strncmp(first, second, 2) == 0 && letters != others)
        return letters < others ? -1 : 1;
    return strverscmp(first, second);
}

int sorted_entries(const char *path, entry_list *entries)
{
    int code = directory_entries(path, entries);
    if (entries->count > 0)
        qsort(entries->items, entries->count, sizeof *entries->items, by_name);
    return code;
}

int stat_cached(const char *path, struct stat *node)
{
    if (fstatat(AT_FDCWD, path, node, DO_NOT_ASK_THE_SERVER) == 0)
        return 0;
    return errno == EINVAL ? stat(path, node) : -1;
}

static void file_system_type(dev_t device, char *type, size_t size)
{
    struct buffer table = {0};
    struct error ignored;
    struct mount_entry mount;
    mount_table_read(&table, &ignored);
    for (const char *at = buffer_text(&table); mount_table_next(&at, &mount);)
        if (makedev(mount.major, mount.minor) == device)
            text_copy(type, size, mount.type);
    buffer_free(&table);
}

bool file_system_is_memory(const char *type)
{
    static const char *const types[] = {"tmpfs", "ramfs", "devtmpfs", "rootfs", NULL};
    return text_index(types, type) >= 0;
}

static void find_wwid(const struct sysfs *disk, char *wwid, size_t size)
{
    if (!sysfs_text(disk, "wwid", wwid, size))
        sysfs_text(disk, "device/wwid", wwid, size);
}

static bool is_on_usb(const struct sysfs *disk)
{
    char path[PATH_MAX];
    return realpath(disk->path, path) && strstr(path, "/usb");
}

/* A USB bridge gives its own name for whatever it holds, and there is only one way to it. */
bool sysfs_same_disk(const struct sysfs *one, const struct sysfs *other)
{
    char wwid[256], others[256];
    find_wwid(one, wwid, sizeof wwid);
    find_wwid(other, others, sizeof others);
    return wwid[0] && text_equal(wwid, others) && !(is_on_usb(one) && is_on_usb(other));
}

static void find_serial(const struct sysfs *disk, char *serial, size_t size)
{
    enum { PAGE_HEADER = 4 };
    char page[256];
    if (sysfs_text(disk, "serial", serial, size) || sysfs_text(disk, "device/serial", serial, size))
        return;
    ssize_t got = sysfs_bytes(disk, "device/vpd_pg80", page, sizeof page - 1);
    if (got > PAGE_HEADER)
        copy_trimmed(serial, size, page + PAGE_HEADER, (size_t)got - PAGE_HEADER);
}

/* The namespaces of an NVMe drive all bear its serial. */
static bool same_drive(const struct sysfs *one, const struct sysfs *other)
{
    char name[256], others[256];
    return sysfs_device_number(one) == sysfs_device_number(other) || sysfs_same_disk(one, other) ||
           (SYSFS_TEXT(one, "device/subsysnqn", name) &&
            SYSFS_TEXT(other, "device/subsysnqn", others) && text_equal(name, others));
}

void sysfs_find_shared_serial(const struct sysfs *device, struct target_facts *facts)
{
    const struct sysfs all = {"/sys/block"}, disk = sysfs_whole_disk(device);
    entry_list names = {0};
    if (facts->serial[0] && directory_entries(all.path, &names) != 0)
        TEXT_COPY(facts->serial_shared_with, "any of the disks that could not be listed");
    FOR_EACH (const struct entry_name, name, names) {
        char serial[sizeof facts->serial] = "";
        struct sysfs other = sysfs_child(&all, name->text);
        find_serial(&other, serial, sizeof serial);
        if (text_equal(serial, facts->serial) && sysfs_number(&other, "size") > 0 &&
            !sysfs_number(&other, "hidden") && !same_drive(&disk, &other))
            sysfs_node_path(&other, facts->serial_shared_with, sizeof facts->serial_shared_with);
    }
    free(names.items);
}

static void find_model(const struct sysfs *disk, struct target_facts *facts)
{
    char vendor[32], model[sizeof facts->model];
    if (!SYSFS_TEXT(disk, "device/model", model) && !SYSFS_TEXT(disk, "device/name", model))
        return;
    /* Every SATA disk's vendor is "ATA", and a bus's own devices give a number. */
    SYSFS_TEXT(disk, "device/vendor", vendor);
    if (vendor[0] && !text_equal(vendor, "ATA") && !text_starts_with(vendor, "0x"))
        TEXT_FORMAT(facts->model, "%s %s", vendor, model);
    else
        TEXT_COPY(facts->model, model);
}

static void find_memory(const struct sysfs *disk, struct target_facts *facts)
{
    char text[TABLE_PATH_LIMIT], type[32] = "";
    struct stat backing;
    if (SYSFS_TEXT(disk, "loop/backing_file", text) && stat_cached(text, &backing) == 0 &&
        S_ISREG(backing.st_mode))
        file_system_type(backing.st_dev, type, sizeof type);
    if (SYSFS_TEXT(disk, "loop/dio", text) && text_equal(text, "0"))
        TEXT_COPY(facts->memory, "a loop device without direct I/O goes through the page cache "
                                 "of its file");
    else if (file_system_is_memory(type))
        TEXT_FORMAT(facts->memory, "the loop device's file lies on %s", type);
    else if (SYSFS_TEXT(disk, "comp_algorithm", text) ||
             major(sysfs_device_number(disk)) == RAM_DISK_MAJOR)
        TEXT_COPY(facts->memory, "the disk is a RAM disk");
}

void sysfs_describe_hardware(const struct sysfs *device, struct target_facts *facts)
{
    struct sysfs disk = sysfs_whole_disk(device);
    find_model(&disk, facts);
    find_serial(&disk, facts->serial, sizeof facts->serial);
    find_memory(&disk, facts);
    if (!SYSFS_TEXT(&disk, "device/firmware_rev", facts->firmware))
        SYSFS_TEXT(&disk, "device/rev", facts->firmware);
    find_wwid(&disk, facts->wwid, sizeof facts->wwid);
    SYSFS_TEXT(&disk, "queue/write_cache", facts->write_cache);
    facts->rotational = sysfs_number(&disk, "queue/rotational") != 0;
    facts->can_poll = sysfs_number(&disk, "queue/io_poll") != 0;
    facts->logical_block = (uint32_t)sysfs_number(&disk, "queue/logical_block_size");
    facts->physical_block = (uint32_t)sysfs_number(&disk, "queue/physical_block_size");
}

/* Of several names, the first in the alphabet, so that every run picks the same. */
static void find_stable_path(dev_t device, struct target_facts *facts)
{
    entry_list names = {0};
    directory_entries(BY_ID, &names);
    FOR_EACH (const struct entry_name, name, names) {
        char path[PATH_LIMIT];
        struct stat node;
        TEXT_FORMAT(path, BY_ID "/%s", name->text);
        if (stat(path, &node) == 0 && S_ISBLK(node.st_mode) && node.st_rdev == device &&
            (!facts->stable_path[0] || strcmp(path, facts->stable_path) < 0))
            TEXT_COPY(facts->stable_path, path);
    }
    free(names.items);
}

void sysfs_describe_device(const struct sysfs *device, struct target_facts *facts)
{
    struct sysfs disk = sysfs_whole_disk(device);
    sysfs_describe_hardware(device, facts);
    facts->size_bytes = sysfs_number(device, "size") * 512;
    facts->read_only = sysfs_number(device, "ro") != 0;
    if (SYSFS_TEXT(&disk, "queue/zoned", facts->zoned) && text_equal(facts->zoned, "none"))
        facts->zoned[0] = '\0';
    facts->max_trim = sysfs_number(&disk, "queue/discard_max_bytes");
    facts->trim_unit = sysfs_number(&disk, "queue/discard_granularity");
    find_stable_path(sysfs_device_number(device), facts);
}
#endif
