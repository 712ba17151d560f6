/* Reading Linux's sysfs and procfs. Nothing here opens a disk. */
#ifndef RAWIO_PLATFORM_LINUX_SYSFS_H
#define RAWIO_PLATFORM_LINUX_SYSFS_H

#include <sys/stat.h>
#include <sys/types.h>

#include "result/facts.h"

/* A directory in sysfs, returned by value. */
struct sysfs {
    char path[512];
};

struct sysfs sysfs_block(dev_t device);
struct sysfs sysfs_character(dev_t device);
struct sysfs sysfs_child(const struct sysfs *parent, const char *name);

/* The disk that a partition lies on; any other device is its own. */
struct sysfs sysfs_whole_disk(const struct sysfs *device);

/* An attribute without the space around it. False, with errno and no text, if it cannot be read. */
bool sysfs_text(const struct sysfs *directory, const char *name, char *text, size_t size);
#define SYSFS_TEXT(directory, name, array) sysfs_text(directory, name, array, sizeof(array))

bool sysfs_has(const struct sysfs *directory, const char *name);

/* A binary attribute's length, or -1 with errno. */
ssize_t sysfs_bytes(const struct sysfs *directory, const char *name, void *bytes, size_t size);

/* These give 0 if it cannot be read. */
uint64_t sysfs_number(const struct sysfs *directory, const char *name);
dev_t sysfs_device_number(const struct sysfs *directory);

dev_t device_number_from(const char *text); /* "8:16" */

/* In a table such as meminfo, what follows the key on the first line that starts with it. */
const char *table_value(const char *text, const char *key);

/* The last part of a link's text. */
bool sysfs_link_name(const struct sysfs *directory, const char *name, char *text, size_t size);

/* The node under /dev that the kernel names for the device. */
bool sysfs_node_path(const struct sysfs *device, char *path, size_t size);

struct entry_name {
    char text[256];
};

typedef LIST(struct entry_name) entry_list;

/* Adds a directory's entries, but for those that start with a dot. Returns an errno. */
int directory_entries(const char *path, entry_list *entries);

/* The same, so that sdz comes before sdaa, and loop9 before loop10. */
int sorted_entries(const char *path, entry_list *entries);

/* As stat(), but from the kernel's cache, so that somebody's dead file server cannot hang it. */
int stat_cached(const char *path, struct stat *node);

bool file_system_is_memory(const char *type);

/* Whether two whole disks are paths to one, by their world-wide name. */
bool sysfs_same_disk(const struct sysfs *one, const struct sysfs *other);

/* Looks for another disk that bears facts->serial. */
void sysfs_find_shared_serial(const struct sysfs *device, struct target_facts *facts);

/* Model, serial, cache and the like; of a partition, those of its disk. */
void sysfs_describe_hardware(const struct sysfs *device, struct target_facts *facts);

/* The same, with geometry and a stable path. */
void sysfs_describe_device(const struct sysfs *device, struct target_facts *facts);

#endif
