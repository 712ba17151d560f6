#include "session/job_fit.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/terms.h"
#include "engine/engine_choice.h"
#include "load/settings.h"
#include "phase/generators/tiling.h"
#include "target/trim.h"

#define DEFAULT_ALIGN (4 * KIB)
#define DEFAULT_RANDOM_MAX (32 * KIB)
#define DEFAULT_SEQUENTIAL (128 * KIB)

static bool check_multiple(const char *option, uint64_t bytes, const struct job *job,
                           const struct target_facts *facts, struct error *error)
{
    /* The page cache takes any length, but a raw node has none, and a trim passes it by. */
    return bytes % facts->logical_block == 0 ||
           (job->load.cached && facts->kind != TARGET_CHARACTER && !job_does(job, IO_TRIM)) ||
           FAIL(error, ERROR_USAGE,
                "%s %" PRIu64 " does not suit %s, which moves whole sectors; use a multiple of "
                "%" PRIu32,
                option, bytes, facts->path, facts->logical_block);
}

static bool check_sizes(const struct record_sizes *sizes, const struct job *job,
                        const struct target_facts *facts, struct error *error)
{
    for (unsigned i = 0; i < sizes->count; i++)
        if (!check_multiple(term(TERM_RECORD), sizes->shares[i].bytes, job, facts, error))
            return false;
    return check_multiple(term(TERM_RECORD), sizes->min, job, facts, error) &&
           check_multiple(term(TERM_RECORD), sizes->max, job, facts, error);
}

static uint64_t logical_block(const struct job_range *where)
{
    return max_u64(where->logical_block, where->target->facts.logical_block);
}

static uint64_t natural_block(const struct job_range *where)
{
    uint64_t physical = max_u64(where->physical_block, where->target->facts.physical_block);
    return round_up(max_u64(DEFAULT_ALIGN, physical), logical_block(where));
}

static struct record_sizes read_sizes(const struct load_spec *spec, const struct job_range *where)
{
    bool sequential = test_is_sequential(spec->load.test);
    struct record_sizes sizes = spec->records;
    if (sizes.max == 0) {
        /* A stripe's "physical block" can be megabytes; the default records stay a disk's. */
        sizes.min = natural_block(where) <= DEFAULT_RANDOM_MAX
                        ? natural_block(where)
                        : round_up(DEFAULT_ALIGN, logical_block(where));
        sizes.max = round_up(sequential ? DEFAULT_SEQUENTIAL : DEFAULT_RANDOM_MAX, sizes.min);
    }
    if (sequential && sizes.count == 0)
        sizes.min = sizes.max;
    return sizes;
}

static bool lies_end_to_end(const struct job *job)
{
    return job_is_sequential(job) || job->load.each_once;
}

/* A range of lengths goes up in steps of the alignment, so it may stop short of its end. */
static void end_on_a_step(struct record_sizes *sizes, uint32_t align)
{
    if (sizes->count == 0)
        sizes->max -= (sizes->max - sizes->min) % align;
}

static bool fit_records(const struct load_spec *spec, const struct job_range *where,
                        struct job *job, struct error *error)
{
    const struct target_facts *facts = &where->target->facts;
    struct record_sizes reads = read_sizes(spec, where);
    struct record_sizes writes = spec->write_records.max ? spec->write_records : reads;
    if (!check_sizes(&reads, job, facts, error) || !check_sizes(&writes, job, facts, error) ||
        !check_multiple(term(TERM_ALIGN), spec->load.align, job, facts, error) ||
        !check_multiple("a gap of", job_gap(job), job, facts, error))
        return false;
    uint64_t divisor = common_divisor(record_sizes_divisor(&reads), record_sizes_divisor(&writes));
    job->record_min = (uint32_t)min_u64(reads.min, writes.min);
    job->load.align =
        (uint32_t)(spec->load.align_record ? job->record_min
                   : spec->load.align      ? spec->load.align
                                           : common_divisor(natural_block(where), divisor));
    job->load.align_record = spec->load.align_record && reads.count > 0 && !lies_end_to_end(job);
    end_on_a_step(&reads, job_length_step(job));
    end_on_a_step(&writes, job_length_step(job));
    job->record_max = (uint32_t)max_u64(reads.max, writes.max);
    if (reads.count > 0 || spec->write_records.max)
        record_sizes_format(&reads, job->records);
    if (spec->write_records.max)
        record_sizes_format(&writes, job->write_records);
    return true;
}

