/* SMART in the course of a run. */
#ifndef RAWIO_CMD_ACCEPT_SMART_MONITOR_H
#define RAWIO_CMD_ACCEPT_SMART_MONITOR_H

#include "cmd/accept/disk/disk_run.h"
#include "cmd/accept/smart/self_test_log.h"

/* Takes what the command line gives. What it leaves out stays as an unfinished run had it. */
void smart_take_options(struct smart_record *record, const struct request *request);

/* Enters a reading in the state. Only of the run's `last` is a failure worth keeping. */
struct self_test_log disk_read_smart(struct disk_run *disk, bool last);

void disk_read_smart_if_due(struct disk_run *disk);

/* Waits while the disk is over --max-temperature, or until an interrupt. */
void disk_pause_if_hot(struct disk_run *disk);

/* Sleeps for longer the longer it has waited. False after an interrupt. */
bool smart_wait(uint64_t waiting_since, struct error *error);

/* Fills the line and returns true while the run waits for a self-test or for the disk to cool. */
bool smart_progress(const struct smart_record *record, const char *id, struct progress *line);

#endif
