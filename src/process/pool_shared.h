/* What a worker pool's parent (worker_pool.c) and its workers (worker.c) share. */
#ifndef RAWIO_PROCESS_POOL_SHARED_H
#define RAWIO_PROCESS_POOL_SHARED_H

#include <sys/types.h>

#include "process/worker_pool.h"

/* Only its worker writes it. */
struct worker_state {
    _Alignas(CACHE_LINE) struct cpu_time cpu_at_start;
    struct cpu_time cpu;
    uint64_t finish; /* 0 while it works */
    bool ready;
    atomic_bool returned;
};

/* In shared memory. Each worker's I/O slots follow the states. */
struct pool_shared {
    atomic_bool stopping;
    atomic_uint ready;
    atomic_uint returned;
    atomic_bool error_taken;
    atomic_bool error_written;
    uint64_t start; /* 0 if the run was called off */
    pid_t parent;
    unsigned workers;
    bool independent;
    int start_pipe[2]; /* the parent closes it to start everyone at once */
    int wake_pipe[2];  /* workers write to it to wake the parent */
    struct error error;
    struct worker_state states[];
};

/* The first error wins. */
void pool_fail(struct pool_shared *pool, const struct error *error);

/* The whole life of a forked worker. */
_Noreturn void worker_main(struct worker *worker, const struct pool_task *task);

#endif
