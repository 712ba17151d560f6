#include "compat/fio/fio_job.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

char *fio_keep(struct fio_job_set *set, const char *text)
{
    size_t size = strlen(text) + 1;
    return *LIST_ADD(set->strings) = memcpy(memory_zeroed(size, 1), text, size);
}

void fio_job_set_free(struct fio_job_set *set)
{
    FOR_EACH (struct fio_job, job, set->jobs)
        free(job->settings.items);
    FOR_EACH (char *, string, set->strings)
        free(*string);
    free(set->jobs.items);
    free(set->globals.items);
    free(set->files.items);
    free(set->strings.items);
    *set = (struct fio_job_set){0};
}

bool fio_job_is_random(const struct fio_job *job)
{
    return job->rw.value >= FIO_RANDREAD;
}

bool fio_job_does(const struct fio_job *job, enum io_op op)
{
    unsigned rw = job->rw.value % FIO_RANDREAD;
    if (rw == FIO_RW)
        return mix_pct(mix_of_reads((uint32_t)job->rwmixread), op) > 0;
    if (rw == FIO_TRIMWRITE)
        return op != IO_READ;
    return op == (rw == FIO_READ ? IO_READ : rw == FIO_TRIM ? IO_TRIM : IO_WRITE);
}

bool fio_job_verifies(const struct fio_job *job)
{
    return job->verify.word ? job->verify.value : job->verify_pattern != NULL;
}

bool fio_job_is_mixed(const struct fio_job *job)
{
    return fio_job_does(job, IO_READ) && fio_job_does(job, IO_WRITE);
}

bool fio_job_trims_then_writes(const struct fio_job *job)
{
    return fio_job_does(job, IO_TRIM) && fio_job_does(job, IO_WRITE);
}

bool fio_job_only_verifies(const struct fio_job *job)
{
    return job->verify_only && fio_job_does(job, IO_WRITE);
}

bool fio_job_duplicates(const struct fio_job *job)
{
    return job->dedupe_percentage && fio_job_does(job, IO_WRITE) && !fio_job_verifies(job);
}

bool fio_job_has_depth_of_one(const struct fio_job *job)
{
    return job->ioengine.value == ENGINE_SYNC && !job->io_submit_mode.value;
}

uint32_t fio_job_tolerated(const struct fio_job *job)
{
    uint32_t ops = job->continue_on_error.value;
    ops |= job->ignore_error[IO_READ][0] ? 1U << IO_READ : 0;
    ops |= job->ignore_error[IO_WRITE][0] ? 1U << IO_WRITE : 0;
    return ops & 1U << IO_WRITE && fio_job_does(job, IO_TRIM) ? ops | 1U << IO_TRIM : ops;
}

double fio_job_compressible_pct(const struct fio_job *job)
{
    return job->zero_buffers && !job->buffer_pattern ? 100
                                                     : (double)job->buffer_compress_percentage;
}

struct record_sizes fio_job_records(const struct fio_job *job, enum io_op op)
{
    return job->bssplit[op].max   ? job->bssplit[op]
           : job->bsrange[op].max ? job->bsrange[op]
                                  : (struct record_sizes){.min = job->bs[op], .max = job->bs[op]};
}

uint64_t fio_job_least_record(const struct fio_job *job)
{
    uint64_t least = UINT64_MAX;
    FOR_EACH_MIX_OP (op)
        least = min_u64(least, fio_job_records(job, op).min);
    return least;
}

bool fio_job_has_any_length(const struct fio_job *job)
{
    bool ranges = false;
    FOR_EACH_MIX_OP (op) {
        struct record_sizes sizes = fio_job_records(job, op);
        ranges |= fio_job_does(job, op) && sizes.count == 0 && sizes.min < sizes.max;
    }
    return ranges && job->bs_unaligned;
}

bool fio_same_records(const struct record_sizes *a, const struct record_sizes *b)
{
    char one[RECORD_TEXT_LIMIT], other[RECORD_TEXT_LIMIT];
    record_sizes_format(a, one);
    record_sizes_format(b, other);
    return text_equal(one, other);
}

static const struct fio_setting *last_named(const struct fio_setting *settings, size_t count,
                                            const char *name)
{
    while (count-- > 0)
        if (text_equal(settings[count].name, name))
            return &settings[count];
    return NULL;
}

const struct fio_setting *fio_job_setting(const struct fio_job_set *set, const struct fio_job *job,
                                          const char *name)
{
    const struct fio_setting *own = last_named(job->settings.items, job->settings.count, name);
    return own ? own : last_named(set->globals.items, job->globals, name);
}

bool fio_blame(const struct fio_setting *setting, struct error *error)
{
    error_prefix(error, "%s%s%s%.200s: ", setting->where, setting->name, setting->value ? "=" : "",
                 setting->value ? setting->value : "");
    return false;
}

bool fio_job_blame(const struct fio_job_set *set, const struct fio_job *job, const char *name,
                   struct error *error)
{
    const struct fio_setting *setting = fio_job_setting(set, job, name);
    if (setting)
        return fio_blame(setting, error);
    error_prefix(error, "%sjob %.200s: ", job->where, job->name);
    return false;
}
