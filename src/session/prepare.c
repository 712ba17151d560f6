/* What is done to the ranges before the first load: the guard's full read, trimming, filling. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/profile.h"
#include "process/interrupt.h"
#include "process/worker_pool.h"
#include "session/file_sets.h"
#include "session/job_fit.h"
#include "session/session.h"
#include "session/written_files.h"
#include "target/guard.h"
#include "target/set_file.h"
#include "target/trim.h"

#define FILL_RECORD MIB
#define FILL_WORKERS 2
#define MOST_FILLED_TOGETHER 32
#define WHOLE_RANGE 0.9 /* a count of records of varying length may fall a little short */
#define TRIM_PART GIB   /* between two looks for a hang or an interrupt */

static void tell_of_fillings(const struct observer *observer, const struct phase *fillings)
{
    if (!observer || !observer->filled)
        return;
    FOR_EACH (const struct phase_job, fitted, *fillings) {
        const struct stat *node = &fitted->target->node;
        FOR_EACH (const struct load_file, file, fitted->job.files)
            observer->filled(file->identity, span_end(file->range));
        if (fitted->job.files.count == 0)
            observer->filled((struct file_identity){node->st_dev, node->st_ino},
                             fitted->job.offset + fitted->job.size);
    }
}

static bool run_fillings(struct session *session, struct phase *fillings, struct error *error)
{
    struct run_context context = {.label = "(filling)", .unmeasured = true};
    struct result *results = memory_zeroed(fillings->count, sizeof *results);
    bool ok = fillings->count == 0 || session_run_once(session, fillings, context, results, error);
    if (ok)
        tell_of_fillings(session->observer, fillings);
    results_free(results, fillings->count);
    fillings->count = 0;
    return ok;
}

/* Of many files, those that take one write are filled together, and so share their flushes. */
static bool add_filling(struct session *session, struct phase *fillings,
                        const struct phase_job *fitted, bool small, struct error *error)
{
    bool joins = small && fillings->count > 0 && fillings->count < MOST_FILLED_TOGETHER &&
                 fillings->items[fillings->count - 1].target != fitted->target;
    if (!joins && !run_fillings(session, fillings, error))
        return false;
    *LIST_ADD(*fillings) = *fitted;
    return small || run_fillings(session, fillings, error);
}

static bool fill_records(struct session *session, struct phase *fillings,
                         const struct session_target *tested, const struct used_range *range,
                         struct job_range where, uint64_t record, struct error *error)
{
    struct load_spec spec = load_spec_of(TEST_SW);
    bool one_record = where.size <= record && where.files.count == 0;
    spec.load.workers = (uint32_t)max_u64(one_record ? 1 : FILL_WORKERS, tested->files_open);
    spec.load.file_per_worker = tested->files_open > 1;
    spec.records = (struct record_sizes){.min = record, .max = record};
    spec.load.passes = 1;
    spec.load.cached = !tested->direct || record % where.target->facts.logical_block != 0;
    spec.load.to_the_end = where.files.count > 0;
    FOR_EACH (const struct load_file, file, where.files)
        spec.load.cached |= file->range.length % where.target->facts.logical_block != 0;
    spec.load.compressible_pct = range->fill_compressible_pct;
    spec.load.verify = tested->verify.asked && (!where.files.count || tested->target->scratch);
    struct phase_job fitted = {.target = tested->target};
    TEXT_COPY(fitted.id, tested->id);
    return where.size == 0 ||
           (job_fit(&spec, &where, &fitted.job, error) &&
            add_filling(session, fillings, &fitted, one_record && tested->suspended, error));
}

static uint64_t fill_record(const struct session *session, const struct session_target *tested)
{
    return round_down(request_preconditions(session->request) ? SNIA_FILL_RECORD : FILL_RECORD,
                      tested->target->facts.logical_block);
}

static bool fill(struct session *session, struct phase *fillings,
                 const struct session_target *tested, const struct used_range *range,
                 struct error *error)
{
    uint64_t record = fill_record(session, tested);
    struct job_range whole = {.target = tested->target,
                              .offset = range->offset,
                              .size = round_down(range->size, record),
                              .stall_ns = session->request->stall_ns};
    struct job_range rest = whole;
    rest.offset += whole.size;
    rest.size = range->size - whole.size;
    return fill_records(session, fillings, tested, range, whole, record, error) &&
           fill_records(session, fillings, tested, range, rest, rest.size, error);
}

