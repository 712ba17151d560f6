/* Fits loads to the open targets as phases, and says what a phase would do. */
#include <inttypes.h>
#include <math.h>

#include "base/terms.h"
#include "engine/engine_choice.h"
#include "phase/generators/tiling.h"
#include "session/file_sets.h"
#include "session/job_fit.h"
#include "session/session.h"

#define MOST_WRITES_PER_READ 32
#define MOST_TRIMS_PER_S 1e6
#define PART_LIMIT 512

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
    if (!spec->needs_whole_sectors)
        return true;
    FOR_EACH (const struct session_target, tested, session->targets) {
        uint32_t sector = tested->target->facts.logical_block;
        if (spec->records.min % sector == 0)
            continue;
        message_add_once(&session->document->notes,
                         "The loads with records of %s are left out: %s has sectors of %s.",
                         size_label(spec->records.min).text, tested->path, size_label(sector).text);
        return false;
    }
    return true;
}

/*
 * The most I/Os that the job's time allows. Behind a write-back cache a target writes far faster
 * than it reads. But without some bound, a minute's test would wait for a day's reading.
 */
static double most_ios_in_time(const struct job *job, double read_rate)
{
    double per_second =
        read_rate > 0 ? MOST_WRITES_PER_READ * read_rate / job->record_min : INFINITY;
    /* A trim moves nothing, so the speed of reading says nothing of it. */
    if (job_only_trims(job))
        per_second = MOST_TRIMS_PER_S;
    bool one_op_unpaced = (job->load.op_rates[IO_READ] > 0) != (job->load.op_rates[IO_WRITE] > 0);
    if (job->load.rate > 0 && !one_op_unpaced)
        per_second = fmin(per_second, job->load.rate);
    return per_second * ((double)job->load.time_ns + (double)job->load.warmup_ns) / NS_PER_S;
}

/* How often the job's count covers its range. */
static double counted_passes(const struct job *job, const struct target *target)
{
    /* Long trims can cover a whole disk in a few seconds. */
    if (!job_writes(job) || (!job->load.count && !job_only_trims(job)))
        return 0;
    bool repeated = job->load.stream == STREAM_SAME && job_is_sequential(job);
    double ios = job->load.count ? (double)job->load.count : INFINITY;
    if (job->load.time_ns)
        ios = fmin(ios, most_ios_in_time(job, target->unpaused_rate));
    return ios / (double)tiling_records(job) / (repeated ? job->load.workers : 1);
}

/* Each that the session has open must suit the load, as if it were the only one. */
static bool range_over(const struct file_set *set, const struct load_spec *spec,
                       struct job_range *where, struct error *error)
{
    struct span longest = load_files_longest(set->files);
    where->offset = longest.offset;
    where->size = longest.length;
    FOR_EACH (const struct load_file, file, set->files) {
        if (!file->target || file->target == where->target)
            continue;
        struct job_range one = *where;
        one.target = file->target;
        if (!job_fit(spec, &one, &(struct job){0}, error))
            return false;
    }
    where->files = set->files;
    return true;
}

/* Fitting tries the engine and the trims, for which the files must be open. */
static bool fit_open(const struct session *session, const struct file_set *set,
                     struct job_range *where, struct phase_job *fitted, struct error *error)
{
    struct phase_job used = {.target = fitted->target};
    if (set)
        used.job.files = set->files;
    bool ok = session_resume_job(session, &used, error) &&
              (!set || range_over(set, fitted->spec, where, error)) &&
              job_fit(fitted->spec, where, &fitted->job, error);
    session_suspend_job(session, &used);
    return ok;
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
    const struct file_set *set = session_file_set(session, tested, spec);
    if (!fit_open(session, set, &where, fitted, error))
        return false;
    fitted->job.files_apart = set && set->apart;
    used_range_of(tested, spec)->planned_passes += counted_passes(&fitted->job, fitted->target);
    return verify_fit(session, phase, error);
}

