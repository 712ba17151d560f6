/*
 * Forks workers, starts them together, watches their I/O and reaps them. The parent never waits
 * without a deadline, so whatever might hang on a disk runs here, even if it takes one worker.
 *
 * A worker has no standard input or output, ignores the stopping signals, dies with its parent, and
 * leaves by _exit(). It hands things back through process_map_shared(). It may run a worker pool of
 * its own.
 */
#ifndef RAWIO_PROCESS_WORKER_POOL_H
#define RAWIO_PROCESS_WORKER_POOL_H

#include <stdatomic.h>

#include "load/io.h"
#include "process/process.h"

/* A worker's view of the worker pool. */
struct worker {
    unsigned group;
    unsigned index; /* within its group */
    /* In shared memory. One whose `started` grows too old ends the run as hung. */
    struct io *io_slots;
    uint64_t start; /* clock_now() at the common start, once worker_start() has returned */
    struct pool_shared *pool;
    struct worker_state *state;
    bool tied_to_parent;
    /* Optional. It stops this worker, with no error, and it is not given up for being slow. */
    const atomic_bool *winding_up;
};

/* Workers with one target, one depth and one patience. */
struct worker_group {
    const char *name; /* the path, for messages */
    bool *hung;       /* optional; set if a worker is left in a call on the target */
    unsigned workers;
    unsigned io_slots;       /* for each worker */
    uint64_t stall_ns;       /* 0: no limit */
    uint64_t flush_stall_ns; /* 0: as stall_ns */

    /* These are filled in by the run. */
    uint64_t elapsed_ns; /* to the last worker's finish, or to when it was given up */
    struct cpu_time cpu; /* of all its workers, from the start to their finish */
    uint64_t busiest_ns; /* the most CPU time that one worker took */
};

struct pool_task {
    struct worker_group *groups;
    unsigned group_count;
    uint64_t watch_every_ns;   /* optional; `watch` also runs at each multiple of this */
    uint64_t start_at_unix_us; /* 0: as soon as all are ready */
    uint64_t grace_ns;         /* how long stopped workers may take; 0 gives 1 s */
    bool independent;          /* one worker's failure or death does not stop the others */
    void *context;
    /* Sets up, calls worker_start(), works until done or worker_stopping(). Runs in each worker. */
    bool (*body)(struct worker *worker, void *context, struct error *error);
    /* Optional. Runs in the parent when all waiting is over, just before the start. */
    void (*before_start)(void *context);
    /* Optional. Runs in the parent ten times a second after the start; false stops the run. */
    bool (*watch)(uint64_t elapsed_ns, void *context, struct error *error);
};

struct pool_outcome {
    bool started;   /* if not, no body got past worker_start() */
    uint64_t start; /* clock_now() */
    uint64_t started_unix_us;
    uint64_t suspended_ns; /* for which the parent was stopped, in spells over 1 s */
};

/*
 * False with the first error: a body's own, or ERROR_FAILED for a hung or dead worker or an
 * interrupt. The outcome is filled either way.
 */
bool worker_pool_run(const struct pool_task *task, struct pool_outcome *outcome,
                     struct error *error);

/* Waits for the common start. False if the run was called off: the body should return true. */
bool worker_start(struct worker *worker);

/* Whether to wind up now. Costs a system call where a worker cannot be tied to its parent. */
bool worker_stopping(const struct worker *worker);

/* Leaves out the CPU time so far, which went on waiting. */
void worker_account_from_now(struct worker *worker);

/* Records the CPU time so far, so that it counts even if the worker hangs or is killed. */
void worker_account(struct worker *worker);

/* Stops this worker's clocks before it tidies up. Returning from the body does it otherwise. */
void worker_finish(struct worker *worker);

/* Around a plain system call, so that the parent can name it if it hangs. They use I/O slot 0. */
void worker_begin_call(struct worker *worker, enum io_op op, uint64_t offset);
void worker_end_call(struct worker *worker);

#endif
