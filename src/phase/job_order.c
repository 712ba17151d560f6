#include "phase/job_order.h"

#define LOOK_EVERY_NS (10 * NS_PER_MS)

static bool has_ended(const struct running_job *job)
{
    return atomic_load(&job->shared->ended) == job->job->load.workers;
}

static void await_earlier_jobs(const struct load_worker *worker)
{
    const struct running_job *own = worker->running;
    for (const struct running_job *each = own->phase; each < own; each++)
        while (each->job->load.number == own->job->load.follows && !has_ended(each) &&
               !worker_stopping(worker->process))
            clock_sleep(LOOK_EVERY_NS);
}

/* The first worker to come sets the start, and leaves the others time to see it. */
static void agree_on_start(const struct load_worker *worker)
{
    const struct load *load = &worker->job->load;
    uint64_t unset = 0, soonest = elapsed_between(worker->process->start, clock_now()) +
                                  (load->workers > 1 ? 2 * LOOK_EVERY_NS : 1);
    atomic_compare_exchange_strong(&worker->running->shared->delay_ns, &unset,
                                   max_u64(soonest, load->delay_ns));
}

bool job_await_start(struct load_worker *worker)
{
    const struct load *load = &worker->job->load;
    struct job_shared *shared = worker->running->shared;
    if (load->follows) {
        await_earlier_jobs(worker);
        agree_on_start(worker);
    }
    worker->start = worker->process->start + running_delay_ns(worker->running);
    load_worker_sleep_until(worker, worker->start);
    if (load->follows || load->delay_ns || worker->running->called_off) {
        if (worker_stopping(worker->process))
            return false;
        worker_account_from_now(worker->process);
    }
    atomic_store(&shared->began, true);
    return true;
}

bool load_ends_with(const struct load *load, bool began, const struct load *ended)
{
    if (ended->end_scope == ENDS_GROUP)
        return load->group == ended->group;
    return ended->end_scope == ENDS_ALL || began || !(load->follows || load->delay_ns);
}

void job_stop_others(const struct running_job *own)
{
    const struct load *load = &own->job->load;
    bool failed = atomic_load(&own->shared->failed) || atomic_load(&own->shared->missed);
    if (!atomic_load(&own->shared->began) ||
        !(load->ends_phase || (load->failure_ends_phase && failed)))
        return;
    own->shared->ended_all = load->end_scope == ENDS_ALL;
    for (const struct running_job *each = own->phase; each < own->phase + own->phase_count; each++)
        if (load_ends_with(&each->job->load, atomic_load(&each->shared->began), load))
            atomic_store(&each->shared->stopped, true);
}

void job_fail_alone(const struct running_job *own, const struct error *error)
{
    if (atomic_exchange(&own->shared->failed, true))
        return;
    own->shared->failure = *error;
    atomic_store(&own->shared->stopped, true);
    job_stop_others(own);
}
