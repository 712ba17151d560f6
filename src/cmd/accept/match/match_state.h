/* Opens the disks, and decides whether each begins a run, goes on with one, or is refused. */
#ifndef RAWIO_CMD_ACCEPT_MATCH_MATCH_STATE_H
#define RAWIO_CMD_ACCEPT_MATCH_MATCH_STATE_H

#include "cmd/accept/disk/disk.h"
#include "cmd/accept/state/store.h"
#include "result/observer.h"

typedef LIST(struct disk_run) disk_list;

/*
 * Writes nothing, and binds each disk's state. A disk that is dead, or that is in an unfinished run
 * and cannot be reached, is no failure: it is left closed, with the cause in its shared error.
 * So is one that is refused, which is marked for the caller to list.
 */
bool match_states(const disk_list *disks, enum accept_mode mode, struct store *store,
                  const struct observer *observer, struct error *error);

/* In match_data.c: finds out from the disk itself what was written on it. */
bool match_data(struct disk_run *disk, const struct observer *observer, struct error *error);

#endif
