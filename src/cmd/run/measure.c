#include "cmd/run/measure.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/floor.h"
#include "analysis/judge.h"
#include "analysis/total.h"
#include "base/random.h"
#include "base/stats.h"
#include "cmd/run/judge/promises.h"
#include "cmd/run/options.h"
#include "cmd/run/rounds.h"
#include "cmd/run/shapes.h"
#include "process/rendezvous.h"
#include "process/withheld.h"

struct measurement {
    struct session session;
    LIST(struct phase) phases;
    LIST(struct phase_job) jobs; /* of them all, which they point into */
    unsigned misses, unclear;    /* rows with a promise that was missed; that could not be judged */
};

static bool add_phase(struct measurement *measurement, const struct load_spec *loads, size_t count,
                      size_t index, struct error *error)
{
    struct phase phase;
    bool ok = session_fit(&measurement->session, loads, count, index, &phase, error);
    FOR_EACH (const struct phase_job, fitted, phase)
        *LIST_ADD(measurement->jobs) = *fitted;
    LIST_ADD(measurement->phases)->count = phase.count;
    free(phase.items);
    return ok;
}

/* Each target has all its phases before the next has any, unless they are to run together. */
static bool fit_phases(struct measurement *measurement, struct error *error)
{
    const struct request *request = measurement->session.request;
    size_t turns = request->together ? 1 : (size_t)max_u64(1, request->targets.count);
    for (size_t turn = 0; turn < turns; turn++)
        for (size_t first = 0, count; first < request->loads.count; first += count) {
            const struct load_spec *loads = &request->loads.items[first];
            count = loads_in_phase(&request->loads, first);
            if (loads->fill != FILL_ONLY &&
                (turn == 0 || loads_use_command_targets(loads, count)) &&
                session_suits(&measurement->session, loads) &&
                !add_phase(measurement, loads, count, request->together ? ALL_TARGETS : turn,
                           error))
                return false;
        }
    struct phase_job *next = measurement->jobs.items;
    FOR_EACH (struct phase, phase, measurement->phases) {
        phase->items = next;
        next += phase->count;
    }
    return true;
}

/* Keeps each job's run by itself in `solos`, if it was finished. */
static bool run_alone(struct session *session, struct phase *phase, struct result *solos,
                      struct error *error)
{
    for (size_t i = 0; i < phase->count; i++) {
        struct phase_job *fitted = &phase->items[i], solo = *fitted;
        solo.job.load.seed = random_seed_from(random_scramble(~fitted->job.load.seed));
        session->unlogged = true;
        bool ok = rendezvous_wait(error) &&
                  run_rounds(session, &(struct phase){&solo, 1}, "(alone)", &solos[i], error);
        session->unlogged = false;
        fitted->job.first_record = solo.job.first_record;
        solos[i].complete &= ok;
        if (!ok)
            return false;
    }
    return true;
}

/* A job that never began beside the others still gets a row, with no figures but those alone. */
static void take_solo(struct result *row, const struct result *solo, const struct job *job)
{
    if (!solo->complete)
        return;
    if (row->started_unix_us == 0) {
        result_free(row);
        result_init(row, solo->test, solo->id);
        TEXT_COPY(row->load, solo->load);
        TEXT_COPY(row->engine, solo->engine);
        row->workers = solo->workers;
        row->depth = solo->depth;
        row->job = *job;
        schema_copy(&target_facts_schema, &row->target, &solo->target);
    }
    row->alone = (struct alone_figures){solo->kib_per_s, solo->iops, solo->latency_ns.p99};
}

/* A -t that was carried on from an earlier load could otherwise cut a filling short in silence. */
static void note_unfinished_passes(struct document *document, const struct phase_job *fitted,
                                   const struct result *row)
{
    const struct job *job = &fitted->job;
    double done =
        (double)row->ios / (double)max_u64(1, row->samples.count) / (double)job->load.count;
    if (fitted->spec->number && !fitted->spec->warmup_counts && job->load.passes && row->complete &&
        done < 1)
        message_add(&document->notes,
                    "%s on %s: -t %s ended the test at %.3g%% of what --passes asks for.",
                    test_names[job->load.test], row->id, duration_label(job->load.time_ns).text,
                    floor(1000 * done) / 10);
}

