#include "phase/run.h"

#include <stdlib.h>

#include "base/random.h"
#include "phase/loops/io_priorities.h"
#include "phase/running_job.h"
#include "platform/host.h"
#include "platform/stack.h"

struct run {
    struct running_job *jobs;
    struct worker_group *groups;
    size_t count;
    struct watch *watch;
    char *shared; /* one mapping for all jobs, since each fork copies the list of mappings */
    size_t shared_bytes, shared_taken;
};

static bool body(struct worker *worker, void *context, struct error *error)
{
    return work_on_job(worker, &((struct run *)context)->jobs[worker->group], error);
}

/* Whether the kernel would give both the same counters and limits. */
static bool have_same_readings(const struct running_job *one, const struct running_job *other)
{
    const struct target *a = one->target, *b = other->target;
    bool files = S_ISREG(a->node.st_mode) && S_ISREG(b->node.st_mode);
    return one->job->files_apart == other->job->files_apart &&
           text_equal(one->job->load.cgroup, other->job->load.cgroup) &&
           (a == b ||
            (files && a->node.st_dev == b->node.st_dev && a->facts.stack == b->facts.stack));
}

static void read_counters(void *context)
{
    struct run *run = context;
    for (struct running_job *job = run->jobs; job < run->jobs + run->count; job++) {
        const struct running_job *first = run->jobs;
        while (!have_same_readings(first, job))
            first++;
        job->first_on_disk = first;
        if (first != job) {
            job->limits = first->limits;
            continue;
        }
        limits_in_force(job->target->fd, job->job->load.cgroup, &job->limits);
        job->counted = !job->job->files_apart && target_counters(job->target, &job->disk);
        job->layers = platform_stack_counters(job->target->facts.stack);
    }
}

static bool tick(uint64_t elapsed_ns, void *context, struct error *error)
{
    (void)error;
    watch_tick(((struct run *)context)->watch, elapsed_ns);
    return true;
}

static void describe(const struct phase_job *planned, const struct run_context *context,
                     const struct host_facts *host, struct result *result)
{
    const struct job *job = &planned->job;
    result_init(result, job->load.test, planned->id);
    TEXT_COPY(result->load, planned->spec ? planned->spec->name : "");
    TEXT_COPY(result->engine, engine_names[job->load.engine]);
    result->workers = job->load.workers;
    result->depth = job->load.depth;
    result->job = *job;
    result->target = planned->target->facts;
    if (context->rank)
        result->rank = *context->rank;
    result->host = *host;
}

static size_t shared_size(const struct job *job)
{
    return sizeof(struct job_shared) + job->load.workers * sizeof(struct worker_stats);
}

static size_t logs_size(const struct job *job)
{
    return (size_t)min_u64(SIZE_MAX, (uint64_t)job->load.workers * sizeof(struct io_log));
}

static bool add_job(struct run *run, struct phase_job *planned, struct result *result,
                    struct error *error)
{
    const struct job *job = &planned->job;
    struct target *target = planned->target;
    if (job_writes(job) && !target->writable)
        return FAIL(error, ERROR_REFUSED, "%s was not opened for writing", target->facts.path);
    struct job_shared *shared = (void *)(run->shared + run->shared_taken);
    run->shared_taken += shared_size(job);
    run->jobs[run->count] = (struct running_job){
        .job = job, .target = target, .shared = shared, .run = random_fresh(), .result = result};
    run->jobs[run->count].verified = planned->verified;
    run->jobs[run->count].called_off = planned->called_off;
    if (planned->called_off)
        atomic_store(&shared->stopped, true);
    run->groups[run->count++] = (struct worker_group){.name = target->facts.path,
                                                      .hung = &target->hung,
                                                      .workers = job->load.workers,
                                                      .io_slots = job->load.depth,
                                                      .stall_ns = job->stall_ns,
                                                      .flush_stall_ns = job->flush_stall_ns};
    if (job->load.priority_shares[0] && !(run->jobs[run->count - 1].share_latencies =
                                              process_map_shared(io_priorities_size(job), error)))
        return false;
    return !job->load.logs_each_io ||
           (run->jobs[run->count - 1].logs = process_map_shared(logs_size(job), error)) != NULL;
}

static bool run_jobs(struct run *run, const struct run_context *context, struct error *error)
{
    struct pool_task task = {
        .groups = run->groups,
        .group_count = (unsigned)run->count,
        .watch_every_ns = context->observer ? context->observer->interval_ns : 0,
        .start_at_unix_us = context->start_at_unix_us,
        .context = run,
        .body = body,
        .before_start = read_counters,
        .watch = tick,
    };
    struct pool_outcome outcome;
    for (size_t i = 0; i < run->count; i++) {
        run->jobs[i].phase = run->jobs;
        run->jobs[i].phase_count = run->count;
    }
    run->watch = watch_open(run->jobs, run->count, context);
    bool ok = worker_pool_run(&task, &outcome, error);
    uint64_t elapsed_ns = 0;
    for (size_t i = 0; i < run->count; i++) {
        const struct job_shared *shared = run->jobs[i].shared;
        bool failed = atomic_load(&shared->failed);
        if (failed)
            *LIST_ADD(*context->failures) = shared->failure;
        run->jobs[i].result->complete = ok && !failed;
        elapsed_ns = max_u64(elapsed_ns, run->groups[i].elapsed_ns);
    }
    if (outcome.started)
        collect_phase(run->jobs, run->groups, run->count, &outcome);
    watch_close(run->watch, elapsed_ns);
    return ok;
}

bool run_phase(const struct phase *phase, const struct run_context *context, struct result *results,
               struct error *error)
{
    struct run run = {.jobs = memory_zeroed(phase->count, sizeof *run.jobs),
                      .groups = memory_zeroed(phase->count, sizeof *run.groups)};
    struct host_facts host;
    host_describe(&host);
    FOR_EACH (const struct phase_job, planned, *phase)
        run.shared_bytes += shared_size(&planned->job);
    bool ok = (run.shared = process_map_shared(run.shared_bytes, error)) != NULL;
    for (size_t i = 0; i < phase->count; i++) {
        describe(&phase->items[i], context, &host, &results[i]);
        ok = ok && add_job(&run, &phase->items[i], &results[i], error);
    }
    ok = ok && run_jobs(&run, context, error);
    for (size_t i = 0; i < run.count; i++) {
        if (run.jobs[i].logs)
            process_unmap(run.jobs[i].logs, logs_size(run.jobs[i].job));
        process_unmap(run.jobs[i].share_latencies, io_priorities_size(run.jobs[i].job));
        free(run.jobs[i].layers.items);
    }
    process_unmap(run.shared, run.shared_bytes);
    free(run.jobs);
    free(run.groups);
    return ok;
}
