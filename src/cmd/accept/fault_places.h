/* What a disk's faults hit: its partitions and, on mounted file systems, the files. */
#ifndef RAWIO_CMD_ACCEPT_FAULT_PLACES_H
#define RAWIO_CMD_ACCEPT_FAULT_PLACES_H

#include "cmd/accept/acceptance.h"
#include "target/target.h"

/*
 * Fills `volumes`, `hit`, and the faults' partitions and files, after a run that kept the data. It
 * only reads, for no longer than the target's stall. `target` is NULL if it is closed or hung.
 */
void fault_places_find(struct acceptance *acceptance, struct target *target);

#endif
