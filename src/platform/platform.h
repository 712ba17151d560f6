/*
 * What each operating system supplies to the target and its guard. Whatever is asked of a device is
 * asked in a short-lived child (target/device_calls.h), so only results and descriptors outlast it.
 */
#ifndef RAWIO_PLATFORM_PLATFORM_H
#define RAWIO_PLATFORM_PLATFORM_H

#include <sys/stat.h>

#include "data/data.h"
#include "platform/node.h"
#include "platform/usage.h"
#include "platform/volume.h"
#include "result/facts.h"

#ifdef __linux__
#define RAW_NODES_START_WITH_R false
#else
#define RAW_NODES_START_WITH_R true
#endif

/* Judges a device node without opening it. TARGET_UNKNOWN, and what it is instead, if no disk. */
enum target_kind platform_device_kind(const struct stat *node, char *instead, size_t size);

/* Geometry and identity of the device open at *fd, which it may replace with a better node. */
bool platform_describe_device(int *fd, const struct stat *node, struct target_facts *facts,
                              uint32_t *nvme_namespace, struct error *error);

/* The machine's disks, as far as they can be described without opening any. */
bool platform_list_disks(target_list *disks, struct error *error);

/* The file system and disk under a file or directory. */
void platform_describe_file_system(int fd, struct target_facts *facts);

/*
 * Adds to those facts the block size for direct I/O on this file. False if direct I/O would be
 * accepted there and then go through the cache.
 */
bool platform_describe_file(int fd, struct target_facts *facts);

/* Whether two files, directories or devices lie on one disk, as far as the system tells. */
bool platform_same_disk(int fd, int other_fd);

/* A new file in the directory that never had a name, or -1 where the system cannot make one. */
int platform_nameless_file(int directory_fd);

/* Sets room aside without writing. Returns an errno: EOPNOTSUPP where the system cannot. */
int platform_reserve(int fd, uint64_t offset, uint64_t length);

/*
 * Discards a range of a file or device that is open for writing. Returns a result as struct io
 * holds one: 0, or -EOPNOTSUPP where it cannot be done at all.
 */
int32_t platform_trim(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                      uint64_t offset, uint64_t length);

/*
 * A descriptor that keeps the kernel and other programs off the device open at `fd`, for as long as
 * it is open. -1 where the system has no such thing, and where `usage` says why there is none.
 */
int platform_claim(int fd, const struct target_facts *facts, struct usage *usage);

/* The model, and how many this process may use where that is fewer than all. */
void platform_describe_processors(struct host_facts *host);

/* For a device or regular file. `fd` is open on it read-only, or is -1. */
void platform_find_user(const struct stat *node, int fd, enum usage_scope scope,
                        struct usage *usage);

#endif
