#include "compat/fio/fio_load.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/string_map.h"
#include "compat/fio/fio_order.h"
#include "compat/fio/fio_placement.h"
#include "compat/fio/fio_schedule.h"
#include "compat/fio/input/fio_data_values.h"
#include "compat/fio/input/fio_values.h"
#include "load/cpu_list.h"
#include "load/settings.h"

#define REPEATABLE_SEED 0x89

static uint64_t times(uint64_t amount, uint64_t factor)
{
    return amount > INT64_MAX / factor ? INT64_MAX : amount * factor;
}

static bool is_mixed(const struct fio_job *job)
{
    return fio_job_does(job, IO_READ) && fio_job_does(job, IO_WRITE);
}

/* The direction whose values hold, unless the job has both. */
static enum io_op main_op(const struct fio_job *job)
{
    return fio_job_does(job, IO_READ) ? IO_READ : fio_job_does(job, IO_TRIM) ? IO_TRIM : IO_WRITE;
}

static bool trims_then_writes(const struct fio_job *job)
{
    return fio_job_does(job, IO_TRIM) && fio_job_does(job, IO_WRITE);
}

static void set_test(const struct fio_job *job, struct load_spec *spec)
{
    bool two_ops = is_mixed(job) || trims_then_writes(job), random = fio_job_is_random(job);
    double random_pct = random ? (double)job->percentage_random[main_op(job)] : 0;
    struct record_sizes sizes = fio_job_records(job, main_op(job));
    /* A sequential test takes a range of lengths for its longest. */
    if (!two_ops && random_pct == 0 && (sizes.count > 0 || sizes.min == sizes.max)) {
        *spec = load_spec_of(test_of(main_op(job), false));
        return;
    }
    *spec = load_spec_of(two_ops ? TEST_MX : test_of(main_op(job), true));
    if (trims_then_writes(job))
        spec->load.mix = (struct mix){.trim_pct = 50};
    if (is_mixed(job))
        spec->load.mix = mix_of_reads((uint32_t)job->rwmixread);
    spec->load.sequential_pct = 100 - random_pct;
    spec->load.stream_per_op = is_mixed(job) && random_pct < 100;
}

static bool same_sizes(const struct record_sizes *a, const struct record_sizes *b)
{
    char one[RECORD_TEXT_LIMIT], other[RECORD_TEXT_LIMIT];
    record_sizes_format(a, one);
    record_sizes_format(b, other);
    return text_equal(one, other);
}

static bool has_any_length(const struct fio_job *job)
{
    bool ranges = false;
    FOR_EACH_MIX_OP (op) {
        struct record_sizes sizes = fio_job_records(job, op);
        ranges |= fio_job_does(job, op) && sizes.count == 0 && sizes.min < sizes.max;
    }
    return ranges && job->bs_unaligned;
}

/* fio aligns to the least record, from the start of the range. */
static void set_records(const struct fio_job *job, struct load_spec *spec)
{
    struct record_sizes writes = fio_job_records(job, IO_WRITE);
    spec->records = fio_job_records(job, main_op(job));
    spec->records.max = min_u64(spec->records.max, MOST_TRIM);
    uint64_t least = spec->records.min, divisor = record_sizes_divisor(&spec->records);
    if (is_mixed(job) && !same_sizes(&spec->records, &writes)) {
        spec->write_records = writes;
        least = min_u64(least, writes.min);
        divisor = common_divisor(divisor, record_sizes_divisor(&writes));
    }
    if (test_is_sequential(spec->load.test))
        return;
    uint64_t asked = spec->load.sequential_pct < 100 ? job->blockalign[main_op(job)] : 0;
    bool in_steps = spec->records.count == 0 && spec->records.min < spec->records.max;
    spec->load.each_once = (!job->norandommap || job->random_generator.value) &&
                           spec->load.sequential_pct == 0 && !load_is_skewed(&spec->load) &&
                           !spec->load.run_length && (!asked || asked == least);
    bool end_to_end = spec->load.each_once || spec->load.sequential_pct == 100;
    spec->load.align = (uint32_t)(asked && asked != least   ? asked
                                  : end_to_end && !in_steps ? divisor
                                                            : least);
    spec->load.align_to_range = true;
    if (!has_any_length(job))
        return;
    spec->load.each_once = false;
    spec->load.any_length = spec->load.sequential_pct < 100;
    spec->load.align = spec->load.any_length ? spec->load.align : 1;
}