/* A load on a target of its own has a row for each of the command's targets that it ran beside. */
static void name_for_other_loads(const struct session *session, size_t index, struct phase *phase)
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
    name_for_other_loads(session, index, phase);
    FOR_EACH (const struct phase_job, fitted, *phase)
        buffer_bytes += engines_buffer_bytes(&fitted->job);
    return phase->count == 1 ||
           engines_check_memory(buffer_bytes, "the loads that run together", error);
}

bool session_fit_to_data(const struct session *session, struct phase *phase, struct error *error)
{
    FOR_EACH (struct phase_job, fitted, *phase) {
        const struct load_spec *spec = fitted->spec;
        if (!spec->ends_with_data || spec->load.group < session->open_group)
            continue;
        const struct session_target *tested = session_target_of(session, fitted);
        struct job_range where = range_on(session, tested, spec);
        uint64_t end = round_down(tested->data_end,
                                  spec->exact_range ? 1 : tested->target->facts.logical_block);
        if (end < where.offset + fitted->job.record_max)
            return FAIL(error, ERROR_FAILED,
                        "%s has no record to read at offset %" PRIu64
                        ", since only %s of %s was written; make more room, or lower %s or %s",
                        spec->name, where.offset, size_label(end).text, tested->path,
                        term(TERM_OFFSET), term(TERM_RECORD));
        where.size = min_u64(where.size, end - where.offset);
        if (!fit_open(session, NULL, &where, fitted, error))
            return false;
    }
    return true;
}

static void describe_extent(const struct job *job, uint64_t times, char text[PART_LIMIT])
{
    text[0] = '\0';
    if (job->load.count)
        text_append(text, PART_LIMIT, "%" PRIu64 " I/O%s%s", job->load.count,
                    job->load.count == 1 ? "" : "s", job->load.time_ns ? " or " : "");
    if (job->load.time_ns)
        text_append(text, PART_LIMIT, "%s", duration_label(job->load.time_ns).text);
    if (job->load.rate > 0)
        text_append(text, PART_LIMIT, ", at %.10g a second", job->load.rate);
    if (times > 1)
        text_append(text, PART_LIMIT, ", up to %" PRIu64 " times", times);
    if (job->load.warmup_ns)
        text_append(text, PART_LIMIT, ", after %s of warm-up",
                    duration_label(job->load.warmup_ns).text);
}

static void describe_records(const struct job *job, char text[PART_LIMIT])
{
    if (job->records[0])
        text_copy(text, PART_LIMIT, job->records);
    else if (job->record_min < job->record_max)
        text_format(text, PART_LIMIT, "%s to %s", size_label(job->record_min).text,
                    size_label(job->record_max).text);
    else
        text_copy(text, PART_LIMIT, size_label(job->record_max).text);
}

static const char *verb_for(const struct job *job)
{
    if (job_does(job, IO_TRIM))
        return job_only_trims(job) ? "DISCARD" : "DISCARD and WRITE";
    return !job_writes(job) ? "read" : job_does(job, IO_READ) ? "read and WRITE" : "WRITE";
}

void session_plan(const struct session *session, const struct phase *phase, uint64_t times)
{
    FOR_EACH (const struct phase_job, fitted, *phase) {
        const struct job *job = &fitted->job;
        const char *name = fitted->spec->name;
        char records[PART_LIMIT], extent[PART_LIMIT];
        describe_records(job, records);
        describe_extent(job, times, extent);
        message_add(&session->document->plan,
                    "%s %s%s%s: would %s%s %s%s, within %s from offset %" PRIu64
                    "; records of %s, %" PRIu32 " worker%s at depth %" PRIu32 " (%s), %s.",
                    test_names[job->load.test], fitted->id, name[0] ? " " : "", name,
                    fitted > phase->items ? "at the same time " : "", verb_for(job),
                    job->load.file_per_worker ? "a scratch file for each worker in "
                    : fitted->target->scratch ? "a scratch file in "
                                              : "",
                    fitted->target->facts.path, size_label(job->size).text, job->offset, records,
                    job->load.workers, job->load.workers == 1 ? "" : "s", job->load.depth,
                    engine_names[job->load.engine], extent);
        if (job->files.count)
            message_add(&session->document->plan,
                        "That is the first of %zu files, and the size is that of them all.",
                        job->files.count);
    }
}
