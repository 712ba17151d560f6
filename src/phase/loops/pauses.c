#include "phase/loops/pauses.h"

#include "phase/running_job.h"
#include "process/process.h"

/* Only the jobs that are running count, so some job of a flow is always free to go on. */
static bool is_ahead_of_flow(const struct load_worker *worker)
{
    const struct running_job *own = worker->running;
    double ios = 0, weights = 0, own_ios = 0, own_weight = 0;
    for (const struct running_job *each = own->phase; each < own->phase + own->phase_count;
         each++) {
        double weight = (double)each->job->load.flow_weight * atomic_load(&each->shared->flowing);
        if (weight == 0 || each->job->load.flow != own->job->load.flow)
            continue;
        double count = (double)atomic_load(&each->shared->flowed);
        ios += count;
        weights += weight;
        own_ios = each == own ? count : own_ios;
        own_weight = each == own ? weight : own_weight;
    }
    return own_ios * weights > own_weight * ios;
}

static bool pause_for(struct load_worker *worker, uint64_t ns)
{
    if (ns == 0)
        process_yield();
    else
        load_worker_sleep_until(worker, min_u64(clock_now() + ns, worker->deadline));
    return load_worker_goes_on(worker);
}

static bool allow_one(struct load_worker *worker, bool drained)
{
    const struct load *load = &worker->job->load;
    if (load->think_ns && worker->since_thinking == load->think_every) {
        if (!drained || !pause_for(worker, load->think_ns))
            return false;
        worker->since_thinking = 0;
    }
    while (load->flow_weight && is_ahead_of_flow(worker))
        if (!drained || !pause_for(worker, load->flow_sleep_ns))
            return false;
    worker->since_thinking++;
    if (load->flow_weight)
        atomic_fetch_add(&worker->running->shared->flowed, 1);
    return true;
}

unsigned pauses_allow(struct load_worker *worker, unsigned wanted, unsigned in_flight)
{
    const struct load *load = &worker->job->load;
    unsigned allowed = 0;
    if (!job_pauses(worker->job))
        return wanted;
    if (worker->draining && in_flight > load->refill_depth)
        return 0;
    wanted = (unsigned)min_u64(wanted, worker->pattern.remaining);
    while (allowed < wanted && allow_one(worker, in_flight + allowed == 0))
        allowed++;
    worker->draining = load->refill_depth && in_flight + allowed == load->depth;
    return allowed;
}
