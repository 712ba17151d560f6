/* fio's "Disk stats": the disk under each file, and after a volume its members. */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_DISKS_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_DISKS_H

#include "result/result.h"

/* Reads, then writes. Ticks are milliseconds. */
struct fio_disk_figures {
    uint64_t ios[2], merges[2], ticks[2], in_queue;
    double util_pct;
};

struct fio_disk {
    struct disk_counters counters;
    uint64_t turn;        /* the last that was counted */
    LIST(size_t) members; /* their places among the disks */
};

/* A LIST(). Starts zeroed. */
typedef struct {
    struct fio_disk *items;
    size_t count;
    uint64_t turn;  /* one for each phase, or job that ran alone */
    uint32_t phase; /* of this turn */
} fio_disk_list;

void fio_disks_add(fio_disk_list *disks, const struct result *result);
void fio_disks_free(fio_disk_list *disks);

struct fio_disk_figures fio_disk_own(const struct fio_disk *disk);

/* The mean of its members' counts, and the highest of their utilisations. It must have some. */
struct fio_disk_figures fio_disk_aggregate(const fio_disk_list *disks, const struct fio_disk *disk);

#endif
