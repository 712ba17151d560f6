#include "compat/fio/fio_schedule.h"

#include "analysis/floor.h"
#include "base/string_map.h"

#define NAMED_TWICE SIZE_MAX

static bool is_given(const uint64_t values[FIO_DIRECTIONS])
{
    return values[IO_READ] || values[IO_WRITE] || values[IO_TRIM];
}

static bool set_floor(const struct fio_job *job, struct load *load, struct error *error)
{
    bool in_bytes = is_given(job->rate_min);
    const uint64_t *floors = in_bytes ? job->rate_min : job->rate_iops_min;
    const uint64_t *caps = in_bytes ? job->rate : job->rate_iops;
    if (in_bytes && is_given(job->rate_iops_min))
        return FAIL(error, ERROR_USAGE, "give either rate_min or rate_iops_min");
    FOR_EACH_MIX_OP (op)
        if (caps[op] && caps[op] < floors[op])
            return FAIL(error, ERROR_USAGE, "it is above %s", in_bytes ? "rate" : "rate_iops");
    if (!is_given(floors) || job->verify_only)
        return true;
    FOR_EACH_MIX_OP (op)
        load->floors[op] = fio_job_does(job, op) ? floors[op] : 0;
    load->floor_in_bytes = in_bytes;
    load->floor_cycle_ns = job->rate_cycle * NS_PER_MS;
    return true;
}

static uint32_t number_of(const struct fio_job_set *set, const struct fio_job *job)
{
    return (uint32_t)(job - set->jobs.items) + 1;
}

/* `names` has the numbers of the jobs before this one. */
static bool set_wait(const struct fio_job *job, struct string_map *names, struct load *load,
                     struct error *error)
{
    if (text_equal(job->wait_for, job->name))
        return FAIL(error, ERROR_USAGE, "a job cannot wait for itself");
    size_t number = *string_map_at(names, "%s", job->wait_for);
    if (number == 0 || number == NAMED_TWICE)
        return FAIL(error, ERROR_USAGE, "%s before this one has that name",
                    number ? "more than one job" : "no job");
    load->follows = (uint32_t)number;
    return true;
}

/* Whether the rest of the phase, from this job on, waits for the job just before it. */
static bool all_wait_for(uint32_t number, const struct fio_clone *from, const struct fio_clone *end)
{
    for (; from < end && from->spec.joined; from++)
        if (from->spec.load.follows < number)
            return false;
    return true;
}

/*
 * A chain of jobs that wait for each other is a row of phases, each with its own warm-up. A job
 * does not wait for one of an earlier phase, which is over.
 */
static void part_phases(const struct fio_job_set *set, fio_clones *clones)
{
    const struct fio_clone *first = clones->items;
    FOR_EACH (struct fio_clone, clone, *clones) {
        const struct fio_clone *end = clones->items + clones->count;
        const struct load *lead = &first->spec.load;
        uint32_t number = number_of(set, first->job);
        bool ends_others = lead->ends_phase || (lead->failure_ends_phase && load_has_floor(lead));
        if (clone->job == first->job + 1 && clone->number == 0 && !ends_others &&
            all_wait_for(number, clone, end))
            clone->spec.joined = false;
        first = clone->spec.joined ? first : clone;
        if (clone->spec.load.follows < number_of(set, first->job))
            clone->spec.load.follows = 0;
    }
}

/* As in fio, exitall holds for every job, whichever has it. */
static void set_ends(const struct fio_job_set *set, fio_clones *clones)
{
    bool exitall = false, ends = false, waits = false;
    FOR_EACH (const struct fio_clone, clone, *clones) {
        exitall |= clone->job->exitall;
        ends |= clone->job->exitall || clone->job->exitall_on_error;
        waits |= clone->job->wait_for != NULL;
    }
    FOR_EACH (struct fio_clone, clone, *clones) {
        struct load *load = &clone->spec.load;
        load->ends_phase = exitall;
        load->failure_ends_phase = clone->job->exitall_on_error;
        load->end_scope = ends ? clone->job->exit_what.value : ENDS_GROUP;
        load->group = ends ? clone->job->group : 0;
        load->number = waits ? number_of(set, clone->job) : 0;
    }
}

static bool set_each(const struct fio_job_set *set, struct fio_clone *clone,
                     struct string_map *names, struct error *error)
{
    const struct fio_job *job = clone->job;
    if (!set_floor(job, &clone->spec.load, error))
        return fio_job_blame(set, job, is_given(job->rate_min) ? "rate_min" : "rate_iops_min",
                             error);
    if (job->wait_for && !set_wait(job, names, &clone->spec.load, error))
        return fio_job_blame(set, job, "wait_for", error);
    size_t *number = string_map_at(names, "%s", job->name);
    if (clone->number == 0)
        *number = *number ? NAMED_TWICE : number_of(set, job);
    return true;
}

bool fio_schedule(const struct fio_job_set *set, fio_clones *clones, struct error *error)
{
    struct string_map names = {0};
    bool ok = true;
    FOR_EACH (struct fio_clone, clone, *clones)
        ok = ok && set_each(set, clone, &names, error);
    string_map_free(&names);
    if (!ok)
        return false;
    set_ends(set, clones);
    part_phases(set, clones);
    FOR_EACH (const struct fio_clone, clone, *clones) {
        const struct load *load = &clone->spec.load;
        if (load->follows && (load->warmup_ns || load->flow_weight)) {
            error_set(error, ERROR_USAGE, 0,
                      "not supported: the job waits while others run; use stonewall");
            return fio_job_blame(set, clone->job, load->warmup_ns ? "ramp_time" : "flow", error);
        }
    }
    return true;
}
