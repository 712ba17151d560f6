#include "compat/fio/fio_load.h"

#include "base/random.h"
#include "compat/fio/fio_conflicts.h"
#include "compat/fio/fio_order.h"
#include "compat/fio/fio_placement.h"
#include "compat/fio/input/fio_data_values.h"
#include "compat/fio/input/fio_values.h"
#include "load/cpu_list.h"
#include "load/settings.h"

#define REPEATABLE_SEED 0x89

/* The direction whose values hold, unless the job has both. */
static enum io_op main_op(const struct fio_job *job)
{
    return fio_job_does(job, IO_READ) ? IO_READ : fio_job_does(job, IO_TRIM) ? IO_TRIM : IO_WRITE;
}

static void set_test(const struct fio_job *job, struct load_spec *spec)
{
    bool two_ops = fio_job_is_mixed(job) || fio_job_trims_then_writes(job),
         random = fio_job_is_random(job);
    double random_pct = random ? (double)job->percentage_random[main_op(job)] : 0;
    struct record_sizes sizes = fio_job_records(job, main_op(job));
    /* A sequential test takes a range of lengths for its longest. */
    if (!two_ops && random_pct == 0 && (sizes.count > 0 || sizes.min == sizes.max)) {
        *spec = load_spec_of(test_of(main_op(job), false));
        return;
    }
    *spec = load_spec_of(two_ops ? TEST_MX : test_of(main_op(job), true));
    if (fio_job_trims_then_writes(job))
        spec->load.mix = (struct mix){.trim_pct = 50};
    if (fio_job_is_mixed(job))
        spec->load.mix = mix_of_reads((uint32_t)job->rwmixread);
    spec->load.sequential_pct = 100 - random_pct;
    spec->load.stream_per_op = fio_job_is_mixed(job) && random_pct < 100;
}

/* fio aligns to the least record, from the start of the range. */
static void set_records(const struct fio_job *job, struct load_spec *spec)
{
    struct record_sizes writes = fio_job_records(job, IO_WRITE);
    spec->records = fio_job_records(job, main_op(job));
    spec->records.max = min_u64(spec->records.max, MOST_TRIM);
    uint64_t least = spec->records.min, divisor = record_sizes_divisor(&spec->records);
    if (fio_job_is_mixed(job) && !fio_same_records(&spec->records, &writes)) {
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
    if (!fio_job_has_any_length(job))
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
    if (fio_job_is_mixed(job)) {
        spec->load.op_rates[IO_READ] = direction_iops(job, IO_READ);
        spec->load.op_rates[IO_WRITE] = direction_iops(job, IO_WRITE);
        spec->load.rate = spec->load.op_rates[IO_READ] + spec->load.op_rates[IO_WRITE];
    } else {
        enum io_op op = main_op(job);
        if (fio_job_trims_then_writes(job) && direction_iops(job, IO_WRITE) > 0 &&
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
    spec->load.flush_after_reads = spec->load.sync_every && fio_job_is_mixed(job);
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

/* As in fio, they take the place of zeros and of a pattern, and a global set spans all jobs. */
static void set_duplicates(const struct fio_job_set *set, struct fio_clone *clone)
{
    const struct fio_job *job = clone->job;
    struct load *load = &clone->spec.load;
    if (!fio_job_duplicates(job))
        return;
    load->duplicate_pct = (double)job->dedupe_percentage;
    load->compressible_pct = (double)job->buffer_compress_percentage;
    load->data_pattern[0] = '\0';
    if (job->dedupe_by_set && job->dedupe_global) {
        load->duplicate_writers = (uint32_t)set->clones;
        load->duplicate_writer = clone->index;
    }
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

static bool has_slat(const struct fio_job *job)
{
    unsigned engine = job->ioengine.value;
    return engine != ENGINE_SYNC && (engine != ENGINE_NULL || job->iodepth > 1) &&
           !job->disable_slat && !job->gtod_reduce;
}

/* Under offload fio has a thread for each of iodepth, so a synchronous engine keeps that depth. */
static void set_queue(const struct fio_job *job, struct load_spec *spec)
{
    spec->load.depth = fio_job_has_depth_of_one(job) ? 1 : (uint32_t)job->iodepth;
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
    size_t count = job->filename ? fio_path_pick(job->filename, 0, NULL) : (size_t)job->nrfiles;
    if (count == 1)
        return;
    spec->load.file_count = (uint32_t)count;
    spec->load.file_service = job->file_service_type.order.value;
    spec->load.file_run = job->file_service_type.run > 1 ? (uint32_t)job->file_service_type.run : 0;
    spec->load.file_skew = job->file_service_type.skew;
    spec->load.file_center = job->file_service_type.center >= 0
                                 ? job->file_service_type.center
                                 : random_fraction(random_scramble(seed));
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

bool fio_make_load(struct fio_job_set *set, struct fio_clone *clone, struct error *error)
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
    if (fio_job_only_verifies(job))
        set_only_verifying(spec);
    return fio_check_conflicts(set, job, spec, error) && fio_set_placement(set, job, spec, error);
}
