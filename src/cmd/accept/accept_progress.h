/* What a disk's run is going to do, and how long it still has to go. */
#ifndef RAWIO_CMD_ACCEPT_ACCEPT_PROGRESS_H
#define RAWIO_CMD_ACCEPT_ACCEPT_PROGRESS_H

#include "cmd/accept/disk/disk_run.h"
#include "result/document.h"
#include "result/observer.h"

void accept_plan(const struct disk_run *disk, message_list *plan);

/* Starts zeroed. */
struct rate_meter {
    uint64_t at_ns, moved;
    size_t phase; /* how many had begun at the last call */
    uint64_t phase_began_ns;
    double bytes_per_s;
    double streaming; /* the last speed of a sequential step */
};

/* From the disk's view, and from what its run was asked to do. */
struct progress accept_progress(const struct disk_run *disk, struct rate_meter *meter,
                                uint64_t elapsed_ns);

#endif
