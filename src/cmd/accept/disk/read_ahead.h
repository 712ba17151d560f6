/* The account of what this command has read, and so may overwrite. passes.c does the reading. */
#ifndef RAWIO_CMD_ACCEPT_DISK_READ_AHEAD_H
#define RAWIO_CMD_ACCEPT_DISK_READ_AHEAD_H

#include "cmd/accept/disk/disk.h"
#include "target/contents.h"

bool read_ahead_is_needed(const struct disk_run *disk);

/* Whether the span may be written with no more reading. */
bool read_ahead_covers(const struct disk_run *disk, struct span span);

/* Adds the parts of the span that have not been read. */
void read_ahead_add_gaps(const struct disk_run *disk, struct span span, span_list *gaps);

/* A pass that is watched ends at foreign data; if it does not, what it read can be noted. */
void read_ahead_watch(struct disk_run *disk, struct pass *pass);
void read_ahead_note(struct disk_run *disk, struct span span);

/* Words the refusal of what was found, and returns false. */
bool read_ahead_refuse(struct disk_run *disk, struct contents found, struct error *error);

/* How much the rest of the run has to read in order before it writes. */
uint64_t read_ahead_bytes_due(const struct disk_run *disk);

#endif