struct trimming {
    const struct session_target *tested;
    const struct used_range *range;
};

static bool trim_file(struct worker *worker, void *context, struct error *error)
{
    const struct trimming *trimming = context;
    uint64_t at = trimming->range->offset, end = at + trimming->range->size;
    bool ok = true;
    for (bool started = worker_start(worker); started && ok && at < end && !worker_stopping(worker);
         at += TRIM_PART) {
        worker_begin_call(worker, IO_OTHER, at);
        ok = target_trim(&trimming->tested->target[worker->index], at, min_u64(TRIM_PART, end - at),
                         error);
        worker_end_call(worker);
    }
    return ok;
}

static bool trim(struct session *session, const struct session_target *tested,
                 const struct used_range *range, struct error *error)
{
    uint64_t stall_ns = session->request->stall_ns;
    struct worker_group group = {.name = tested->path,
                                 .hung = &tested->target->hung,
                                 .workers = tested->files_open,
                                 .stall_ns = stall_ns ? stall_ns : PATIENT_STALL_NS};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .context = &(struct trimming){tested, range},
                             .body = trim_file};
    struct pool_outcome outcome = {0};
    bool ok = session_resume(tested, error) && written_target_begin(tested, error);
    if (ok) {
        ok = worker_pool_run(&task, &outcome, error);
        written_target_end(tested);
    }
    session_suspend(tested);
    session->wrote |= ok || (outcome.started && error->class != ERROR_REFUSED);
    return ok;
}

static bool plan(struct session *session, const struct session_target *tested,
                 const struct used_range *range, const char *verb)
{
    message_add(&session->document->plan,
                "%s: would first %s all %s from offset %" PRIu64 " of %s%s.", tested->id, verb,
                size_label(range->size).text, range->offset,
                tested->target->scratch ? "a scratch file in " : "", tested->path);
    return true;
}

/* Of ranges that are equal, the first counts. */
static bool is_filled_by_another(const struct session_target *tested,
                                 const struct used_range *range)
{
    FOR_EACH (const struct used_range, other, tested->ranges)
        if (other->filled && other->offset <= range->offset &&
            other->offset + other->size >= range->offset + range->size &&
            (other->size > range->size || other < range))
            return true;
    return false;
}

static bool is_trimmed(const struct request *request, const struct session_target *tested,
                       const struct used_range *range)
{
    return range->trimmed || (request_preconditions(request) &&
                              target_check_trim(tested->target, &(struct error){0}));
}

static bool fill_ranges(struct session *session, struct phase *fillings,
                        const struct session_target *tested, struct error *error)
{
    const struct request *request = session->request;
    unsigned passes = request_preconditions(request) ? SNIA_FILL_PASSES : 1;
    FOR_EACH (const struct used_range, range, tested->ranges)
        for (unsigned pass = 0; pass < passes; pass++)
            if (range->filled && !is_filled_by_another(tested, range) &&
                !(request->dry_run ? plan(session, tested, range, pass ? "WRITE again" : "WRITE")
                                   : fill(session, fillings, tested, range, error)))
                return false;
    return true;
}

static bool is_overwritten(const struct session *session, const struct session_target *tested,
                           const struct used_range *range)
{
    return range->filled || is_trimmed(session->request, tested, range) ||
           range->planned_passes * (double)session->runs >= WHOLE_RANGE;
}

static bool read_ranges(struct session *session, const struct session_target *tested,
                        span_list ranges, struct error *error)
{
    struct target_access access = session_own_access(session, true);
    if (ranges.count == 0 || !guard_has_more_to_read(tested->target))
        return true;
    bool ok = session_resume(tested, error) &&
              guard_read_first(tested->target, &access, ranges, &session->document->plan, error);
    session_suspend(tested);
    return ok;
}

static bool read_first(struct session *session, const struct session_target *tested,
                       struct error *error)
{
    span_list ranges = {0};
    FOR_EACH (const struct used_range, range, tested->ranges)
        if (range->written &&
            guard_reads_first(session->request->guard, is_overwritten(session, tested, range)))
            *LIST_ADD(ranges) = (struct span){range->offset, range->size};
    bool ok = read_ranges(session, tested, ranges, error);
    free(ranges.items);
    return ok;
}

