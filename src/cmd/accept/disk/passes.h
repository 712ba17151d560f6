/* The passes that steps are made of. Without consent, a pass reads before it writes. */
#ifndef RAWIO_CMD_ACCEPT_DISK_PASSES_H
#define RAWIO_CMD_ACCEPT_DISK_PASSES_H

#include "cmd/accept/disk/disk.h"

/* A pass over the whole layout that lists its faults in the state. */
struct pass disk_pass(struct disk_run *disk, enum pass_kind kind, struct layout layout,
                      struct data_stamp stamp);

/* Runs it, and charges it to the step. One that writes reads ahead first, where that is needed. */
bool disk_run_pass(struct disk_run *disk, const struct pass *pass, struct error *error);

/*
 * Takes a pass from the state's position up to `end`, in intervals with a checkpoint after each.
 * One with `regions` counts towards the disk's speed.
 */
bool disk_go_through(struct disk_run *disk, struct pass pass, uint64_t end, struct error *error);

/* disk_pass() and disk_run_pass() together. */
bool disk_cover(struct disk_run *disk, enum pass_kind kind, struct layout layout,
                struct data_stamp stamp, struct error *error);

/*
 * Writes what is not yet flushed of a step's part, so that a resume checks what was flushed before
 * the break and does not write over the evidence. Parts count from 0.
 */
bool disk_write_part(struct disk_run *disk, uint32_t part, struct pass *pass, struct error *error);

/* These read what is to be written, and fail with a refusal at what must not be overwritten. */
bool read_ahead(struct disk_run *disk, const struct pass *write, struct error *error);
bool read_ahead_span(struct disk_run *disk, struct span span, struct error *error);

/* From the state's position. Lowers *end, a position too, to that of the stretch. */
bool read_ahead_stretch(struct disk_run *disk, uint64_t *end, struct error *error);

/* The slots of random writes, for so long. Lowers *count to those that may be written. */
bool read_ahead_slots(struct disk_run *disk, uint64_t time_ns, uint64_t *count,
                      struct error *error);

/* Reads the state's late reads again, and narrows those that are slow again. */
bool weak_sectors_find(struct disk_run *disk, struct error *error);

#endif