static bool check_alignment(const struct job *job, const char *path, struct error *error)
{
    struct record_sizes reads = job_record_sizes(job, IO_READ);
    struct record_sizes writes = job_record_sizes(job, IO_WRITE);
    uint64_t divisor = common_divisor(record_sizes_divisor(&reads), record_sizes_divisor(&writes));
    uint64_t step = job->load.align_record ? job->record_max : job->load.align;
    uint64_t first = job->load.align_to_range ? job->offset : round_up(job->offset, step);
    /* In fio an alignment is not for sequential I/Os, so there any gap will do. */
    divisor = common_divisor(divisor, job->load.align_to_range ? 0 : job_gap(job));
    if (lies_end_to_end(job) && (divisor % job->load.align != 0 || first != job->offset))
        return FAIL(error, ERROR_USAGE,
                    "records that cover the range lie end to end, so they cannot all start at "
                    "multiples of %s; change %s, %s or %s",
                    size_label(job->load.align).text, term(TERM_ALIGN), term(TERM_RECORD),
                    term(TERM_OFFSET));
    return first + job->record_max <= job->offset + job->size ||
           FAIL(error, ERROR_USAGE,
                "the range of %s at offset %" PRIu64 " of %s has no room for a record of %s at a "
                "multiple of %s; lower %s or widen the range",
                size_label(job->size).text, job->offset, path, size_label(job->record_max).text,
                size_label(step).text, term(TERM_ALIGN));
}

static bool check_range(const struct load_spec *spec, const struct job *job, const char *path,
                        struct error *error)
{
    bool split = lies_end_to_end(job) && job->load.stream == STREAM_SPLIT;
    if (job->size / (split ? job->load.workers : 1) < job->record_max)
        return FAIL(
            error, ERROR_USAGE,
            "the range of %s on %s is smaller than a record of %s%s; lower %s or widen the range",
            size_label(job->size).text, path, size_label(job->record_max).text,
            split ? " for each worker" : "", term(TERM_RECORD));
    return test_is_sequential(job->load.test) || (!spec->load.align && !spec->load.align_record) ||
           check_alignment(job, path, error);
}

static bool check_regions(const struct job *job, const struct job_range *where, struct error *error)
{
    uint64_t size = job->size;
    FOR_EACH (const struct load_file, file, where->files)
        size = min_u64(size, file->range.length);
    struct skew skew = job_skew(job);
    uint64_t end = skew.count ? span_end(skew_region(&skew, skew.count - 1, size)) : 0;
    return end <= size ||
           FAIL(error, ERROR_USAGE,
                "the regions of the skew take %s, but the range on %s has only %s",
                size_label(end).text, where->target->facts.path, size_label(size).text);
}

static double mean_record(const struct job *job)
{
    double mean = 0;
    FOR_EACH_MIX_OP (op) {
        struct record_sizes sizes = job_record_sizes(job, op);
        mean += record_sizes_mean(&sizes) * mix_pct(job_drawn_mix(job), op) / 100;
    }
    return mean;
}

static void limit_count(struct job *job, double count)
{
    uint64_t whole = (uint64_t)fmin(ceil(count), 0x1p62);
    job->load.count = job->load.count ? min_u64(job->load.count, whole) : whole;
}

/* Passes and bytes become a count, and bytes a second a rate: the loops know only those. */
static void fit_limits(const struct load_spec *spec, struct job *job)
{
    double each_covers = job->load.stream == STREAM_SAME ? job->load.workers : 1;
    if (spec->load.passes) {
        double count = (double)spec->load.passes * (double)tiling_records(job) * each_covers;
        if (spec->load.count && (double)spec->load.count < count)
            job->load.passes = 0;
        limit_count(job, count);
    }
    if (spec->bytes)
        limit_count(job, (double)spec->bytes / mean_record(job));
    if (!job->load.time_ns && !job->load.count)
        job->load.time_ns = DEFAULT_TIME_NS;
    double rate = (double)spec->max_rate / mean_record(job);
    if (rate > 0 && (job->load.rate == 0 || rate < job->load.rate))
        job->load.rate = rate;
}