static double direction_iops(const struct fio_job *job, enum io_op op)
{
    struct record_sizes sizes = fio_job_records(job, op);
    return job->rate[op] ? (double)job->rate[op] / record_sizes_mean(&sizes)
                         : (double)job->rate_iops[op];
}

static void set_pace(const struct fio_job *job, struct load_spec *spec)
{
    if (is_mixed(job)) {
        spec->load.op_rates[IO_READ] = direction_iops(job, IO_READ);
        spec->load.op_rates[IO_WRITE] = direction_iops(job, IO_WRITE);
        spec->load.rate = spec->load.op_rates[IO_READ] + spec->load.op_rates[IO_WRITE];
    } else {
        enum io_op op = main_op(job);
        if (trims_then_writes(job) && direction_iops(job, IO_WRITE) > 0 &&
            (direction_iops(job, op) == 0 ||
             direction_iops(job, IO_WRITE) < direction_iops(job, op)))
            op = IO_WRITE;
        spec->max_rate = job->rate[op];
        spec->load.rate = (double)job->rate_iops[op];
    }
    spec->load.capped = spec->load.rate > 0 || spec->max_rate > 0;
    spec->load.arrivals = spec->load.capped ? job->rate_process.value : ARRIVALS_EVEN;
    /* A pass over records of two kinds settles the order of the operations, and so would a pace. */
    spec->load.each_once &= !(spec->load.capped && spec->write_records.max);
}

static void set_pauses(const struct fio_job *job, struct load_spec *spec)
{
    spec->load.think_ns = job->thinktime_ns;
    spec->load.think_every = job->thinktime_ns ? (uint32_t)job->thinktime_blocks : 0;
    spec->load.flow_weight = (uint32_t)job->flow;
    spec->load.flow = job->flow ? (uint32_t)job->flow_id : 0;
    spec->load.flow_sleep_ns = job->flow ? job->flow_sleep * NS_PER_US : 0;
}

static void set_caching(const struct fio_job *job, struct load_spec *spec)
{
    static const enum advice asked[] = {[FIO_ADVISE_RANDOM] = ADVICE_RANDOM,
                                        [FIO_ADVISE_SEQUENTIAL] = ADVICE_SEQUENTIAL,
                                        [FIO_ADVISE_NO_REUSE] = ADVICE_NO_REUSE};
    spec->load.cached = !job->direct && job->ioengine.value != ENGINE_NVME;
    spec->exact_range = spec->load.cached;
    spec->load.drop_cache = job->invalidate;
    spec->load.advice = job->fadvise_hint.value != FIO_ADVISE_BY_RW ? asked[job->fadvise_hint.value]
                        : fio_job_is_random(job)                    ? ADVICE_RANDOM
                                                                    : ADVICE_SEQUENTIAL;
}

static void set_writing(const struct fio_job *job, struct load_spec *spec)
{
    spec->load.unflushed = load_spec_writes(spec) && !job->end_fsync && !job->fsync_on_close;
    if (!fio_job_does(job, IO_WRITE))
        return;
    spec->load.write_sync = job->sync.value;
    spec->load.sync_every = (uint32_t)(job->fsync ? job->fsync : job->fdatasync);
    spec->load.flush_metadata = job->fsync || !job->fdatasync;
    spec->load.flush_apart = true;
    spec->load.flush_after_reads = spec->load.sync_every && is_mixed(job);
    spec->load.compressible_pct = fio_job_compressible_pct(job);
}

/* A job that only reads says that its range was written with verify, whatever do_verify is. */
static void set_verifying(const struct fio_job *job, struct load_spec *spec)
{
    spec->load.verify_later = fio_job_verifies(job) && load_spec_writes(spec);
    spec->load.verify_earlier = fio_job_verifies(job) && !spec->load.verify_later;
    spec->load.verify = spec->load.verify_earlier || (spec->load.verify_later && job->do_verify);
    if (spec->load.verify_later && job->verify_backlog && fio_job_does(job, IO_WRITE)) {
        spec->load.verify = true;
        spec->load.verify_backlog = (uint32_t)job->verify_backlog;
    }
    /* Through an engine that waits, a timed job of fio's never comes to the end of a pass. */
    bool has_passes = !job->time_based || !job->runtime_ns || job->ioengine.value != ENGINE_SYNC;
    spec->load.verify_each_pass =
        has_passes && spec->load.verify && fio_job_does(job, IO_WRITE) && !job->verify_backlog;
}

