/* Moves bytes. An engine knows nothing of patterns or statistics. */
#ifndef RAWIO_ENGINE_ENGINE_H
#define RAWIO_ENGINE_ENGINE_H

#include <stddef.h>

#include "base/units.h"
#include "load/io.h"
#include "load/job.h"
#include "result/facts.h"

#define ENGINE_WAIT_FOREVER UINT64_MAX

struct engine_setup {
    const int *fds; /* struct io's `file` is an index into these */
    unsigned file_count;
    int *own_fds; /* the same, if they were opened for this engine alone; else NULL */
    const struct target_facts *facts; /* for trims, which only the sync and NVMe engines take */
    bool fds_change; /* from one exchange to the next, so the engine may keep no copy */
    bool writable;
    bool poll;
    bool priorities;     /* each read and write has its own; for uring, and for aio on Linux */
    bool flush_metadata; /* a flush is fsync(), not fdatasync() */
    bool is_null;        /* /dev/zero or /dev/null */
    bool no_flush;       /* a flush would hang, so none is sent */
    bool maps_buffers;   /* as the target's facts say */
    unsigned workers;    /* that each have such an engine */
    uint32_t record_max;
    uint32_t logical_block;
    unsigned depth;
    unsigned submit_batch; /* the most I/Os in one call; 0 for no limit */
    struct io *io_slots;   /* `depth` of them; every I/O submitted is one of these */
    char *buffers;         /* struct io's `buffer` is an offset into this */
    size_t buffers_size;
    bool force_unit_access; /* these three are for the NVMe engine */
    uint32_t nvme_namespace;
    uint32_t max_transfer;
};

static ALWAYS_INLINE int engine_fd(const struct engine_setup *setup, const struct io *io)
{
    return setup->fds[io->file];
}

/* The first member of each engine's own struct. */
struct engine {
    /*
     * Submits `count` I/Os and stores in `done` those that have finished, each with its result.
     * Waits up to `wait_ns` for the first. Returns how many, or -errno if the engine itself broke.
     * `done` has room for the depth, and may be the same array as `batch`.
     */
    int (*exchange)(struct engine *engine, struct io *const *batch, unsigned count,
                    uint64_t wait_ns, struct io **done);
    /* May be NULL. As exchange() with no wait, but it makes no call to look for what has finished.
     */
    int (*submit)(struct engine *engine, struct io *const *batch, unsigned count, struct io **done);
    void (*close)(struct engine *engine);
    struct engine_setup setup;
    char shortfall[160]; /* a fast path that it had to do without, and why; or empty */
};

/* Call it after forking. NULL and ERROR_REFUSED, with the cause, if this system will not have it.
 */
struct engine *engine_open(enum engine_kind kind, const struct engine_setup *setup,
                           struct error *error);

/* Whether this build has the engine at all. */
bool engine_exists(enum engine_kind kind);

/* Each engine's own opener, for engine_open(). */
struct engine *sync_open(const struct engine_setup *setup, struct error *error);
struct engine *null_open(const struct engine_setup *setup);
struct engine *uring_open(const struct engine_setup *setup, struct error *error);
struct engine *aio_open(const struct engine_setup *setup, struct error *error);
struct engine *nvme_open(const struct engine_setup *setup, struct error *error);

#endif
