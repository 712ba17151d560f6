/* NetBSD's disks by name, and where each partition or wedge lies on its disk. */
#ifndef RAWIO_PLATFORM_NETBSD_DISK_H
#define RAWIO_PLATFORM_NETBSD_DISK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/memory.h"

struct disk_name {
    char driver[8];
    char unit[24]; /* "wd0" */
    int partition; /* -1 for a wedge or an LVM volume, which has none */
    dev_t number;  /* only from disk_numbered() */
};

typedef LIST(struct disk_name) disk_list;

/* `type` is S_IFCHR or S_IFBLK. False if the number is no disk's. */
bool disk_numbered(dev_t number, mode_t type, struct disk_name *name);

/* All of a unit such as "wd0" or "dk2". */
struct disk_name disk_whole(const char *unit);

/* As disk_whole(), but a partition such as "wd0e" is only that. */
struct disk_name disk_named(const char *text);

/* Every unit that the kernel has. Returns an errno. */
int disk_list_units(disk_list *disks);

struct node_name {
    char text[32];
};

/* Of its block node: "wd0e". */
struct node_name disk_node_name(const struct disk_name *name);

/* Opens the raw node to read. -1, with errno set, on failure. */
int disk_open_raw(const struct disk_name *name);

#define NO_LABEL UINT64_MAX

struct disk_location {
    struct disk_name whole; /* the disk that it is cut from, or itself */
    uint64_t start, size;   /* in bytes */
    uint64_t label;         /* the offset in it of a disklabel that it may not write, or NO_LABEL */
};

/* For the node that is open at `fd`. False, with errno set, on failure. */
bool disk_locate(int fd, const struct disk_name *name, struct disk_location *location);

/* The same, for a node that it opens for the moment. */
bool disk_locate_named(const struct disk_name *name, struct disk_location *location);

#endif
