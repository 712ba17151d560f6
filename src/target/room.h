/* The free space that writing to files will take, counted over all that this process has open. */
#ifndef RAWIO_TARGET_ROOM_H
#define RAWIO_TARGET_ROOM_H

#include "target/target.h"

/* What the target's file system has free, less what the other open targets will take. */
bool room_free(const struct target *target, uint64_t *bytes, struct error *error);

/* Refuses a range that will not fit. Otherwise it counts against later targets, until released. */
bool room_claim(struct target *target, span_list parts, struct error *error);
void room_release(struct target *target);

#endif
