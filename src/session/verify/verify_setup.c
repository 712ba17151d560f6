/* Before the first write: what --verify asks of the jobs, and the memory for their writes. */
#include <inttypes.h>
#include <string.h>

#include "base/terms.h"
#include "data/data_record.h"
#include "platform/host.h"
#include "process/process.h"
#include "session/session.h"
#include "target/trim.h"

#define BUCKETS_IN_ALL (1U << 16)

static const char *path_of(const struct checked_file *file)
{
    return file->closed ? file->closed->path : file->tested->path;
}

static uint64_t record_divisor(const struct job *job)
{
    struct record_sizes reads = job_record_sizes(job, IO_READ);
    struct record_sizes writes = job_record_sizes(job, IO_WRITE);
    return common_divisor(record_sizes_divisor(&reads), record_sizes_divisor(&writes));
}

/* Every I/O of the job begins and ends at a multiple of this. */
static uint64_t edge_divisor(const struct job *job)
{
    uint64_t divisor =
        common_divisor(common_divisor(job->offset, job_gap(job)), record_divisor(job));
    if (!job_is_sequential(job) && !job->load.each_once)
        return common_divisor(divisor, job_length_step(job));
    if (job->record_min == job->record_max && !job->records[0])
        return divisor;
    return common_divisor(common_divisor(divisor, job->load.align), job->size);
}

unsigned verify_data_kind(const struct verified_target *verified, const struct job *job)
{
    struct data_pattern pattern = job_data_pattern(job);
    unsigned kind = 0;
    while (kind < HISTORY_DATA_KINDS &&
           (verified->zeros[kind] != data_zeros(job->load.compressible_pct) ||
            memcmp(&verified->patterns[kind], &pattern, sizeof pattern) != 0))
        kind++;
    return kind;
}

/* The first kind has no zeros and no pattern, so any other without them is free. */
bool verify_add_data_kind(struct session_target *tested, const struct job *job, struct error *error)
{
    struct verified_target *verified = &tested->verify;
    for (unsigned kind = 1; verify_data_kind(verified, job) == HISTORY_DATA_KINDS; kind++) {
        if (kind == HISTORY_DATA_KINDS)
            return FAIL(error, ERROR_USAGE,
                        "under %s, the loads on %s may have %d values of %s at "
                        "most, patterns included",
                        term(TERM_VERIFY), tested->path, HISTORY_DATA_KINDS - 1,
                        term(TERM_COMPRESSIBLE));
        if (verified->zeros[kind] == 0 && verified->patterns[kind].length == 0) {
            verified->zeros[kind] = data_zeros(job->load.compressible_pct);
            verified->patterns[kind] = job_data_pattern(job);
        }
    }
    return true;
}

static bool uses(const struct session *session, const struct phase_job *fitted,
                 const struct checked_file *file)
{
    for (size_t i = 0; i < job_file_count(&fitted->job); i++)
        if (verify_file_of(session, fitted, i) == file)
            return true;
    return false;
}

static bool check_other_loads(const struct session *session, const struct phase *phase,
                              const struct job *job, const struct checked_file *file,
                              struct error *error)
{
    for (const struct phase_job *other = phase->items; other < phase->items + phase->count - 1;
         other++)
        if (other->job.load.cached != job->load.cached &&
            (job_writes(&other->job) || job_writes(job)) && uses(session, other, file))
            return FAIL(error, ERROR_USAGE,
                        "%s cannot check %s under %s and direct I/O at once, since "
                        "the kernel does not keep the two in step; give %s to all these "
                        "loads or to none",
                        term(TERM_VERIFY), path_of(file), term(TERM_CACHED), term(TERM_CACHED));
    return true;
}

/* It starts afresh in each record, and nothing remembers where a record began. */
static bool pattern_is_known_everywhere(const struct job *job)
{
    struct data_pattern pattern = job_data_pattern(job);
    return pattern.length == 0 || pattern.record > 0 ||
           (pattern.offset_count == 0 && edge_divisor(job) % pattern.length == 0);
}

static bool fit_part(const struct checked_file *file, const struct job *job, struct error *error)
{
    struct session_target *tested = file->tested;
    const struct target_facts *facts = &tested->target->facts;
    if (facts->kind == TARGET_NULL)
        return FAIL(error, ERROR_USAGE, "%s: %s keeps no data", term(TERM_VERIFY), facts->path);
    if (job->load.verify && edge_divisor(job) % facts->logical_block != 0)
        return FAIL(error, ERROR_USAGE,
                    "%s checks whole sectors, so on %s %s and %s must be multiples of "
                    "%" PRIu32,
                    term(TERM_VERIFY), facts->path, term(TERM_RECORD), term(TERM_ALIGN),
                    facts->logical_block);
    if (job->load.verify && !pattern_is_known_everywhere(job))
        return FAIL(error, ERROR_USAGE,
                    "%s cannot tell where the pattern starts in what was written; give it a length "
                    "that divides every record and offset, and no %%o, or use one %s",
                    term(TERM_VERIFY), term(TERM_RECORD));
    if (job->load.duplicate_pct > 0)
        return FAIL(error, ERROR_USAGE,
                    "a load verifies %s, and data that can be verified has no duplicates",
                    path_of(file));
    if (job_writes(job))
        tested->verify.write_edges |= edge_divisor(job);
    return !job_writes(job) || verify_add_data_kind(tested, job, error);
}

