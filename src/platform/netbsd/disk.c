#include "platform/netbsd/disk.h"

#ifdef __NetBSD__
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <sys/disk.h>
#include <sys/disklabel.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "platform/bsd.h"

static bool has_partitions(const char *driver)
{
    return !text_equal(driver, "dk") && !text_equal(driver, "dm");
}

bool disk_numbered(dev_t number, mode_t type, struct disk_name *name)
{
    static const char *const drivers[] = {"wd",  "sd",  "ld",   "xbd", "vnd", "md",
                                          "ccd", "cgd", "raid", "cd",  "dk",  "dm"};
    *name = (struct disk_name){.partition = -1, .number = number};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        if (getdevmajor(drivers[i], type) != major(number))
            continue;
        bool cut = has_partitions(drivers[i]);
        TEXT_COPY(name->driver, drivers[i]);
        TEXT_FORMAT(name->unit, "%s%d", drivers[i], (int)(cut ? DISKUNIT(number) : minor(number)));
        name->partition = cut ? (int)DISKPART(number) : -1;
        return true;
    }
    return false;
}

struct disk_name disk_whole(const char *unit)
{
    struct disk_name name = {0};
    TEXT_COPY(name.unit, unit);
    TEXT_FORMAT(name.driver, "%.*s", (int)strcspn(unit, "0123456789"), unit);
    name.partition = has_partitions(name.driver) ? RAW_PART : -1;
    return name;
}

struct disk_name disk_named(const char *text)
{
    char unit[sizeof((struct disk_name *)0)->unit];
    const char *letter = text + strcspn(text, DIGITS);
    letter += strspn(letter, DIGITS);
    TEXT_FORMAT(unit, "%.*s", (int)(letter - text), text);
    struct disk_name name = disk_whole(unit);
    if (*letter)
        name.partition = *letter - 'a';
    return name;
}

int disk_list_units(disk_list *disks)
{
    struct buffer names = {0};
    char *rest = NULL;
    int code = bsd_sysctl_text("hw.disknames", &names);
    buffer_add(&names, "");
    for (char *unit = strtok_r(names.data, " ", &rest); unit; unit = strtok_r(NULL, " ", &rest))
        *LIST_ADD(*disks) = disk_whole(unit);
    buffer_free(&names);
    return code;
}

struct node_name disk_node_name(const struct disk_name *name)
{
    struct node_name node;
    TEXT_COPY(node.text, name->unit);
    if (name->partition >= 0)
        TEXT_APPEND(node.text, "%c", 'a' + name->partition);
    return node;
}

int disk_open_raw(const struct disk_name *name)
{
    char path[64];
    TEXT_FORMAT(path, "/dev/r%s", disk_node_name(name).text);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* A wedge writes through the raw partition, which may overwrite the label. */
static bool locate_wedge(int fd, struct disk_location *location)
{
    struct dkwedge_info wedge;
    unsigned sector;
    if (ioctl(fd, DIOCGWEDGEINFO, &wedge) != 0 || ioctl(fd, DIOCGSECTORSIZE, &sector) != 0)
        return false;
    location->whole = disk_whole(wedge.dkw_parent);
    location->start = (uint64_t)wedge.dkw_offset * sector;
    return true;
}

/* The label lies near the start of partition c. */
static bool locate_partition(int fd, int index, struct disk_location *location)
{
    struct disklabel label;
    if (ioctl(fd, DIOCGDINFO, &label) != 0)
        return false;
    const struct partition *partition = &label.d_partitions[index];
    uint64_t sector = (uint64_t)label.d_partitions['c' - 'a'].p_offset + LABELSECTOR;
    location->start = (uint64_t)partition->p_offset * label.d_secsize;
    location->size = (uint64_t)partition->p_size * label.d_secsize;
    if (sector >= partition->p_offset && sector - partition->p_offset < partition->p_size)
        location->label = sector * label.d_secsize - location->start;
    return true;
}

bool disk_locate(int fd, const struct disk_name *name, struct disk_location *location)
{
    off_t size;
    *location = (struct disk_location){.whole = disk_whole(name->unit), .label = NO_LABEL};
    /* DIOCGMEDIASIZE gives the whole disk's size, whichever partition is asked. */
    if (name->partition >= 0 && name->partition != RAW_PART)
        return locate_partition(fd, name->partition, location);
    if (ioctl(fd, DIOCGMEDIASIZE, &size) != 0)
        return false;
    location->size = (uint64_t)size;
    return !text_equal(name->driver, "dk") || locate_wedge(fd, location);
}

bool disk_locate_named(const struct disk_name *name, struct disk_location *location)
{
    int fd = disk_open_raw(name);
    if (fd < 0)
        return false;
    bool found = disk_locate(fd, name, location);
    int code = errno;
    close(fd);
    errno = code;
    return found;
}
#endif