static void judge_row(struct measurement *measurement, const struct phase_job *fitted,
                      struct result *row)
{
    const struct request *request = measurement->session.request;
    if (!row->complete && row->ios == 0)
        return;
    if (row->steady.rounds > 0)
        row->steady.written_bytes = session_target_of(&measurement->session, fitted)->written_bytes;
    note_unfinished_passes(measurement->session.document, fitted, row);
    /* Most profiles would refuse the options that the advice for a plain run names. */
    if (request->profile)
        judge_result(row);
    else
        judge_run(run_options_of(request)->steady, request->repeat > 0, row);
    if (judge_promises(fitted->spec, run_options_of(request)->tolerance_pct, row) &&
        !floor_warning(row))
        return;
    bool missed = floor_warning(row) != NULL;
    FOR_EACH (const struct promise, promise, row->promises)
        missed |= !promise->kept && !promise->unclear;
    measurement->misses += missed;
    measurement->unclear += !missed;
}

/* Each load's rows, and then its total. */
static void record_phase(struct measurement *measurement, const struct phase *phase,
                         struct result *rows)
{
    uint32_t number = session_number(&measurement->session, phase);
    struct result **each = memory_zeroed(phase->count + 1, sizeof(void *)),
                  *total = rows + phase->count;
    for (size_t first = 0, count; first < phase->count; first += count) {
        size_t shown = count = phase_load_jobs(phase, first);
        for (size_t i = 0; i < count; i++)
            judge_row(measurement, &phase->items[first + i], each[i] = &rows[first + i]);
        if (count > 1)
            judge_together(each[shown++] = total++, each, count);
        for (size_t i = 0; i < shown; i++) {
            each[i]->phase = number;
            session_record(&measurement->session, each[i]);
        }
    }
    free(each);
}

/* The rows take over the histories of the jobs, if there are any. */
static bool measure_phase(struct measurement *measurement, struct phase *phase, run_list *histories,
                          struct error *error)
{
    struct session *session = &measurement->session;
    struct result *rows = memory_zeroed(phase_rows(phase), sizeof *rows);
    size_t alone = run_options_of(session->request)->alone && phase->count > 1 ? phase->count : 0;
    struct result *solos = memory_zeroed(alone, sizeof *solos);
    bool began = session_fit_to_data(session, phase, error) &&
                 (!alone || run_alone(session, phase, solos, error)) && rendezvous_wait(error);
    bool ok = began && run_rounds(session, phase, NULL, rows, error);
    for (size_t i = 0; i < alone; i++)
        take_solo(&rows[i], &solos[i], &phase->items[i].job);
    for (size_t i = 0; began && histories && i < phase->count; i++) {
        rows[i].history = histories[i];
        histories[i] = (run_list){0};
    }
    if (began)
        record_phase(measurement, phase, rows);
    /* The rows that were recorded are now empty. */
    for (size_t i = 0; i < phase->count; i++)
        if (rows[i].alone.iops > 0)
            document_take_result(session->document, &rows[i]);
    results_free(rows, phase_rows(phase));
    results_free(solos, alone);
    return ok;
}

static bool measure_best_shape(struct measurement *measurement, struct phase *phases, size_t count,
                               struct error *error)
{
    run_list *histories = memory_zeroed(phases->count, sizeof *histories);
    struct phase *chosen;
    bool ok = shapes_probe(&measurement->session, phases, count, &chosen, histories, error) &&
              measure_phase(measurement, chosen, histories, error);
    for (size_t i = 0; i < phases->count; i++)
        free(histories[i].items);
    free(histories);
    return ok;
}

static bool measure_in_rounds(struct measurement *measurement, struct phase *phases, size_t count,
                              struct error *error)
{
    size_t row_count = phases_rows(phases, count);
    struct result *rows = memory_zeroed(row_count, sizeof *rows), *own = rows;
    bool ok = rendezvous_wait(error) &&
              run_until_steady(&measurement->session, phases, count, NULL, rows, error);
    for (size_t i = 0; i < count; own += phase_rows(&phases[i++]))
        record_phase(measurement, &phases[i], own);
    results_free(rows, row_count);
    return ok;
}

