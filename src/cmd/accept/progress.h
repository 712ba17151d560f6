/* What the user sees of a run before its report: the plan, the progress line and the log. */
#ifndef RAWIO_CMD_ACCEPT_PROGRESS_H
#define RAWIO_CMD_ACCEPT_PROGRESS_H

#include "cmd/accept/disk/disk.h"

void accept_plan(const struct disk_run *disk, message_list *plan);

/* How long the rest of its run would take at that speed. From the disk's view. */
double accept_seconds_due(const struct disk_run *disk, double bytes_per_s);

/* Starts zeroed. */
struct rate_meter {
    uint64_t at_ns, moved;
    size_t steps; /* how many had begun at the last call */
    uint64_t step_began_ns;
    double bytes_per_s;
    double streaming; /* the last speed of a sequential step */
};

/* From the disk's view, and from what its run was asked to do. */
struct progress accept_progress(const struct disk_run *disk, struct rate_meter *meter,
                                uint64_t elapsed_ns);

/* What has been logged of a disk: a line for each step and each fault. */
struct disk_log {
    size_t steps, fault_count;
    struct span faults[MOST_FAULTS_SHOWN];
    bool ended;
};

/* Before the run. What was done before a break is not logged again. */
void accept_log_begin(const struct disk_run *disk, struct disk_log *log);

/* From the disk's view. Call it once more after the run. */
void accept_log(const struct disk_run *disk, struct disk_log *log, const struct observer *observer);

#endif
