#include "compat/fio/fio_conflicts.h"

#include <stdlib.h>

static bool differs_by_direction(const struct fio_job *job, const uint64_t *values)
{
    return fio_job_is_mixed(job) && fio_job_is_random(job) && values[IO_READ] != values[IO_WRITE];
}

static const char *find_record_conflict(const struct fio_job *job, struct error *error)
{
    if (fio_job_has_any_length(job) &&
        (job->direct || fio_job_verifies(job) || fio_job_does(job, IO_TRIM))) {
        error_set(error, ERROR_USAGE, 0,
                  "not supported: direct, verify and trims need whole sectors");
        return "bs_unaligned";
    }
    FOR_EACH_MIX_OP (op) {
        struct record_sizes sizes = fio_job_records(job, op), trims = fio_job_records(job, IO_TRIM);
        if (!fio_job_does(job, op))
            continue;
        if (op == IO_WRITE && fio_job_trims_then_writes(job) && fio_job_is_random(job))
            sizes = trims;
        if (op == IO_TRIM ? sizes.min > MOST_TRIM : sizes.max > MOST_RECORD)
            error_set(error, ERROR_USAGE, 0, "a %s has at most %s", io_op_name(op),
                      size_label(op == IO_TRIM ? MOST_TRIM : MOST_RECORD).text);
        else if (fio_job_trims_then_writes(job) && !fio_same_records(&sizes, &trims))
            error_set(error, ERROR_USAGE, 0, "not supported: a write has the size of its trim");
        else
            continue;
        return job->bssplit[op].max ? "bssplit" : job->bsrange[op].max ? "bsrange" : "bs";
    }
    return NULL;
}

static const char *find_duplicate_conflict(const struct fio_job *job, struct error *error)
{
    if (!fio_job_duplicates(job))
        return NULL;
    if (job->buffer_pattern && job->buffer_compress_percentage)
        error_set(error, ERROR_USAGE, 0,
                  "not supported: duplicates compress by zeros, not by buffer_pattern");
    else if (job->dedupe_by_set && !job->size.bytes && job->size.percent == 0)
        error_set(error, ERROR_USAGE, 0, "a working set needs size");
    else if (job->dedupe_by_set &&
             job->dedupe_percentage + job->dedupe_working_set_percentage > 100)
        error_set(error, ERROR_USAGE, 0, "with dedupe_working_set_percentage it is more than 100");
    else
        return NULL;
    return "dedupe_percentage";
}

static const char *find_pause_conflict(const struct fio_job *job, struct error *error)
{
    bool paced = false;
    FOR_EACH_MIX_OP (op)
        paced |= job->rate[op] || job->rate_iops[op];
    if (fio_job_trims_then_writes(job) && (job->thinktime_ns || job->flow)) {
        error_set(error, ERROR_USAGE, 0, "not supported: no pause parts a trim from its write");
        return job->flow ? "flow" : "thinktime";
    }
    if (job->thinktime_ns && job->iodepth > 1 && !fio_job_has_depth_of_one(job) &&
        !job->thinks_by_issues) {
        error_set(error, ERROR_USAGE, 0,
                  "not supported: with a queue, set thinktime_blocks_type=issue");
        return "thinktime";
    }
    if (job->thinktime_ns && paced && job->rate_ignore_thinktime) {
        error_set(error, ERROR_USAGE, 0, "not supported: a paced job makes up for its pauses");
        return "rate_ignore_thinktime";
    }
    return NULL;
}

