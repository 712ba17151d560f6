#include "cmd/sweep/rate_search.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/judge.h"
#include "cmd/sweep/judge/search.h"
#include "session/job_fit.h"
#include "session/session.h"

/* An arrival with no free I/O slot waits for rawio and not for the device, so there are many. */
#define SEARCH_WORKERS 4
#define DEFAULT_DEPTH 32
#define LEAST_ARRIVALS 2

struct searches {
    struct session session;
    load_list loads;           /* the request's, with what a search leaves open filled in */
    LIST(struct phase) phases; /* one for each search; the jobs after the first are background */
    unsigned misses;
};

static bool check_load(const struct load_spec *spec, struct error *error)
{
    if (spec->joined && spec->max_p99_ns)
        return FAIL(error, ERROR_USAGE,
                    "a load after --and is the search's background; give --max-p99 before --and");
    if (spec->load.count || spec->load.passes)
        return FAIL(error, ERROR_USAGE, "the runs of a search are timed; use -t in place of %s",
                    spec->load.count ? "-n" : "--passes");
    if (spec->joined)
        return true;
    if (spec->load.rate > 0 || spec->max_rate)
        return FAIL(error, ERROR_USAGE, "a search chooses the rate itself; leave out %s",
                    spec->max_rate ? "--max-rate" : "--rate");
    return !load_spec_has_lists(spec) ||
           FAIL(error, ERROR_USAGE, "a search takes one value each for -c, -p and -q, not a list");
}

static bool check_loads(const struct request *request, struct error *error)
{
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (!check_load(spec, error))
            return false;
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (!spec->joined && !spec->max_p99_ns)
            return FAIL(
                error, ERROR_USAGE,
                "a sweep either searches or draws curves; give --max-p99 after each --then too");
    return true;
}

/* The background must last exactly as long as each run, wherever -t was given. */
static bool fill_in(struct load_spec *loads, size_t count, struct error *error)
{
    uint64_t time_ns = loads[count - 1].load.time_ns;
    for (struct load_spec *spec = loads; spec < loads + count; spec++) {
        if (spec->load.time_ns && spec->load.time_ns != time_ns)
            return FAIL(error, ERROR_USAGE,
                        "the background runs as long as the search's load; give -t once");
        spec->load.time_ns = time_ns ? time_ns : DEFAULT_TIME_NS;
    }
    if (!loads->load.workers && !loads->load.depth && loads->load.engine != ENGINE_SYNC &&
        !loads->load.cached) {
        loads->load.workers = SEARCH_WORKERS;
        loads->load.depth = DEFAULT_DEPTH;
    }
    return true;
}

static bool fit_searches(struct searches *searches, struct error *error)
{
    const struct request *request = searches->session.request;
    FOR_EACH (const struct load_spec, spec, request->loads)
        *LIST_ADD(searches->loads) = *spec;
    for (size_t first = 0, count; first < searches->loads.count; first += count) {
        struct load_spec *loads = &searches->loads.items[first];
        if (!fill_in(loads, count = loads_in_phase(&searches->loads, first), error))
            return false;
        for (size_t target = 0; target < (loads->on ? 1 : request->targets.count); target++)
            if (!session_fit(&searches->session, loads, count, target, LIST_ADD(searches->phases),
                             error))
                return false;
    }
    return true;
}

/* Replaces the rows of the run before. Every run meets new blocks. */
static bool run_at(struct session *session, struct phase *phase, double rate, size_t number,
                   struct result *rows, struct error *error)
{
    char label[64];
    TEXT_FORMAT(label, "run %zu, %s", number, rate > 0 ? iops_label(rate).text : "no pace");
    phase->items->job.load.rate = rate;
    for (size_t i = 0; i < phase->count; i++) {
        phase->items[i].job.load.time_ns =
            max_u64(phase->items->spec->load.time_ns,
                    rate > 0 ? (uint64_t)(LEAST_ARRIVALS * 1e9 / rate) : 0);
        result_free(&rows[i]);
    }
    bool ok = session_run(session, phase, label, rows, error);
    for (size_t i = 0; i < phase->count; i++)
        job_go_on(&phase->items[i].job, &rows[i]);
    return ok;
}

static void add_limit(struct searches *searches, const struct result *row, struct limit *limit)
{
    struct result_key key = result_key(row);
    limit->test = key.test;
    TEXT_COPY(limit->load, key.load);
    TEXT_COPY(limit->variant, key.variant);
    TEXT_COPY(limit->id, row->id);
    search_conclude(limit);
    searches->misses += !limit->met;
    *(struct limit *)document_add(searches->session.document, &limit_section) = *limit;
}

static bool check_requests_known(const struct result *row, struct error *error)
{
    return !warning_find(&row->warnings, "maybe-merged") ||
           FAIL(error, ERROR_FAILED,
                "no rate can be judged on %s: the kernel may merge these I/Os, and does not count "
                "them; set the disk's queue/iostats to 1, or its queue/nomerges to 2",
                row->id);
}

/* The last run has the rows: it is the one that confirms, or the lightest that missed. */
static bool run_search(struct searches *searches, struct phase *phase, struct error *error)
{
    struct session *session = &searches->session;
    const struct load_spec *spec = phase->items->spec;
    struct result *rows = memory_zeroed(phase->count, sizeof *rows);
    struct limit limit = {.max_p99_ns = spec->max_p99_ns};
    double rate = 0;
    bool ok;
    while ((ok = run_at(session, phase, rate, limit.runs.count + 1, rows, error) &&
                 check_requests_known(rows, error))) {
        *LIST_ADD(limit.runs) = search_judge(rows, limit.max_p99_ns);
        if ((rate = search_next_rate(&limit.runs, seconds_from_ns(spec->load.time_ns))) == 0)
            break;
    }
    if (ok)
        add_limit(searches, rows, &limit);
    else
        free(limit.runs.items);
    uint32_t number = session_number(session, phase);
    for (struct result *row = rows; row < rows + phase->count; row++) {
        row->phase = number;
        judge_result(row);
        session_record(session, row);
    }
    results_free(rows, phase->count);
    return ok;
}

static void plan_search(const struct session *session, const struct phase *phase)
{
    session_plan(session, phase, MOST_SEARCH_RUNS);
    message_add(&session->document->plan,
                "The first of those runs would have no pace, and the others would look for the "
                "highest rate whose p99 is within %s.",
                latency_label((double)phase->items->spec->max_p99_ns).text);
}

bool rate_search(const struct request *request, const struct observer *observer,
                 struct document *document, struct error *error)
{
    if (!check_loads(request, error))
        return false;
    struct searches searches = {0};
    struct session *session = &searches.session;
    bool ok = session_open(session, request, observer, document, error) &&
              fit_searches(&searches, error) && session_prepare(session, error);
    FOR_EACH (struct phase, phase, searches.phases) {
        if (ok && request->dry_run)
            plan_search(session, phase);
        else
            ok = ok && run_search(&searches, phase, error);
        free(phase->items);
    }
    free(searches.phases.items);
    free(searches.loads.items);
    ok = session_close(session, ok, error);
    if (searches.misses == 0 || (!ok && error->class == ERROR_VERDICT))
        return ok;
    if (!ok)
        document_fail(document, error);
    return FAIL(error, ERROR_VERDICT, "%u search%s found no rate that keeps the limit",
                searches.misses, searches.misses > 1 ? "es" : "");
}
