/* Opens and closes a session, and runs its phases, each with the warm-up before it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/evidence.h"
#include "base/random.h"
#include "phase/job_order.h"
#include "process/withheld.h"
#include "session/session.h"
#include "session/written_files.h"

bool session_open(struct session *session, const struct request *request,
                  const struct observer *observer, struct document *document, struct error *error)
{
    *session = (struct session){.request = request,
                                .observer = observer,
                                .document = document,
                                .same_job = request->together,
                                .runs = max_u64(1, request->repeat),
                                .start_at_unix_us = request->rank.start_at_unix_us};
    WITHHOLD(request->loads);
    WITHHOLD(document->results);
    WITHHOLD(session->verify.findings);
    return request_check_loads(request, error) &&
           placements_open(&session->placements, &request->loads, request->dry_run, error) &&
           session_open_targets(session, error) && verify_find_files(session, error);
}

bool session_close(struct session *session, bool ok, struct error *error)
{
    if (!ok && session->wrote)
        error->class = ERROR_FAILED;
    ok = verify_close(session, ok, error);
    if (ok && session->failure.class) {
        *error = session->failure;
        ok = false;
    }
    withhold_no_more(&session->verify.findings);
    session_close_targets(session);
    if (session->document) {
        placements_close(&session->placements, &session->document->notes);
        withhold_no_more(&session->request->loads);
        withhold_no_more(&session->document->results);
    }
    *session = (struct session){0};
    return ok;
}

static void keep_failures(struct session *session, error_list *failures)
{
    FOR_EACH (const struct error, failure, *failures) {
        document_fail(session->document, failure);
        session->failure = *failure;
    }
    free(failures->items);
}

/* Narrowing an I/O that failed may have left a worker in a call. */
static bool check_none_is_hung(const struct session *session, struct error *error)
{
    FOR_EACH (const struct session_target, tested, session->targets)
        if (tested->target->hung)
            return FAIL(error, ERROR_FAILED, "the run was ended, since %s is hung", tested->path);
    return true;
}

/*
 * By the job's own count, since a file that has lost its end would pass by its own. In a queue,
 * writes may succeed beyond one that failed.
 */
static uint64_t unbroken_end(const struct job *job, const struct result *run)
{
    uint64_t records = job->first_record + run->of[IO_WRITE].ios;
    uint64_t end = min_u64(records, job->size / job->record_max) * job->record_max;
    return run->counts.refused_end ? min_u64(end, run->counts.refused_end - job->record_max) : end;
}

