/* What a stop, or a sector that cannot be read after one, means for the disk. */
#ifndef RAWIO_CMD_ACCEPT_DISK_INCIDENTS_H
#define RAWIO_CMD_ACCEPT_DISK_INCIDENTS_H

#include "cmd/accept/disk/disk.h"

/* Enters in the state what the shared error means for the disk, and words it. */
void disk_record_stop(struct disk_run *disk);

/* Keeps word of a failed read, if there was one, that is not held against the disk. */
void disk_note_early_error(struct disk_run *disk, const struct io *failure);

/* Whether a break in the state's step may have left the span unreadable until it is written. */
bool disk_may_be_torn(const struct accept_state *state, struct span span);

/* Enters in the state what a survey of its disk could not read. */
void disk_record_unreadable(struct disk_run *disk, const struct survey *survey);

#endif
