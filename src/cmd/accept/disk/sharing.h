/* What a disk's supervisor hands to the main process through shared memory. */
#ifndef RAWIO_CMD_ACCEPT_DISK_SHARING_H
#define RAWIO_CMD_ACCEPT_DISK_SHARING_H

#include "cmd/accept/disk/disk.h"

/* The supervisor shows its state, and the main process takes the latest view that is whole. */
void disk_show(struct disk_run *disk, bool reading_ahead);
void disk_look(struct disk_run *disk);

/* The speed tests' results: given as the supervisor ends, and taken once it has. */
void disk_share_results(const struct disk_run *disk);
bool disk_take_results(struct disk_run *disk, struct error *error);

#endif
