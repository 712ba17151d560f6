/* The mounted file system under an open directory. */
#ifndef RAWIO_PLATFORM_VOLUME_H
#define RAWIO_PLATFORM_VOLUME_H

#include <stdbool.h>
#include <stdint.h>

#include "result/facts.h"

/* UINT64_MAX where there is no limit, or it is not told. */
struct volume_room {
    uint64_t bytes; /* without the reserve that only root may use */
    uint64_t inodes;
    uint64_t largest_file;   /* by this process's limit or the file system's */
    const char *larger_file; /* for one who needs more: what goes before "lower -s" */
    uint64_t block;
    bool read_only;
};

/* Each fails with errno set. */
bool volume_room(int fd, struct volume_room *room);

/* Writes out all that is dirty: on this file system alone, where the system can. */
bool volume_flush(int fd);

/* The kernel's counts for the disk under any open file or directory, if it keeps them. */
bool descriptor_counters(int fd, struct disk_counters *counters);

#endif