bool verify_fit(const struct session *session, const struct phase *phase, struct error *error)
{
    struct phase_job *fitted = &phase->items[phase->count - 1];
    size_t files = job_file_count(&fitted->job), asked = 0;
    for (size_t i = 0; i < files; i++) {
        const struct checked_file *file = verify_file_of(session, fitted, i);
        if (file) {
            asked++;
            fitted->number = (uint32_t)max_u64(fitted->number, file->tested->verify.jobs + 1);
        }
    }
    if (asked < files)
        return asked == 0 || !job_writes(&fitted->job) ||
               FAIL(error, ERROR_USAGE,
                    "another load verifies some of the files that %s writes, so it needs %s too",
                    fitted->spec->name, term(TERM_VERIFY));
    fitted->job.load.verify |= job_writes(&fitted->job);
    for (size_t i = 0; i < files; i++) {
        const struct checked_file *file = verify_file_of(session, fitted, i);
        struct phase_job part = session_job_part(fitted, i);
        file->tested->verify.jobs = fitted->number;
        if (!fit_part(file, &part.job, error) ||
            !check_other_loads(session, phase, &part.job, file, error))
            return false;
    }
    return true;
}

static unsigned block_shift(const struct checked_file *file)
{
    return (unsigned)__builtin_ctzll(file->tested->verify.write_edges | MOST_RECORD);
}

/* Many files share the I/Os in flight, so each needs fewer. */
static unsigned bucket_count(const struct verified_run *run)
{
    unsigned count = MOST_OVERLAP_BUCKETS;
    while (count > LEAST_OVERLAP_BUCKETS && run->files.count > BUCKETS_IN_ALL / count)
        count /= 2;
    return count;
}

static uint64_t state_bytes(const struct verified_run *run)
{
    return sizeof(struct verified_file) + bucket_count(run) * sizeof(void *);
}

static uint64_t most_needed(const struct verified_run *run)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct checked_file, file, run->files)
        bytes +=
            CACHE_LINE + state_bytes(run) + history_most_bytes(file->written, block_shift(file));
    return bytes;
}

static bool choose_size(const struct session *session, uint64_t *size, struct error *error)
{
    uint64_t asked = session->request->verify_memory;
    uint64_t available = min_u64(host_available_memory(), SIZE_MAX / 2);
    *size = min_u64(*size, asked ? asked : min_u64(DEFAULT_VERIFY_MEMORY, available / 2));
    return *size <= available ||
           FAIL(error, ERROR_USAGE, "%s could need %s, but %s of memory is available; %s",
                term(TERM_VERIFY), size_label(*size).text, size_label(available).text,
                term(TERM_LESS_VERIFY_MEMORY));
}

static bool open_file(const struct verified_run *run, struct checked_file *file)
{
    const struct verified_target *verified = &file->tested->verify;
    const struct target_facts *facts = &file->tested->target->facts;
    struct verified_file *state = file->state = history_pool_take(run->pool, state_bytes(run));
    if (!state || !history_init(&state->history, run->pool, file->written, block_shift(file)))
        return false;
    state->history.patterns = verified->patterns;
    memcpy(state->history.zeros, verified->zeros, sizeof verified->zeros);
    overlap_queue_init(&state->queue, (void *)(state + 1), bucket_count(run));
    state->path = path_of(file);
    state->block = facts->logical_block;
    state->trims_to_zeros = target_trims_to_zeros(facts);
    /* The files of workers have no names, so their faults are listed as those of one. */
    size_t place = file->target ? verified->first_file : (size_t)(file - run->files.items);
    state->base = place * run->file_stride;
    return true;
}

static void plan(const struct session *session, uint64_t size)
{
    FOR_EACH (const struct session_target, tested, session->targets)
        if (tested->verify.asked && tested->verify.write_edges)
            message_add(&session->document->plan,
                        "%s: would at the end read back all that was written, and take at most %s "
                        "of memory in all to remember it.",
                        tested->id, size_label(size).text);
}

bool verify_open(struct session *session, struct error *error)
{
    uint64_t size = most_needed(&session->verify);
    if (size == 0)
        return !session->request->verify_memory ||
               FAIL(error, ERROR_USAGE, "--verify-memory needs a load with --verify");
    if (!choose_size(session, &size, error))
        return false;
    struct history_pool *pool = session->verify.pool = process_map_shared((size_t)size, error);
    if (!pool)
        return false;
    history_pool_init(pool, size);
    FOR_EACH (struct checked_file, file, session->verify.files)
        if (!open_file(&session->verify, file))
            return FAIL(
                error, ERROR_USAGE,
                "%s of memory is too little to verify writes of %s over %s of %s; lower %s%s",
                size_label(size).text, size_label(UINT64_C(1) << block_shift(file)).text,
                size_label(file->written.length).text, path_of(file), term(TERM_SIZE),
                term(TERM_OR_RAISE_VERIFY_MEMORY));
    if (session->request->dry_run)
        plan(session, size);
    return true;
}
