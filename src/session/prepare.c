/* What is done to the ranges before the first load: the guard's full read, trimming, filling. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/profile.h"
#include "process/worker_pool.h"
#include "session/job_fit.h"
#include "session/session.h"
#include "target/guard.h"
#include "target/trim.h"

#define FILL_RECORD MIB
#define FILL_WORKERS 2
#define WHOLE_RANGE 0.9 /* a count of records of varying length may fall a little short */
#define TRIM_PART GIB   /* between two looks for a hang or an interrupt */

static bool fill_records(struct session *session, const struct subject *subject,
                         const struct subject_range *range, struct job_place place, uint64_t record,
                         struct error *error)
{
    struct load_spec spec = load_spec_of(TEST_SW);
    spec.load.workers = (uint32_t)max_u64(FILL_WORKERS, subject->files_open);
    spec.load.file_per_worker = subject->files_open > 1;
    spec.records = (struct record_sizes){.min = record, .max = record};
    spec.load.passes = 1;
    spec.load.cached = !subject->direct || record % place.target->facts.logical_block != 0;
    spec.load.compressible_pct = range->fill_compressible_pct;
    spec.load.verify = subject->verify.asked;
    struct phase_job placed = {.target = subject->target};
    struct run_context context = {.label = "(filling)", .unmeasured = true};
    struct result result = {0};
    TEXT_COPY(placed.id, subject->id);
    bool ok = place.size == 0 ||
              (job_fit(&spec, &place, &placed.job, error) &&
               session_run_once(session, &(struct phase){&placed, 1}, context, &result, error));
    result_free(&result);
    return ok;
}

static uint64_t fill_record(const struct session *session, const struct subject *subject)
{
    return round_down(request_preconditions(session->request) ? SNIA_FILL_RECORD : FILL_RECORD,
                      subject->target->facts.logical_block);
}

static bool fill(struct session *session, const struct subject *subject,
                 const struct subject_range *range, struct error *error)
{
    uint64_t record = fill_record(session, subject);
    struct job_place whole = {.target = subject->target,
                              .offset = range->offset,
                              .size = round_down(range->size, record),
                              .stall_ns = session->request->stall_ns};
    struct job_place rest = whole;
    rest.offset += whole.size;
    rest.size = range->size - whole.size;
    return fill_records(session, subject, range, whole, record, error) &&
           fill_records(session, subject, range, rest, rest.size, error);
}

struct trimming {
    const struct subject *subject;
    const struct subject_range *range;
};

static bool trim_file(struct worker *worker, void *context, struct error *error)
{
    const struct trimming *trimming = context;
    uint64_t at = trimming->range->offset, end = at + trimming->range->size;
    bool ok = true;
    for (bool started = worker_start(worker); started && ok && at < end && !worker_stopping(worker);
         at += TRIM_PART) {
        worker_begin_call(worker, IO_OTHER, at);
        ok = target_trim(&trimming->subject->target[worker->index], at,
                         min_u64(TRIM_PART, end - at), error);
        worker_end_call(worker);
    }
    return ok;
}

static bool trim(struct session *session, const struct subject *subject,
                 const struct subject_range *range, struct error *error)
{
    uint64_t stall_ns = session->request->stall_ns;
    struct worker_group group = {.subject = subject->path,
                                 .hung = &subject->target->hung,
                                 .workers = subject->files_open,
                                 .stall_ns = stall_ns ? stall_ns : PATIENT_STALL_NS};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .context = &(struct trimming){subject, range},
                             .body = trim_file};
    struct pool_outcome outcome;
    bool ok = worker_pool_run(&task, &outcome, error);
    session->wrote |= ok || (outcome.started && error->class != ERROR_REFUSED);
    return ok;
}

static bool plan(struct session *session, const struct subject *subject,
                 const struct subject_range *range, const char *verb)
{
    message_add(&session->document->plan,
                "%s: would first %s all %s from offset %" PRIu64 " of %s%s.", subject->id, verb,
                size_label(range->size).text, range->offset,
                subject->target->scratch ? "a scratch file in " : "", subject->path);
    return true;
}

/* Of ranges that are equal, the first counts. */
static bool is_filled_by_another(const struct subject *subject, const struct subject_range *range)
{
    FOR_EACH (const struct subject_range, other, subject->ranges)
        if (other->filled && other->offset <= range->offset &&
            other->offset + other->size >= range->offset + range->size &&
            (other->size > range->size || other < range))
            return true;
    return false;
}

static bool is_trimmed(const struct request *request, const struct subject *subject,
                       const struct subject_range *range)
{
    return range->trimmed || (request_preconditions(request) &&
                              target_check_trim(subject->target, &(struct error){0}));
}

static bool fill_ranges(struct session *session, const struct subject *subject, struct error *error)
{
    const struct request *request = session->request;
    unsigned passes = request_preconditions(request) ? SNIA_FILL_PASSES : 1;
    FOR_EACH (const struct subject_range, range, subject->ranges)
        for (unsigned pass = 0; pass < passes; pass++)
            if (range->filled && !is_filled_by_another(subject, range) &&
                !(request->dry_run ? plan(session, subject, range, pass ? "WRITE again" : "WRITE")
                                   : fill(session, subject, range, error)))
                return false;
    return true;
}

static bool is_overwritten(const struct session *session, const struct subject *subject,
                           const struct subject_range *range)
{
    return range->filled || is_trimmed(session->request, subject, range) ||
           range->planned_passes * (double)session->runs >= WHOLE_RANGE;
}

static bool read_first(struct session *session, const struct subject *subject, struct error *error)
{
    const struct request *request = session->request;
    struct target_access access = session_access(request, session->observer, true);
    span_list ranges = {0};
    FOR_EACH (const struct subject_range, range, subject->ranges)
        if (range->written &&
            guard_reads_first(access.guard, is_overwritten(session, subject, range)))
            *LIST_ADD(ranges) = (struct span){range->offset, range->size};
    bool ok = guard_read_first(subject->target, &access, ranges, &session->document->plan, error);
    free(ranges.items);
    return ok;
}

static bool tell_verifier_of_filling(const struct session *session, struct subject *subject,
                                     struct error *error)
{
    FOR_EACH (const struct subject_range, range, subject->ranges) {
        if (!range->filled)
            continue;
        subject->verify.write_edges |= range->offset | range->size | fill_record(session, subject);
        if (!verify_add_data_kind(subject, range->fill_compressible_pct, error))
            return false;
    }
    return true;
}

bool session_prepare(struct session *session, struct error *error)
{
    const struct request *request = session->request;
    FOR_EACH (struct subject, subject, session->subjects)
        if (subject->verify.asked && !tell_verifier_of_filling(session, subject, error))
            return false;
    if (!verify_open(session, error))
        return false;
    FOR_EACH (const struct subject, subject, session->subjects)
        if (!read_first(session, subject, error))
            return false;
    FOR_EACH (const struct subject, subject, session->subjects)
        FOR_EACH (const struct subject_range, range, subject->ranges)
            if (is_trimmed(request, subject, range) &&
                !(request->dry_run ? plan(session, subject, range, "DISCARD")
                                   : trim(session, subject, range, error)))
                return false;
    FOR_EACH (const struct subject, subject, session->subjects)
        if (!fill_ranges(session, subject, error))
            return false;
    return true;
}