/* How many phases, from this one on, are measured as one: a load's shapes, or a round's loads. */
static size_t phases_in_group(const struct measurement *measurement, const struct phase *first)
{
    const struct phase *end = measurement->phases.items + measurement->phases.count,
                       *next = first + 1;
    const struct load_spec *spec = first->items->spec;
    while ((spec->in_rounds || spec->probe_ns) && next < end &&
           next->items->spec->number == spec->number && next->items->target == first->items->target)
        next++;
    return (size_t)(next - first);
}

static void plan_phase(const struct session *session, const struct phase *phase)
{
    const struct request *request = session->request;
    session_plan(session, phase,
                 run_options_of(request)->steady || phase->items->spec->in_rounds
                     ? MOST_STEADY_ROUNDS
                     : request->repeat);
    if (run_options_of(request)->alone && phase->count > 1)
        message_add(&session->document->plan, "Before that, each of those %zu would run by itself.",
                    phase->count);
}

static void plan_group(const struct session *session, struct phase *phases, size_t count)
{
    if (phases->items->spec->probe_ns)
        shapes_plan(session, phases, count);
    else
        for (size_t i = 0; i < count; i++)
            plan_phase(session, &phases[i]);
}

static bool measure_group(struct measurement *measurement, struct phase *phases, size_t count,
                          struct error *error)
{
    const struct load_spec *spec = phases->items->spec;
    return spec->probe_ns    ? measure_best_shape(measurement, phases, count, error)
           : spec->in_rounds ? measure_in_rounds(measurement, phases, count, error)
                             : measure_phase(measurement, phases, NULL, error);
}

/* Until the end, the small blocks of finished rows are packed where no fork need copy them. */
static bool run_phases(struct measurement *measurement, struct error *error)
{
    struct session *session = &measurement->session;
    struct document *document = session->document;
    struct buffer store = {0};
    size_t packed = 0;
    bool ok = true;
    withhold_buffer(&store);
    for (size_t first = 0, count; ok && !session->ended && first < measurement->phases.count;
         first += count) {
        struct phase *phases = &measurement->phases.items[first];
        count = phases_in_group(measurement, phases);
        for (; packed < document->results.count; packed++)
            schema_pack(&result_schema, &document->results.items[packed], &store);
        if (session->request->dry_run)
            plan_group(session, phases, count);
        else
            ok = measure_group(measurement, phases, count, error);
    }
    const char *next = store.data;
    for (size_t i = 0; i < packed; i++)
        next = schema_unpack(&result_schema, &document->results.items[i], next);
    withhold_no_more(&store);
    buffer_free(&store);
    return ok;
}

static bool check_options(const struct request *request, struct error *error)
{
    const struct run_options *options = run_options_of(request);
    bool concurrent = false;
    FOR_EACH (const struct load_spec, spec, request->loads)
        concurrent |=
            spec->joined || (request->together && !spec->on && request->targets.count > 1);
    if (options->alone && !concurrent)
        return FAIL(error, ERROR_USAGE,
                    "--alone needs loads that run at the same time: --and, or --together with "
                    "several targets");
    return !options->steady || !request->repeat ||
           FAIL(error, ERROR_USAGE,
                "--steady chooses the number of runs itself; leave out --repeat");
}

bool measure(const struct request *request, const struct observer *observer,
             struct document *document, struct error *error)
{
    struct measurement measurement = {0};
    struct session *session = &measurement.session;
    bool ok =
        check_options(request, error) && session_open(session, request, observer, document, error);
    if (run_options_of(request)->steady)
        session->runs = STEADY_WINDOW;
    WITHHOLD(measurement.jobs);
    ok = ok && fit_phases(&measurement, error) && session_prepare(session, error);
    ok = ok && run_phases(&measurement, error);
    withhold_no_more(&measurement.jobs);
    free(measurement.jobs.items);
    free(measurement.phases.items);
    ok = session_close(session, ok, error);
    unsigned misses = measurement.misses;
    if (ok && misses == 0 && measurement.unclear > 0)
        return FAIL_UNDECIDED(error, ERROR_FAILED,
                              "a promise cannot be judged: see the warning 'maybe-merged'");
    if (misses == 0 || (!ok && error->class == ERROR_VERDICT))
        return ok;
    if (!ok)
        document_fail(document, error);
    return FAIL(error, ERROR_VERDICT, "%u test%s missed a promise", misses, misses > 1 ? "s" : "");
}
