/* A line for each phase and each fault, for a run that nobody watches. */
#ifndef RAWIO_CMD_ACCEPT_ACCEPT_LOG_H
#define RAWIO_CMD_ACCEPT_ACCEPT_LOG_H

#include "cmd/accept/disk/disk_run.h"

/* What has been logged of a disk. */
struct disk_log {
    size_t phases, fault_count;
    struct span faults[MOST_FAULTS_SHOWN];
    bool ended;
};

/* Before the run. What was done before a break is not logged again. */
void accept_log_begin(const struct disk_run *disk, struct disk_log *log);

/* From the disk's view. Call it once more after the run. */
void accept_log(const struct disk_run *disk, struct disk_log *log, const struct observer *observer);

#endif