/* Gives the option that cannot be had as it stands, or NULL. */
static const char *find_conflict(const struct fio_job *job, struct error *error)
{
    const char *name = differs_by_direction(job, job->blockalign)          ? "ba"
                       : differs_by_direction(job, job->percentage_random) ? "percentage_random"
                                                                           : NULL;
    if (name) {
        error_set(error, ERROR_USAGE, 0, "not supported: a mix has one value for both directions");
    } else if ((name = find_record_conflict(job, error)) ||
               (name = find_duplicate_conflict(job, error)) ||
               (name = find_pause_conflict(job, error))) {
        return name;
    } else if (job->fsync && job->fdatasync) {
        error_set(error, ERROR_USAGE, 0, "not supported together with fsync");
        name = "fdatasync";
    } else if ((job->rate[IO_READ] || job->rate[IO_WRITE]) &&
               (job->rate_iops[IO_READ] || job->rate_iops[IO_WRITE])) {
        error_set(error, ERROR_USAGE, 0, "give either rate or rate_iops");
        name = "rate_iops";
    }
    return name;
}

/* A check that could not fail, or could not pass. */
static const char *find_empty_check(const struct fio_job *job, const struct load_spec *spec,
                                    struct error *error)
{
    const char *name = job->verify_only ? "verify_only" : "verify";
    if (job->verify_only && !fio_job_verifies(job))
        error_set(error, ERROR_USAGE, 0, "it would check nothing %s",
                  job->verify_dropped ? "under ioengine=null" : "without verify");
    else if (job->verify_only && load_spec_writes(spec))
        error_set(error, ERROR_USAGE, 0, "a job that only trims leaves nothing to verify");
    else if (fio_job_only_verifies(job) &&
             spec->load.op_rates[IO_READ] + spec->load.op_rates[IO_WRITE] > 0)
        error_set(error, ERROR_USAGE, 0,
                  "not supported: what a paced mix wrote depends on the clock");
    else if (job->verify.word && text_equal(job->verify.word, "pattern") && !job->verify_pattern)
        error_set(error, ERROR_USAGE, 0, "it needs verify_pattern");
    else
        return NULL;
    return name;
}

bool fio_check_conflicts(const struct fio_job_set *set, const struct fio_job *job,
                         const struct load_spec *spec, struct error *error)
{
    const char *conflict = find_conflict(job, error);
    conflict = conflict ? conflict : find_empty_check(job, spec, error);
    return !conflict || fio_job_blame(set, job, conflict, error);
}

/* A job whose I/Os fio keeps apart from those of other such jobs, as it does under offload. */
struct serialized {
    const struct fio_clone *clone;
    const char *path; /* NULL if it names several */
};

static bool may_race(struct serialized a, struct serialized b)
{
    const struct fio_job *job = a.clone->job;
    const struct load_spec *one = &a.clone->spec, *other = &b.clone->spec;
    uint64_t size = job->filesize.most ? 0 : job->size.bytes;
    if (job == b.clone->job && size > 0 && job->offset_increment.bytes >= size)
        return false;
    return (load_spec_writes(one) || load_spec_writes(other)) &&
           !(one->load.verify && other->load.verify) &&
           (!a.path || !b.path || text_equal(a.path, b.path));
}

/* Between workers, only the verifier makes I/Os wait. */
bool fio_check_overlaps(struct fio_job_set *set, const fio_clones *clones, struct error *error)
{
    LIST(struct serialized) together = {0};
    const struct fio_job *racing = NULL;
    FOR_EACH (const struct fio_clone, clone, *clones) {
        const struct fio_job *job = clone->job;
        together.count = clone->spec.joined ? together.count : 0;
        if (!job->serialize_overlap || !job->io_submit_mode.value ||
            job->ioengine.value == ENGINE_NULL)
            continue;
        bool several = job->filename && clone->spec.load.file_count;
        struct serialized own = {clone, several ? NULL : fio_clone_path(set, clone)};
        FOR_EACH (const struct serialized, other, together)
            racing = !racing && may_race(own, *other) ? job : racing;
        *LIST_ADD(together) = own;
    }
    free(together.items);
    if (!racing)
        return true;
    error_set(error, ERROR_USAGE, 0,
              "not supported: only verify keeps apart the I/Os of different jobs; "
              "set it, or leave out io_submit_mode=offload");
    return fio_job_blame(set, racing, "serialize_overlap", error);
}
