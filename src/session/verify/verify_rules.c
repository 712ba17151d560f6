/* What {VERIFY} asks of a job, and of the jobs that share its target. */
#include <inttypes.h>

#include "base/terms.h"
#include "data/data_record.h"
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

unsigned verify_data_kind(const struct verified_target *verified, double compressible_pct)
{
    unsigned kind = 0;
    while (kind < HISTORY_DATA_KINDS && verified->zeros[kind] != data_zeros(compressible_pct))
        kind++;
    return kind;
}

/* The first kind has no zeros, so any other without them is free. */
bool verify_add_data_kind(struct session_target *tested, double compressible_pct,
                          struct error *error)
{
    struct verified_target *verified = &tested->verify;
    for (unsigned kind = 1; verify_data_kind(verified, compressible_pct) == HISTORY_DATA_KINDS;
         kind++) {
        if (kind == HISTORY_DATA_KINDS)
            return FAIL(error, ERROR_USAGE,
                        "under %s, the loads on %s may have %d values of %s at "
                        "most",
                        term(TERM_VERIFY), tested->path, HISTORY_DATA_KINDS - 1,
                        term(TERM_COMPRESSIBLE));
        if (verified->zeros[kind] == 0)
            verified->zeros[kind] = data_zeros(compressible_pct);
    }
    return true;
}

static bool check_company(const struct phase *phase, const struct phase_job *fitted,
                          struct error *error)
{
    for (const struct phase_job *other = phase->items; other < fitted; other++)
        if (other->target == fitted->target && other->job.load.cached != fitted->job.load.cached &&
            (job_writes(&other->job) || job_writes(&fitted->job)))
            return FAIL(error, ERROR_USAGE,
                        "%s cannot check %s under %s and direct I/O at once, since "
                        "the kernel does not keep the two in step; give %s to all these "
                        "loads or to none",
                        term(TERM_VERIFY), fitted->target->facts.path, term(TERM_CACHED),
                        term(TERM_CACHED));
    return true;
}

bool verify_fit(struct session_target *tested, const struct phase *phase, struct error *error)
{
    struct phase_job *fitted = &phase->items[phase->count - 1];
    struct job *job = &fitted->job;
    const struct target_facts *facts = &tested->target->facts;
    if (!tested->verify.asked)
        return true;
    if (facts->kind == TARGET_NULL)
        return FAIL(error, ERROR_USAGE, "%s: %s keeps no data", term(TERM_VERIFY), facts->path);
    job->load.verify |= job_writes(job);
    if (job->load.verify && edge_divisor(job) % facts->logical_block != 0)
        return FAIL(error, ERROR_USAGE,
                    "%s checks whole sectors, so on %s %s and %s must be multiples of "
                    "%" PRIu32,
                    term(TERM_VERIFY), facts->path, term(TERM_RECORD), term(TERM_ALIGN),
                    facts->logical_block);
    fitted->number = ++tested->verify.jobs;
    if (job_writes(job))
        tested->verify.write_edges |= edge_divisor(job);
    return check_company(phase, fitted, error) &&
           verify_add_data_kind(tested, job->load.compressible_pct, error);
}
