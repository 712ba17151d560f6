/* Where a load's workers run, and at what priority: their cgroup, NUMA nodes, nice and I/O class.
 */
#ifndef RAWIO_PROCESS_PLACEMENT_H
#define RAWIO_PROCESS_PLACEMENT_H

#include "load/load_spec.h"
#include "process/cgroups.h"
#include "process/cleanup.h"
#include "result/document.h"

struct made_cgroup {
    struct cgroup_path path;
    bool kept;
};

/* Starts zeroed. */
struct placements {
    LIST(struct made_cgroup) made;
    struct cleanup remover; /* if its pid is not 0 */
};

/*
 * Makes the cgroups that are missing, and has a child try all that each load asks, so that what
 * cannot be had is refused now. A dry run neither makes nor joins a cgroup. After a failure, there
 * is nothing to close.
 */
bool placements_open(struct placements *placements, const load_list *loads, bool dry_run,
                     struct error *error);

/* Removes the cgroups that it made, as happens after a SIGKILL too. Notes those that will not go.
 */
void placements_close(struct placements *placements, message_list *notes);

/* In a worker, before it is pinned and maps its buffers. */
bool placement_enter(const struct load *load, struct error *error);

#endif
