/* Before the first write: what --verify asks of the jobs, and the memory for their writes. */
#include <inttypes.h>
#include <string.h>

#include "base/terms.h"
#include "data/data_record.h"
#include "platform/host.h"
#include "process/process.h"
#include "session/session.h"

static uint64_t record_divisor(const struct job *job)
{
    struct record_sizes reads = job_record_sizes(job, IO_READ);
    struct record_sizes writes = job_record_sizes(job, IO_WRITE);
    return common_divisor(record_sizes_divisor(&reads), record_sizes_divisor(&writes));
}

/* Every I/O of the job begins and ends at a multiple of this. */
static uint64_t edge_divisor(const struct job *job)
{
    uint64_t divisor = common_divisor(job->offset, record_divisor(job));
    if (!job_is_sequential(job) && !job->load.each_once)
        return common_divisor(divisor, job->load.align);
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

static bool check_company(const struct phase *phase, const struct phase_job *fitted,
                          struct error *error)
{
    for (const struct phase_job *other = phase->items; other < phase->items + phase->count - 1;
         other++)
        if (phase_job_uses(other, fitted->target) &&
            other->job.load.cached != fitted->job.load.cached &&
            (job_writes(&other->job) || job_writes(&fitted->job)))
            return FAIL(error, ERROR_USAGE,
                        "%s cannot check %s under %s and direct I/O at once, since "
                        "the kernel does not keep the two in step; give %s to all these "
                        "loads or to none",
                        term(TERM_VERIFY), fitted->target->facts.path, term(TERM_CACHED),
                        term(TERM_CACHED));
    return true;
}

/* It starts afresh in each record, and nothing remembers where a record began. */
static bool pattern_is_known_everywhere(const struct job *job)
{
    struct data_pattern pattern = job_data_pattern(job);
    return pattern.length == 0 || pattern.record > 0 ||
           (pattern.offset_count == 0 && edge_divisor(job) % pattern.length == 0);
}

static bool fit_part(struct session_target *tested, const struct phase *phase,
                     const struct phase_job *fitted, struct error *error)
{
    const struct job *job = &fitted->job;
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
    tested->verify.jobs = fitted->number;
    if (job_writes(job))
        tested->verify.write_edges |= edge_divisor(job);
    return check_company(phase, fitted, error) &&
           (!job_writes(job) || verify_add_data_kind(tested, job, error));
}

bool verify_fit(const struct session *session, const struct phase *phase, struct error *error)
{
    struct phase_job *fitted = &phase->items[phase->count - 1];
    size_t files = job_file_count(&fitted->job), asked = 0;
    for (size_t i = 0; i < files; i++) {
        struct phase_job part = session_job_part(fitted, i);
        const struct session_target *tested =
            part.target ? session_target_of(session, &part) : NULL;
        if (tested && tested->verify.asked) {
            asked++;
            fitted->number = (uint32_t)max_u64(fitted->number, tested->verify.jobs + 1);
        }
    }
    if (asked < files)
        return asked == 0 || !job_writes(&fitted->job) ||
               FAIL(error, ERROR_USAGE,
                    "another load verifies some of the files that %s writes, so it needs %s too",
                    fitted->spec->name, term(TERM_VERIFY));
    fitted->job.load.verify |= job_writes(&fitted->job);
    for (size_t i = 0; i < files; i++) {
        struct phase_job part = session_job_part(fitted, i);
        if (!fit_part(session_target_of(session, &part), phase, &part, error))
            return false;
    }
    return true;
}

static unsigned block_shift(const struct session_target *tested)
{
    return (unsigned)__builtin_ctzll(tested->verify.write_edges | MOST_RECORD);
}

static uint64_t files_bytes(const struct session_target *tested)
{
    return tested->files_open * sizeof(struct verified_file);
}

static uint64_t most_needed(const struct session *session)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct session_target, tested, session->targets)
        if (tested->verify.asked)
            bytes += CACHE_LINE + files_bytes(tested) +
                     tested->files_open *
                         history_most_bytes(session_written_span(tested), block_shift(tested));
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

static bool open_files(struct history_pool *pool, struct session_target *tested)
{
    struct verified_file *files = history_pool_take(pool, files_bytes(tested));
    for (unsigned i = 0; files && i < tested->files_open; i++) {
        if (!history_init(&files[i].history, pool, session_written_span(tested),
                          block_shift(tested)))
            return false;
        files[i].history.patterns = tested->verify.patterns;
        memcpy(files[i].history.zeros, tested->verify.zeros, sizeof tested->verify.zeros);
    }
    tested->verify.files = files;
    return files != NULL;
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
    uint64_t size = most_needed(session);
    if (size == 0)
        return !session->request->verify_memory ||
               FAIL(error, ERROR_USAGE, "--verify-memory needs a load with --verify");
    if (!choose_size(session, &size, error))
        return false;
    struct history_pool *pool = session->verify.pool = process_map_shared((size_t)size, error);
    if (!pool)
        return false;
    history_pool_init(pool, size);
    FOR_EACH (struct session_target, tested, session->targets)
        if (tested->verify.asked && !open_files(pool, tested))
            return FAIL(
                error, ERROR_USAGE,
                "%s of memory is too little to verify writes of %s over %s of %s; lower %s%s",
                size_label(size).text, size_label(UINT64_C(1) << block_shift(tested)).text,
                size_label(session_written_span(tested).length).text, tested->path, term(TERM_SIZE),
                term(TERM_OR_RAISE_VERIFY_MEMORY));
    if (session->request->dry_run)
        plan(session, size);
    return true;
}
