/* Between passes: the state is saved, SMART is read, and a hot disk is left to cool. */
#ifndef RAWIO_CMD_ACCEPT_DISK_CHECKPOINT_H
#define RAWIO_CMD_ACCEPT_DISK_CHECKPOINT_H

#include "cmd/accept/disk/disk.h"
#include "cmd/accept/smart/reading.h"

/* Saves the state, if the run keeps state. */
bool disk_save_state(struct disk_run *disk, struct error *error);

/* The same in mid-run, where a failure is worth only a warning. Now and then it reads SMART. */
void disk_checkpoint(struct disk_run *disk);

/* Enters a reading in the state. Only of the run's `last` is a failure worth keeping. */
struct self_test_log disk_read_smart(struct disk_run *disk, bool last);

/* Waits while the disk is over --max-temperature, or until an interrupt. */
void disk_pause_if_hot(struct disk_run *disk);

/* Sleeps for longer the longer it has waited. False after an interrupt. */
bool smart_wait(uint64_t waiting_since, struct error *error);

#endif
