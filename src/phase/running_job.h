/* A job while its phase runs: run.c starts it, watch.c follows it and collect.c sums it up. */
#ifndef RAWIO_PHASE_RUNNING_JOB_H
#define RAWIO_PHASE_RUNNING_JOB_H

#include <errno.h>

#include "phase/io_log.h"
#include "phase/run.h"
#include "phase/worker_stats.h"
#include "platform/limits_in_force.h"
#include "process/worker_pool.h"

struct running_job {
    const struct job *job;
    const struct target *target;
    struct job_shared *shared;
    bool called_off;
    struct io_log *logs;                     /* one for each worker, or NULL */
    struct share_latencies *share_latencies; /* or NULL */
    const struct running_job *phase;         /* all its jobs, this one too */
    size_t phase_count;
    struct verified_job *verified; /* or NULL */
    uint64_t run;                  /* stamped on the data */
    struct result *result;
    const struct running_job *first_on_disk; /* of the phase, whose readings this one shares */
    bool counted;                            /* the disk's counters could be read */
    struct disk_counters disk; /* as they were at the start; after the run, how far they moved */
    counter_list layers;       /* the same for each layer of the stack */
    struct host_limits limits; /* as they were at the start */
    struct host_limits limits_after;
};

/* From the phase's start to the job's. */
static inline uint64_t running_delay_ns(const struct running_job *running)
{
    const struct load *load = &running->job->load;
    return load->follows ? atomic_load(&running->shared->delay_ns) : load->delay_ns;
}

/* The errno with which it failed alone, or 0. Only once its workers have finished. */
static inline int running_failure(const struct running_job *running)
{
    if (!atomic_load(&running->shared->failed))
        return 0;
    return running->shared->failure.code ? running->shared->failure.code : EIO;
}

/* All that one of its workers does. */
bool work_on_job(struct worker *process, const struct running_job *running, struct error *error);

/* The parent's view of the jobs, from their statistics in shared memory. */
struct watch *watch_open(const struct running_job *jobs, size_t count,
                         const struct run_context *context);

/* Shows progress, charts latency, and reports the intervals that are over. */
void watch_tick(struct watch *watch, uint64_t elapsed_ns);

/* Reports what is left, and gives each result its latency over time. Call it after collecting. */
void watch_close(struct watch *watch, uint64_t elapsed_ns);

/* Fills in the results' figures and warnings. Each job had one group of workers. */
void collect_phase(struct running_job *jobs, const struct worker_group *groups, size_t count,
                   const struct pool_outcome *outcome);

#endif