/* As in fio, data that is to be verified is never buffer_pattern's. */
static bool set_pattern(struct fio_job_set *set, const struct fio_job *job, struct load_spec *spec,
                        struct error *error)
{
    bool verifies = fio_job_verifies(job);
    const char *text = verifies ? job->verify_pattern : job->buffer_pattern;
    if (!text || !(spec->load.verify_earlier || fio_job_does(job, IO_WRITE)))
        return true;
    if (verifies)
        spec->load.compressible_pct = 0;
    return fio_pattern_text(text, spec->load.data_pattern, set, error) ||
           fio_job_blame(set, job, verifies ? "verify_pattern" : "buffer_pattern", error);
}

static bool duplicates(const struct fio_job *job)
{
    return job->dedupe_percentage && fio_job_does(job, IO_WRITE) && !fio_job_verifies(job);
}

/* As in fio, they take the place of zeros and of a pattern, and a global set spans all jobs. */
static void set_duplicates(const struct fio_job_set *set, struct fio_clone *clone)
{
    const struct fio_job *job = clone->job;
    struct load *load = &clone->spec.load;
    if (!duplicates(job))
        return;
    load->duplicate_pct = (double)job->dedupe_percentage;
    load->compressible_pct = (double)job->buffer_compress_percentage;
    load->data_pattern[0] = '\0';
    if (job->dedupe_by_set && job->dedupe_global) {
        load->duplicate_writers = (uint32_t)set->clones;
        load->duplicate_writer = clone->index;
    }
}