static bool check_pace(const struct load_spec *spec, const struct job *job, struct error *error)
{
    if (job->load.rate == 0 || !job->load.time_ns ||
        job->load.rate * (double)job->load.time_ns >= 1e9)
        return true;
    if (job->load.rate != spec->load.rate)
        return FAIL(error, ERROR_USAGE, "at %s %s no I/O is due within %s; raise %s",
                    term(TERM_MAX_RATE), rate_label((double)spec->max_rate).text,
                    duration_label(job->load.time_ns).text, term(TERM_TIME));
    return FAIL(error, ERROR_USAGE, "at %s %.10g no I/O is due within %s; raise %s",
                term(TERM_RATE), job->load.rate, duration_label(job->load.time_ns).text,
                term(TERM_TIME));
}

/* An engine trims all of its files by one kind of call. */
static bool check_trims(const struct job *job, const struct target *target, struct error *error)
{
    FOR_EACH (const struct load_file, file, job->files) {
        bool is_hole = !file->target || target_trims_to_zeros(&file->target->facts);
        if (is_hole != target_trims_to_zeros(&target->facts))
            return FAIL(error, ERROR_USAGE,
                        "one load cannot trim both files and devices; give %s a load of its own",
                        file->path);
        if (file->target && !target_check_trim(file->target, error))
            return false;
    }
    return target_check_trim(target, error) &&
           check_multiple(term(TERM_OFFSET), job->offset, job, &target->facts, error);
}

static bool check_target(const struct job *job, const struct target *target, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    char byte;
    if (job->load.engine == ENGINE_NULL && !job->load.poll)
        return true;
    if (job_does(job, IO_TRIM) && !check_trims(job, target, error))
        return false;
    if (job->load.poll && !facts->can_poll)
        return FAIL(error, ERROR_USAGE,
                    "%s: %s has no polled queue; for NVMe, load the driver with nvme.poll_queues=N",
                    term(TERM_POLL), facts->path);
    if (facts->kind == TARGET_NULL && job_does(job, IO_READ) && pread(target->fd, &byte, 1, 0) == 0)
        return FAIL(error, ERROR_USAGE, "%s has nothing to read; use /dev/zero", facts->path);
    if (facts->kind == TARGET_NULL && job->load.sync_every)
        return FAIL(error, ERROR_USAGE, "%s: %s cannot be flushed", term(TERM_SYNC), facts->path);
    if (facts->kind == TARGET_NVME && job->load.cached)
        return FAIL(error, ERROR_USAGE, "%s has no page cache; %s or use its block node",
                    facts->path, term(TERM_GO_DIRECT));
    if (facts->kind == TARGET_CHARACTER && job->load.write_sync)
        return FAIL(error, ERROR_USAGE,
                    "%s does not reach the cache of a raw node such as %s; use %s 1",
                    term(TERM_DSYNC), facts->path, term(TERM_SYNC));
    return !job->load.sync_every || target_check_flush(target, error);
}

/* The records have been fitted to the longest file, and the limits are those of them all. */
static void fit_files(const struct job_range *where, struct job *job)
{
    job->files = where->files;
    job->load.file_count = (uint32_t)job->files.count;
    if (job->files.count == 0)
        return;
    if (job->load.file_service == SERVICE_AUTO)
        job->load.file_service = job_is_sequential(job) ? SERVICE_SEQUENTIAL : SERVICE_RANDOM;
    job->size = 0;
    FOR_EACH (const struct load_file, file, job->files)
        job->size += file->range.length;
}

bool job_fit(const struct load_spec *spec, const struct job_range *where, struct job *job,
             struct error *error)
{
    *job = (struct job){
        .load = load_with_defaults(spec),
        .offset = where->offset,
        .size = where->size,
        .stall_ns = where->stall_ns ? where->stall_ns : DEFAULT_IO_STALL_NS,
        .flush_stall_ns = where->stall_ns ? where->stall_ns : PATIENT_STALL_NS,
        .prefill = spec->fill == FILL_ALWAYS,
    };
    if (job->load.file_per_worker)
        job->load.stream = STREAM_SAME;
    if (job->load.loops == 1)
        job->load.loops = 0;
    if (job_is_sequential(job))
        job->load.each_once = false;
    job->load.unflushed |= job_writes(job) && where->target->facts.no_flush[0];
    if (!fit_records(spec, where, job, error) ||
        !check_range(spec, job, where->target->facts.path, error) ||
        !check_regions(job, where, error))
        return false;
    fit_files(where, job);
    fit_limits(spec, job);
    if (spec->depth_optional)
        engines_explain_depth(job, where->target);
    if (spec->poll_optional)
        engines_explain_polling(job, &where->target->facts);
    return check_pace(spec, job, error) && check_target(job, where->target, error) &&
           engines_choose(job, where->target, error);
}
