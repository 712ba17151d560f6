/* The four speed tests. The reads roam the whole range; the writes keep to a window. */
#include "analysis/judge.h"
#include "base/units.h"
#include "cmd/accept/disk/passes.h"
#include "cmd/accept/disk/steps.h"
#include "phase/run.h"
#include "session/job_fit.h"

#define ROOM_FOR_USUAL_RECORDS MIB

static bool make_job(const struct disk_run *disk, enum test test, struct span window,
                     struct job *job, struct error *error)
{
    const struct target *target = &disk->target;
    struct load_spec spec = disk->request->spec;
    spec.load.test = test;
    spec.load.mix = load_spec_of(test).load.mix;
    spec.load.time_ns = disk_speed_time(disk);
    spec.load.passes = spec.max_rate = 0;
    if (!load_spec_writes(&spec))
        window = (struct span){target->offset, target->size};
    if (spec.records.max == 0 && window.length < ROOM_FOR_USUAL_RECORDS)
        spec.records.min = spec.records.max = target->facts.logical_block;
    struct job_range where = {.target = target,
                              .offset = window.offset,
                              .size = window.length,
                              .stall_ns = disk->job.stall_ns};
    if (!job_fit(&spec, &where, job, error))
        return false;
    job->load.rate =
        (double)disk->request->spec.max_rate / ((job->record_min + job->record_max) / 2.0);
    return true;
}

static bool run_test(struct disk_run *disk, const struct job *job, struct error *error)
{
    /* Not before the read tests, which would then find the window in the disk's cache. */
    if (job_writes(job) && !read_ahead_span(disk, state_window(disk->state), error))
        return false;
    disk->shared->wrote |= job_writes(job);
    struct result *result = LIST_ADD(disk->results);
    struct phase_job fitted = {.job = *job, .target = &disk->target};
    TEXT_COPY(fitted.id, disk->id);
    bool ok = run_phase(&(struct phase){&fitted, 1}, &(struct run_context){0}, result, error);
    if (result->ios > 0) {
        uint64_t worst_ns = job->load.rate > 0 ? result->service_ns.max : result->latency_ns.max;
        judge_result(result);
        disk->state->worst_ns = max_u64(disk->state->worst_ns, worst_ns);
        disk->taking->bytes += result->bytes;
        disk->taking->ios += result->ios;
        disk->taking->user_seconds += result->seconds * result->user_pct / 100;
        disk->taking->sys_seconds += result->seconds * result->sys_pct / 100;
    } else {
        result_free(result);
        disk->results.count--;
    }
    return ok;
}

bool speed_tests(struct disk_run *disk, bool run, struct error *error)
{
    static const enum test tests[SPEED_TESTS] = {TEST_RR, TEST_SR, TEST_RW, TEST_SW};
    struct accept_state state = *disk->state;
    if (run) {
        struct saved_run earlier = {.results = disk->results};
        schema_free(&speed_schema, &earlier);
        disk->results = earlier.results;
    } else {
        state.window = LEAST_WINDOW;
    }
    for (size_t i = 0; i < SPEED_TESTS; i++) {
        struct job job;
        if (!make_job(disk, tests[i], state_window(&state), &job, error) ||
            (run && !run_test(disk, &job, error)))
            return false;
    }
    return true;
}

bool speed_error_is_the_devices(const struct error *error)
{
    int32_t result =
        error->device_status ? IO_DEVICE_STATUS - (int32_t)error->device_status : -error->code;
    return error->class == ERROR_FAILED && result_blames_medium(result);
}