static const char *find_duplicate_conflict(const struct fio_job *job, struct error *error)
{
    if (!duplicates(job))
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

/* The load reads what it would have written: all of it, so it has no time and no pace. */
static void set_only_verifying(struct load_spec *spec)
{
    struct load *load = &spec->load;
    load->retraced_read_pct = load->mix.read_pct;
    load->mix = mix_of_reads(100);
    load->test = load->test == TEST_SW ? TEST_SR : load->test == TEST_RW ? TEST_RR : load->test;
    load->verify = load->verify_earlier = true;
    load->verify_later = load->unflushed = load->flush_after_reads = load->capped = false;
    load->verify_backlog = 0;
    load->verify_each_pass = false;
    load->time_ns = load->warmup_ns = spec->max_rate = 0;
    load->rate = 0;
    load->arrivals = ARRIVALS_EVEN;
    spec->warmup_counts = false;
    load_drop_what(NEEDS_WRITES, spec);
}

static bool only_verifies(const struct fio_job *job)
{
    return job->verify_only && fio_job_does(job, IO_WRITE);
}

static bool has_depth_of_one(const struct fio_job *job)
{
    return job->ioengine.value == ENGINE_SYNC && !job->io_submit_mode.value;
}

static bool has_slat(const struct fio_job *job)
{
    unsigned engine = job->ioengine.value;
    return engine != ENGINE_SYNC && (engine != ENGINE_NULL || job->iodepth > 1) &&
           !job->disable_slat && !job->gtod_reduce;
}

/* Under offload fio has a thread for each of iodepth, so a synchronous engine keeps that depth. */
static void set_queue(const struct fio_job *job, struct load_spec *spec)
{
    spec->load.depth = has_depth_of_one(job) ? 1 : (uint32_t)job->iodepth;
    spec->depth_optional = true;
    spec->load.engine = job->ioengine.value;
    spec->load.times_submission = has_slat(job);
    spec->load.pages = job->mem.value ? PAGES_HUGE : PAGES_ORDINARY;
    if (spec->load.depth == 1)
        return;
    /* One completion leaves room for one I/O anyway. */
    spec->load.refill_depth = job->iodepth_low + 1 < job->iodepth ? (uint32_t)job->iodepth_low : 0;
    spec->load.serializes_overlap = job->serialize_overlap && load_spec_writes(spec);
    spec->load.submit_batch = (uint32_t)min_u64(
        job->iodepth_batch ? job->iodepth_batch : spec->load.depth, spec->load.depth);
    if (spec->load.engine == ENGINE_SYNC) {
        spec->load.engine = ENGINE_AUTO;
        spec->load.submit_batch = 1;
    }
}

static void set_files(const struct fio_job *job, uint64_t seed, struct load_spec *spec)
{
    size_t count = fio_job_file_count(job);
    if (count == 1)
        return;
    spec->load.file_count = (uint32_t)count;
    spec->load.file_service = job->file_service_type.order.value;
    spec->load.file_run = job->file_service_type.run > 1 ? (uint32_t)job->file_service_type.run : 0;
    spec->load.file_skew = job->file_service_type.skew;
    spec->load.file_center = job->file_service_type.center >= 0
                                 ? job->file_service_type.center
                                 : (double)(random_scramble(seed) >> 11) * 0x1p-53;
    spec->load.open_files = job->openfiles < count ? (uint32_t)job->openfiles : 0;
}

static const char *pick_cpu(struct fio_job_set *set, const struct fio_clone *clone)
{
    const struct fio_job *job = clone->job;
    char cpu[16];
    TEXT_FORMAT(cpu, "%u",
                cpu_list_pick(job->cpus_allowed,
                              job->cpus_allowed_policy.value ? clone->number : clone->index));
    return fio_keep(set, cpu);
}

static bool differs_by_direction(const struct fio_job *job, const uint64_t *values)
{
    return is_mixed(job) && fio_job_is_random(job) && values[IO_READ] != values[IO_WRITE];
}

static const char *find_record_conflict(const struct fio_job *job, struct error *error)
{
    if (has_any_length(job) &&
        (job->direct || fio_job_verifies(job) || fio_job_does(job, IO_TRIM))) {
        error_set(error, ERROR_USAGE, 0,
                  "not supported: direct, verify and trims need whole sectors");
        return "bs_unaligned";
    }
    FOR_EACH_MIX_OP (op) {
        struct record_sizes sizes = fio_job_records(job, op), trims = fio_job_records(job, IO_TRIM);
        if (!fio_job_does(job, op))
            continue;
        if (op == IO_WRITE && trims_then_writes(job) && fio_job_is_random(job))
            sizes = trims;
        if (op == IO_TRIM ? sizes.min > MOST_TRIM : sizes.max > MOST_RECORD)
            error_set(error, ERROR_USAGE, 0, "a %s has at most %s", io_op_name(op),
                      size_label(op == IO_TRIM ? MOST_TRIM : MOST_RECORD).text);
        else if (trims_then_writes(job) && !same_sizes(&sizes, &trims))
            error_set(error, ERROR_USAGE, 0, "not supported: a write has the size of its trim");
        else
            continue;
        return job->bssplit[op].max ? "bssplit" : job->bsrange[op].max ? "bsrange" : "bs";
    }
    return NULL;
}

static const char *find_pause_conflict(const struct fio_job *job, struct error *error)
{
    bool paced = false;
    FOR_EACH_MIX_OP (op)
        paced |= job->rate[op] || job->rate_iops[op];
    if (trims_then_writes(job) && (job->thinktime_ns || job->flow)) {
        error_set(error, ERROR_USAGE, 0, "not supported: no pause parts a trim from its write");
        return job->flow ? "flow" : "thinktime";
    }
    if (job->thinktime_ns && job->iodepth > 1 && !has_depth_of_one(job) && !job->thinks_by_issues) {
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
    else if (only_verifies(job) && spec->load.op_rates[IO_READ] + spec->load.op_rates[IO_WRITE] > 0)
        error_set(error, ERROR_USAGE, 0,
                  "not supported: what a paced mix wrote depends on the clock");
    else if (job->verify.word && text_equal(job->verify.word, "pattern") && !job->verify_pattern)
        error_set(error, ERROR_USAGE, 0, "it needs verify_pattern");
    else
        return NULL;
    return name;
}

static bool make_load(struct fio_job_set *set, struct fio_clone *clone, struct error *error)
{
    const struct fio_job *job = clone->job;
    struct load_spec *spec = &clone->spec;
    uint64_t seed = job->randseed     ? job->randseed
                    : job->randrepeat ? REPEATABLE_SEED
                                      : random_fresh();
    set_test(job, spec);
    fio_set_order(job, &spec->load);
    set_records(job, spec);
    set_pace(job, spec);
    set_pauses(job, spec);
    set_caching(job, spec);
    set_writing(job, spec);
    set_verifying(job, spec);
    if (!set_pattern(set, job, spec, error))
        return false;
    set_duplicates(set, clone);
    spec->joined = clone->index > 0 && !(job->stonewall && clone->number == 0);
    spec->load.workers = 1;
    set_queue(job, spec);
    set_files(job, seed, spec);
    spec->load.tolerated = fio_job_tolerated(job);
    TEXT_COPY(spec->load.read_errors, job->ignore_error[IO_READ]);
    TEXT_COPY(spec->load.write_errors, job->ignore_error[IO_WRITE]);
    TEXT_COPY(spec->load.cpus, job->cpus_allowed ? pick_cpu(set, clone) : "");
    spec->load.seed = random_seed_from(random_stream(seed, clone->index).state);
    spec->load.time_ns = job->runtime_ns;
    spec->load.warmup_ns = job->ramp_time_ns;
    spec->warmup_counts = job->ramp_time_ns > 0;
    spec->load.logs_each_io =
        !job->log_avg_msec &&
        (job->logs[FIO_LOG_BW] || job->logs[FIO_LOG_IOPS] || job->logs[FIO_LOG_LAT]);
    spec->load.until_full = job->fill_device && fio_job_does(job, IO_WRITE) && !job->verify_only;
    if (only_verifies(job))
        set_only_verifying(spec);
    const char *conflict = find_conflict(job, error);
    conflict = conflict ? conflict : find_empty_check(job, spec, error);
    return conflict ? fio_job_blame(set, job, conflict, error)
                    : fio_set_placement(set, job, spec, error);
}

static void name_load(struct string_map *taken, bool numbered, struct fio_clone *clone)
{
    char *name = clone->spec.name;
    unsigned number = clone->number;
    text_format(name, LOAD_NAME_LIMIT, "%.50s", clone->job->name);
    for (; numbered || *string_map_at(taken, "%s", name); numbered = false)
        text_format(name, LOAD_NAME_LIMIT, "%.50s.%u", clone->job->name, number++);
    *string_map_at(taken, "%s", name) = 1;
}

static bool runs_for_its_time(const struct fio_job *job)
{
    return job->time_based && job->runtime_ns && !only_verifies(job);
}

static void add_notes(const struct fio_job_set *set, const struct fio_job *job, message_list *notes)
{
    const struct fio_setting *range = fio_job_setting(set, job, "bsrange");
    if (range && strchr(range->value, '/') && !strchr(range->value, '('))
        message_add(notes,
                    "%s: bsrange has no shares, so only its first two sizes count, as in fio. Use "
                    "bssplit.",
                    job->name);
    if (has_depth_of_one(job) && job->iodepth > 1)
        message_add(notes,
                    "%s: the depth is 1, not %" PRIu64 ", as in fio: ioengine=%s does one I/O at a "
                    "time. Use libaio or io_uring.",
                    job->name, job->iodepth, job->ioengine.word);
    if (fio_job_does(job, IO_TRIM) && fio_job_records(job, IO_TRIM).max > MOST_TRIM)
        message_add(notes, "%s: no trim is longer than %s.", job->name, size_label(MOST_TRIM).text);
    if (job->dedupe_percentage && fio_job_does(job, IO_WRITE) && !duplicates(job))
        message_add(notes, "%s: data that is to be verified has no duplicates, as in fio.",
                    job->name);
    if (job->verify_dropped)
        message_add(notes, "%s: nothing is verified, since ioengine=null keeps no data.",
                    job->name);
    if (job->late_directory)
        message_add(notes,
                    "%s: directory=%s does nothing, as in fio, because filename comes before it.",
                    job->name, job->late_directory);
    if (job->time_based && !job->runtime_ns)
        message_add(notes, "%s: time_based does nothing without runtime.", job->name);
}

/* fio counts startdelay from its own start, so the phases before use some of it up. */
static void set_delays(fio_clones *clones)
{
    uint64_t phase_start = 0, phase_end = 0;
    FOR_EACH (struct fio_clone, clone, *clones) {
        const struct fio_job *job = clone->job;
        phase_start = clone->spec.joined ? phase_start : phase_end;
        clone->spec.load.delay_ns = job->startdelay_ns - min_u64(job->startdelay_ns, phase_start);
        phase_end = max_u64(phase_end, phase_start + clone->spec.load.delay_ns + job->ramp_time_ns +
                                           (runs_for_its_time(job) ? job->runtime_ns : 0));
    }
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
static bool check_overlaps(struct fio_job_set *set, const fio_clones *clones, struct error *error)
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

bool fio_make_clones(struct fio_job_set *set, bool to_merge, fio_clones *clones,
                     message_list *notes, struct error *error)
{
    struct string_map names = {0};
    uint64_t together = 0, duplicate_key = random_fresh();
    bool ok = true;
    FOR_EACH (const struct fio_job, job, set->jobs) {
        together = (job->stonewall ? 0 : together) + job->numjobs;
        if (ok && together > MOST_WORKERS) {
            error_set(error, ERROR_USAGE, 0, "at most %d jobs run at one time", MOST_WORKERS);
            ok = fio_job_blame(set, job, "numjobs", error);
        }
        add_notes(set, job, notes);
        fio_note_placement(job, notes);
        for (unsigned number = 0; ok && number < job->numjobs; number++) {
            struct fio_clone clone = {job, number, .index = (unsigned)clones->count};
            ok = make_load(set, &clone, error);
            clone.spec.load.duplicate_key = duplicate_key;
            /* rawio's own report gives the read-back a line of its own. */
            clone.spec.load.verify_each_pass &= !to_merge;
            name_load(&names,
                      job->numjobs > 1 && !(to_merge && !number && fio_job_clones_are_alike(job)),
                      &clone);
            *LIST_ADD(*clones) = clone;
        }
    }
    string_map_free(&names);
    ok = ok && fio_schedule(set, clones, error);
    set_delays(clones);
    return ok && check_overlaps(set, clones, error);
}

static uint64_t share_of(uint64_t whole, double pct)
{
    return (uint64_t)fmin((double)whole * pct / 100, 0x1p62);
}

static bool set_offset(struct fio_clone *clone, uint64_t whole, struct error *error)
{
    const struct fio_job *job = clone->job;
    struct extent *offset = &clone->spec.offset, step = job->offset_increment;
    *offset = (struct extent){job->offset.bytes + times(step.bytes, clone->number + 1) - step.bytes,
                              job->offset.percent + step.percent * clone->number};
    if (whole && offset->percent > 0)
        *offset = (struct extent){
            .bytes = round_up(min_u64(offset->bytes, INT64_MAX) + share_of(whole, offset->percent),
                              job->offset_align ? job->offset_align : fio_job_least_record(job))};
    if (offset->bytes && offset->percent > 0)
        return FAIL(error, ERROR_USAGE, "give it and offset_increment both in bytes or both in %%");
    uint64_t end = job->filesize.most ? job->filesize.most : INT64_MAX;
    return (offset->bytes < end && offset->percent < 100) ||
           FAIL(error, ERROR_USAGE, "job %u of %s would start past the end of its file",
                clone->number, job->name);
}

/* Without time_based a job covers its range, unless an option gives it less or more to do. */
static void set_amount(const struct fio_job *job, struct extent size, uint64_t whole,
                       struct load_spec *spec)
{
    uint64_t loops = max_u64(1, job->loops);
    uint64_t bytes = job->io_size.bytes + share_of(size.bytes, job->io_size.percent);
    if (!bytes && (spec->load.gap || spec->load.step_back))
        bytes = fio_gapped_bytes(spec, size.bytes, whole);
    if (!bytes && size.bytes && size.bytes < spec->size.bytes)
        bytes = size.bytes;
    /* Offsets that are drawn afresh never run out, so the last record may pass the amount. */
    if (!bytes && !spec->load.each_once && !test_is_sequential(spec->load.test) &&
        spec->load.sequential_pct < 100)
        bytes = size.bytes;
    /* fio rounds up to whole records in each loop. */
    if (spec->records.max > 0 && spec->records.min == spec->records.max && !spec->write_records.max)
        bytes = round_up(bytes, spec->records.max);
    spec->load.loops = loops;
    spec->load.passes = bytes ? 0 : loops;
    spec->bytes = times(bytes, loops);
    spec->load.count = times(job->number_ios, loops);
}

bool fio_clone_set_range(const struct fio_job_set *set, struct fio_clone *clone, uint64_t whole,
                         struct error *error)
{
    const struct fio_job *job = clone->job;
    struct load_spec *spec = &clone->spec;
    struct extent size = job->size;
    whole = job->filesize.most ? job->filesize.most : whole;
    if (!set_offset(clone, whole, error))
        return fio_job_blame(set, job, clone->number ? "offset_increment" : "offset", error);
    uint64_t rest = whole - min_u64(whole, spec->offset.bytes);
    if (whole && size.percent > 0)
        size = (struct extent){
            .bytes = min_u64(rest, max_u64(1, round_down(share_of(whole, size.percent),
                                                         fio_job_least_record(job))))};
    else if (!size.bytes && size.percent == 0)
        size.bytes = rest;
    spec->size = job->filesize.most ? (struct extent){.bytes = rest} : size;
    if (job->io_size.percent > 0 && !size.bytes) {
        error_set(error, ERROR_USAGE, 0, "a share needs size in bytes");
        return fio_job_blame(set, job, "io_size", error);
    }
    if (duplicates(job) && job->dedupe_by_set)
        spec->load.duplicate_set_bytes =
            share_of(size.bytes, (double)job->dedupe_working_set_percentage);
    /* fio draws only lengths that fit. */
    if (spec->records.count == 0 && spec->records.min > 0 && spec->size.bytes >= spec->records.min)
        spec->records.max =
            min_u64(spec->records.max, round_down(spec->size.bytes, spec->records.min));
    if (!runs_for_its_time(job))
        set_amount(job, size, whole, spec);
    return true;
}

static void add_file_name(const struct fio_clone *clone, struct buffer *path)
{
    char number[16], file[24];
    TEXT_FORMAT(number, "%u", clone->number);
    TEXT_FORMAT(file, "%zu", clone->file);
    const char *const keywords[][2] = {
        {"$jobname", clone->job->section}, {"$jobnum", number}, {"$filenum", file}};
    for (const char *at = clone->job->filename_format; *at && path->length < PATH_LIMIT;) {
        size_t i = 0;
        while (i < COUNT_OF(keywords) && !text_starts_with(at, keywords[i][0]))
            i++;
        if (i == COUNT_OF(keywords)) {
            buffer_add_bytes(path, at++, 1);
        } else {
            buffer_add(path, keywords[i][1]);
            at += strlen(keywords[i][0]);
        }
    }
}

size_t fio_job_file_count(const struct fio_job *job)
{
    return job->filename ? fio_path_pick(job->filename, 0, NULL) : (size_t)job->nrfiles;
}

const char *fio_clone_path(struct fio_job_set *set, const struct fio_clone *clone)
{
    const struct fio_job *job = clone->job;
    struct buffer path = {0};
    if (job->directory) {
        fio_path_pick(job->directory, job->filename ? 0 : clone->number, &path);
        buffer_add(&path, "/");
    }
    if (job->filename)
        fio_path_pick(job->filename, clone->file, &path);
    else
        add_file_name(clone, &path);
    const char *kept = fio_keep(set, buffer_text(&path));
    buffer_free(&path);
    return kept;
}

bool fio_job_clones_are_alike(const struct fio_job *job)
{
    return !job->offset_increment.bytes && job->offset_increment.percent == 0 &&
           (!job->directory || job->filename || fio_path_pick(job->directory, 0, NULL) == 1);
}

struct load_spec fio_clones_as_one(const struct fio_clone *first)
{
    const struct fio_job *job = first->job;
    struct load_spec spec = first->spec;
    if (job->numjobs == 1)
        return spec;
    spec.load.workers = (uint32_t)job->numjobs;
    spec.load.stream = STREAM_SAME;
    TEXT_COPY(spec.load.cpus, spec.load.cpus[0] ? job->cpus_allowed : "");
    spec.load.rate *= (double)job->numjobs;
    spec.load.op_rates[IO_READ] *= (double)job->numjobs;
    spec.load.op_rates[IO_WRITE] *= (double)job->numjobs;
    spec.max_rate = times(spec.max_rate, job->numjobs);
    spec.bytes = times(spec.bytes, job->numjobs);
    spec.load.count = times(spec.load.count, job->numjobs);
    return spec;
}