bool session_run_once(struct session *session, const struct phase *phase,
                      struct run_context context, struct result *results, struct error *error)
{
    context.observer = session->observer;
    context.unmeasured |= session->unlogged;
    context.rank = &session->request->rank;
    error_list failures = {0};
    context.failures = &failures;
    bool ok = true;
    FOR_EACH (const struct phase_job, fitted, *phase)
        ok = ok && session_resume_job(session, fitted, error);
    struct written_files written = {0};
    ok = ok && written_files_begin(&written, session, phase, error) &&
         verify_phase_begin(session, phase, error) && run_phase(phase, &context, results, error);
    bool goes_on_after_failure = ok && failures.count > 0;
    keep_failures(session, &failures);
    verify_phase_end(session, phase, results);
    written_files_end(&written, session, phase);
    if (goes_on_after_failure)
        ok = check_none_is_hung(session, error);
    FOR_EACH (const struct phase_job, fitted, *phase)
        session_suspend_job(session, fitted);
    for (size_t i = 0; i < phase->count; i++) {
        const struct job *job = &phase->items[i].job;
        struct session_target *tested = session_target_of(session, &phase->items[i]);
        session->wrote |= job_writes(job) && results[i].started_unix_us != 0;
        tested->written_bytes += results[i].of[IO_WRITE].bytes;
        tested->stream_bytes[job->load.test] = results[i].next_record * job->record_max;
        if (job->load.until_full)
            tested->data_end = max_u64(tested->data_end, unbroken_end(job, &results[i]));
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

/* Beside others, even a load that finished no I/O has its row: the others' figures depend on it. */
void session_record(struct session *session, struct result *result)
{
    if (result->complete || result->ios > 0 || result->counts.failure ||
        (result->phase && result->started_unix_us))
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

static bool warmup_counts(const struct phase_job *fitted)
{
    return fitted->spec->warmup_counts && fitted->job.load.count > 0;
}

/* On other offsets, or the drive's cache would hold the measured; but a pass keeps its order. */
static struct phase_job warm_job(const struct phase_job *fitted)
{
    struct phase_job warm = *fitted;
    warm.job.load.count = warmup_counts(fitted) ? fitted->job.load.count : 0;
    warm.job.load.delay_ns = 0;
    warm.job.load.failure_ends_phase |= fitted->job.load.ends_phase;
    memset(warm.job.load.floors, 0, sizeof warm.job.load.floors);
    warm.job.load.time_ns = fitted->job.load.warmup_ns;
    if (!warmup_counts(fitted) || !fitted->job.load.each_once)
        warm.job.load.seed = ~fitted->job.load.seed;
    return warm;
}

/* Leaves the job what its warm-up did not do. False if that is nothing. */
static bool take_up(struct phase_job *fitted, const struct result *warm)
{
    struct job *job = &fitted->job;
    uint64_t done = warm->ios - warm->counts.added_ios + warm->counts.failed_ios;
    if (warm->counts.found_full || (warmup_counts(fitted) && done >= job->load.count))
        return false;
    job->first_record = warm->next_record;
    if (warmup_counts(fitted)) {
        job->load.count -= done;
        job->load.passes = 0;
        job->scattered_done = job->load.each_once ? done / job->load.workers : 0;
    }
    return true;
}

/* Whether each job runs beside the same others in the warm-up as in the measured run. */
static bool warm_up_is_alike(const struct phase *phase)
{
    FOR_EACH (const struct phase_job, fitted, *phase)
        if (phase->count > 1 && (!fitted->job.load.warmup_ns || fitted->job.load.delay_ns ||
                                 fitted->job.load.ends_phase))
            return false;
    return true;
}

static bool failure_ends_others(const struct result *result)
{
    return result->counts.failure &&
           (result->job.load.ends_phase || result->job.load.failure_ends_phase);
}

static void call_off_with(const struct load *failed, struct phase *phase)
{
    FOR_EACH (struct phase_job, fitted, *phase)
        fitted->called_off |= load_ends_with(&fitted->job.load, false, failed);
}

/*
 * As in fio, a job that fails alone or does all its work in the warm-up has that for its result,
 * which `ended` then says. If the other jobs differed there, one that did its work is measured from
 * its start. The others' results get only the warm-up's counts, for run_the_rest().
 */
static bool warm_up(struct session *session, struct phase *measured, struct result *results,
                    bool *ended, struct error *error)
{
    struct phase phase = {0};
    FOR_EACH (const struct phase_job, fitted, *measured)
        if (fitted->job.load.warmup_ns) {
            *LIST_ADD(phase) = warm_job(fitted);
            /* Or the shortest warm-up would end the others. */
            phase.items[phase.count - 1].job.load.ends_phase &= measured->count == 1;
        }
    if (phase.count == 0)
        return true;
    struct result *warm = memory_zeroed(phase.count, sizeof *warm);
    struct run_context context = {
        .label = "(warming up)", .unmeasured = true, .start_at_unix_us = session->start_at_unix_us};
    session->start_at_unix_us = 0;
    bool ok = session_run_once(session, &phase, context, warm, error);
    bool alike = warm_up_is_alike(measured);
    for (size_t i = 0, next = 0; ok && i < measured->count; i++) {
        struct phase_job *fitted = &measured->items[i];
        if (!fitted->job.load.warmup_ns)
            continue;
        struct result *own = &warm[next++];
        results[i].counts = own->counts;
        if (failure_ends_others(own))
            call_off_with(&fitted->job.load, measured);
        if (own->counts.failure || (!take_up(fitted, own) && alike)) {
            ended[i] = true;
            results[i] = *own;
            results[i].job = fitted->job;
            results[i].job.load.warmup_ns = 0;
            *own = (struct result){0};
        }
    }
    results_free(warm, phase.count);
    free(phase.items);
    return ok;
}

/* The figures leave the warm-up out, but the sectors that failed in it may not be tried again. */
static void add_warm_up_errors(struct result *result, const struct run_counts *warm)
{
    if (warm->failed_ios == 0)
        return;
    result->counts.failed_ios += warm->failed_ios;
    result->counts.first_error = warm->first_error;
    FOR_EACH (struct warning, warning, result->warnings)
        if (text_equal(warning->code, "io-errors")) {
            TEXT_COPY(warning->cause, "warm-up-too");
            TEXT_APPEND(warning->message, " %" PRIu64 " more failed in the warm-up.",
                        warm->failed_ios);
        }
    warning_give(&result->warnings, "io-errors",
                 BRIEF("warm-up", (double)warm->failed_ios, strerror(warm->first_error), NULL),
                 "%" PRIu64
                 " I/O%s failed in the warm-up (%s). The job went on, as it was told to.%s",
                 warm->failed_ios, warm->failed_ios > 1 ? "s" : "", strerror(warm->first_error),
                 advice_on_error(warm->first_error));
}

static bool run_the_rest(struct session *session, const struct phase *measured, const bool *ended,
                         const char *label, struct result *results, struct error *error)
{
    struct phase rest = {0};
    for (size_t i = 0; i < measured->count; i++)
        if (!ended[i])
            *LIST_ADD(rest) = measured->items[i];
    if (rest.count == 0)
        return true;
    struct result *own = memory_zeroed(rest.count, sizeof *own);
    for (size_t i = 0; i < rest.count; i++)
        result_init(&own[i], rest.items[i].job.load.test, rest.items[i].id);
    struct run_context context = {.label = label, .start_at_unix_us = session->start_at_unix_us};
    session->start_at_unix_us = 0;
    bool ok = session_run_once(session, &rest, context, own, error);
    for (size_t i = 0, next = 0; i < measured->count; i++)
        if (!ended[i]) {
            add_warm_up_errors(&own[next], &results[i].counts);
            results[i] = own[next++];
        }
    free(own);
    free(rest.items);
    return ok;
}

bool session_run(struct session *session, const struct phase *phase, const char *label,
                 struct result *results, struct error *error)
{
    struct phase measured = {0};
    for (size_t i = 0; i < phase->count; i++) {
        struct phase_job *fitted = LIST_ADD(measured);
        *fitted = phase->items[i];
        fitted->called_off = fitted->job.load.group < session->open_group;
        result_init(&results[i], fitted->job.load.test, fitted->id);
        if (fitted->spec->continues && job_is_sequential(&fitted->job) && !fitted->job.first_record)
            job_take_up(&fitted->job,
                        session_target_of(session, fitted)->stream_bytes[fitted->job.load.test]);
    }
    bool *ended = memory_zeroed(phase->count, sizeof *ended);
    bool ok = warm_up(session, &measured, results, ended, error) &&
              run_the_rest(session, &measured, ended, label, results, error);
    /* What the warm-up left differs from run to run, and the job that was asked for does not. */
    for (size_t i = 0; i < phase->count; i++) {
        results[i].job.load.count = phase->items[i].job.load.count;
        results[i].job.load.passes = phase->items[i].job.load.passes;
        session->ended |= results[i].counts.ended_all;
        /* Groups are numbered in order, and the last of a phase may go on in the next. */
        if (failure_ends_others(&results[i]) && results[i].job.load.end_scope == ENDS_GROUP)
            session->open_group = results[i].job.load.group + 1;
    }
    free(ended);
    free(measured.items);
    return ok;
}