/* A set is as its first file is: if that is overwritten, they all are. */
static bool judge_set(struct session *session, const struct file_set *set,
                      struct judged_files *judged, struct error *error)
{
    const struct session_target *tested = set->tested;
    const struct used_range *range = used_range_of(tested, set->spec);
    struct target_access access =
        session_own_access(session, tested->target->scratch || load_spec_writes(set->spec));
    bool overwritten = is_overwritten(session, tested, range);
    access.cached = set->spec->load.cached;
    bool suits = access.cached || tested->direct;
    judged->file_system = suits ? tested->target->node.st_dev : (dev_t)-1;
    FOR_EACH (struct load_file, file, set->files) {
        if (file->target && file->target != tested->target && access.write &&
            guard_reads_first(access.guard, overwritten) &&
            !read_ranges(session, session_target_with(session, file->target),
                         (span_list){&file->range, 1}, error))
            return false;
        if (!file->target && !(file->made && access.dry_run) &&
            !(interrupt_check(error) &&
              set_file_judge(file, &access, overwritten, judged, &session->document->plan, error)))
            return false;
    }
    return true;
}

static bool judge_sets(struct session *session, struct error *error)
{
    struct judged_files judged = {0};
    bool ok = true;
    FOR_EACH (const struct file_set, set, session->file_sets)
        ok = ok && judge_set(session, set, &judged, error);
    judged_files_free(&judged);
    return ok;
}

/* Those that are targets have been filled as such. */
static bool fill_set(struct session *session, struct phase *fillings, const struct file_set *set,
                     struct error *error)
{
    const struct session_target *tested = set->tested;
    const struct used_range *range = used_range_of(tested, set->spec);
    load_files files = {0};
    if (!(tested->target->scratch ? range->filled : set->spec->fill == FILL_ONLY))
        return true;
    FOR_EACH (const struct load_file, file, set->files)
        if (!file->target)
            *LIST_ADD(files) = *file;
    if (session->request->dry_run)
        message_add(&session->document->plan, "%s: would first WRITE all of %zu more files too.",
                    tested->id, files.count);
    bool ok = true;
    size_t most = written_files_most_filled();
    for (size_t first = 0; ok && !session->request->dry_run && first < files.count; first += most) {
        struct job_range where = {
            .target = tested->target,
            .files = {files.items + first, (size_t)min_u64(most, files.count - first)},
            .stall_ns = session->request->stall_ns};
        where.size = load_files_longest(where.files).length;
        ok = fill_records(session, fillings, tested, range, where,
                          min_u64(where.size, fill_record(session, tested)), error);
    }
    free(files.items);
    return ok;
}

static bool fill_all(struct session *session, struct error *error)
{
    struct phase fillings = {0};
    bool ok = true;
    FOR_EACH (const struct session_target, tested, session->targets)
        ok = ok && fill_ranges(session, &fillings, tested, error);
    FOR_EACH (const struct file_set, set, session->file_sets)
        ok = ok && fill_set(session, &fillings, set, error);
    ok = ok && run_fillings(session, &fillings, error);
    free(fillings.items);
    return ok;
}

static bool tell_verifier_of_filling(const struct session *session, struct session_target *tested,
                                     struct error *error)
{
    FOR_EACH (const struct used_range, range, tested->ranges) {
        if (!range->filled)
            continue;
        tested->verify.write_edges |= range->offset | range->size | fill_record(session, tested);
        if (!verify_add_data_kind(
                tested, &(struct job){.load.compressible_pct = range->fill_compressible_pct},
                error))
            return false;
    }
    return true;
}

bool session_prepare(struct session *session, struct error *error)
{
    const struct request *request = session->request;
    FOR_EACH (struct session_target, tested, session->targets)
        if (tested->verify.asked && !tell_verifier_of_filling(session, tested, error))
            return false;
    if (!verify_open(session, error))
        return false;
    FOR_EACH (const struct session_target, tested, session->targets)
        if (!read_first(session, tested, error))
            return false;
    if (!judge_sets(session, error))
        return false;
    FOR_EACH (const struct session_target, tested, session->targets)
        FOR_EACH (const struct used_range, range, tested->ranges)
            if (is_trimmed(request, tested, range) &&
                !(request->dry_run ? plan(session, tested, range, "DISCARD")
                                   : trim(session, tested, range, error)))
                return false;
    return fill_all(session, error);
}
