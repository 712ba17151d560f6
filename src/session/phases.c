/* Fits loads to the open targets as phases, and runs those. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "engine/engine_choice.h"
#include "phase/generators/tiling.h"
#include "session/job_fit.h"
#include "session/session.h"

#define UNREACHED_BYTES_PER_S (64.0 * GIB)

static struct job_range range_on(const struct session *session, const struct session_target *tested,
                                 const struct load_spec *spec)
{
    struct span range = session_load_span(tested, spec);
    struct job_range where = {.target = tested->target,
                              .offset = range.offset,
                              .size = range.length,
                              .stall_ns = session->request->stall_ns};
    for (size_t i = 0; session->same_job && !spec->on && i < session->request->targets.count; i++) {
        const struct target_facts *facts = &session->targets.items[i].target->facts;
        where.logical_block = (uint32_t)max_u64(where.logical_block, facts->logical_block);
        where.physical_block = (uint32_t)max_u64(where.physical_block, facts->physical_block);
    }
    return where;
}

bool session_suits(const struct session *session, const struct load_spec *spec)
{
    FOR_EACH (const struct session_target, tested, session->targets) {
        uint32_t sector = tested->target->facts.logical_block;
        if (!spec->needs_whole_sectors || spec->records.min % sector == 0)
            continue;
        message_add_once(&session->document->notes,
                         "The loads with records of %s are left out: %s has sectors of %s.",
                         size_label(spec->records.min).text, tested->path, size_label(sector).text);
        return false;
    }
    return true;
}

/*
 * The most I/Os that the job's time allows. How fast a target reads says nothing of how fast it
 * writes, as behind a write-back cache, so only a pace or a speed that no target has bounds them.
 */
static double most_ios_in_time(const struct job *job)
{
    double per_second = UNREACHED_BYTES_PER_S / (double)job->record_min;
    bool one_op_unpaced = (job->load.op_rates[IO_READ] > 0) != (job->load.op_rates[IO_WRITE] > 0);
    if (job->load.rate > 0 && !one_op_unpaced)
        per_second = fmin(per_second, job->load.rate);
    return per_second * ((double)job->load.time_ns + (double)job->load.warmup_ns) / NS_PER_S;
}

/* How often the job's count covers its range. */
static double counted_passes(const struct job *job)
{
    if (!job_writes(job) || !job->load.count)
        return 0;
    bool repeated = job->load.stream == STREAM_SAME && job_is_sequential(job);
    double ios = (double)job->load.count;
    if (job->load.time_ns)
        ios = fmin(ios, most_ios_in_time(job));
    return ios / (double)tiling_records(job) / (repeated ? job->load.workers : 1);
}

static bool add_job(const struct session *session, const struct load_spec *spec, size_t index,
                    struct phase *phase, struct error *error)
{
    struct session_target *tested = session_target_for(session, spec, index);
    struct job_range where = range_on(session, tested, spec);
    struct phase_job *fitted = LIST_ADD(*phase);
    fitted->spec = spec;
    fitted->target = tested->target;
    TEXT_COPY(fitted->id, tested->id);
    if (spec->load.file_per_worker && !tested->target->scratch)
        return FAIL(error, ERROR_USAGE, "--file-per-worker needs a directory, and %s is none",
                    tested->path);
    if (!job_fit(spec, &where, &fitted->job, error))
        return false;
    used_range_of(tested, spec)->planned_passes += counted_passes(&fitted->job);
    return verify_fit(tested, phase, error);
}

/* A load on a target of its own has a row for each of the command's targets that it ran beside. */
static void name_company(const struct session *session, size_t index, struct phase *phase)
{
    bool beside = false;
    FOR_EACH (const struct phase_job, fitted, *phase)
        beside |= !fitted->spec->on;
    FOR_EACH (struct phase_job, fitted, *phase)
        if (beside && fitted->spec->on && index != ALL_TARGETS &&
            session->request->targets.count > 1)
            TEXT_APPEND(fitted->id, "+%s", session->targets.items[index].id);
}

bool session_fit(const struct session *session, const struct load_spec *loads, size_t count,
                 size_t index, struct phase *phase, struct error *error)
{
    uint64_t buffer_bytes = 0;
    *phase = (struct phase){0};
    for (const struct load_spec *spec = loads; spec < loads + count; spec++) {
        bool everywhere = index == ALL_TARGETS && !spec->on;
        for (size_t i = 0; i < (everywhere ? session->request->targets.count : 1); i++)
            if (!add_job(session, spec, everywhere ? i : index, phase, error))
                return false;
    }
    name_company(session, index, phase);
    FOR_EACH (const struct phase_job, fitted, *phase)
        buffer_bytes += engines_buffer_bytes(&fitted->job);
    return phase->count == 1 ||
           engines_check_memory(buffer_bytes, "the loads that run together", error);
}

struct session_target *session_target_of(const struct session *session,
                                         const struct phase_job *fitted)
{
    struct session_target *tested = session->targets.items;
    while (tested->target != fitted->target)
        tested++;
    return tested;
}

bool session_run_once(struct session *session, const struct phase *phase,
                      struct run_context context, struct result *results, struct error *error)
{
    context.observer = session->observer;
    context.unmeasured |= session->unlogged;
    context.rank = &session->request->rank;
    bool ok =
        verify_phase_begin(session, phase, error) && run_phase(phase, &context, results, error);
    verify_phase_end(session, phase, results);
    for (size_t i = 0; i < phase->count; i++) {
        const struct job *job = &phase->items[i].job;
        struct session_target *tested = session_target_of(session, &phase->items[i]);
        session->wrote |= job_writes(job) && results[i].started_unix_us != 0;
        tested->written_bytes += results[i].of[IO_WRITE].bytes;
        tested->stream_bytes[job->load.test] = results[i].next_record * job->record_max;
    }
    return ok;
}

void job_go_on(struct job *job, const struct result *run)
{
    job->load.seed = random_seed_from(random_scramble(job->load.seed + GOLDEN_GAMMA));
    job->first_record = run->next_record;
    job->load.warmup_ns = 0;
}

uint32_t session_number(struct session *session, const struct phase *phase)
{
    return phase->count > 1 ? ++session->shared_phases : 0;
}

/* In company, even a load that finished no I/O has its row: the others' figures depend on it. */
void session_record(struct session *session, struct result *result)
{
    if (result->complete || result->ios > 0 || (result->phase && result->started_unix_us))
        document_take_result(session->document, result);
}

void results_free(struct result *results, size_t count)
{
    for (size_t i = 0; i < count; i++)
        result_free(&results[i]);
    free(results);
}

void job_take_up(struct job *job, uint64_t bytes)
{
    job->first_record = round_up(bytes, job->record_max) / job->record_max;
}
