#include "compat/fio/output/fio_wording.h"

#include <inttypes.h>
#include <string.h>

#include "base/string_map.h"
#include "compat/fio/input/fio_values.h"
#include "engine/engine_choice.h"

const char *const fio_terms[TERMS] = {
    [TERM_ALIGN] = "blockalign",
    [TERM_CACHED] = "direct=0",
    [TERM_CGROUP] = "cgroup",
    [TERM_COMPRESSIBLE] = "buffer_compress_percentage",
    [TERM_COUNT] = "number_ios",
    [TERM_CPUS] = "cpus_allowed",
    [TERM_DEPTH] = "iodepth",
    [TERM_DSYNC] = "sync",
    [TERM_ENGINE] = "ioengine",
    [TERM_GUARD] = "--rawio-guard",
    [TERM_IO_PRIORITY] = "prioclass",
    [TERM_MAX_RATE] = "rate",
    [TERM_OFFSET] = "offset",
    [TERM_OUTPUT] = "--rawio-output",
    [TERM_OVERWRITE] = "--rawio-overwrite",
    [TERM_POLL] = "hipri",
    [TERM_PRIORITY_SHARES] = "cmdprio",
    [TERM_RATE] = "rate_iops",
    [TERM_READ_ONLY] = "--readonly",
    [TERM_RECORD] = "bs",
    [TERM_SIZE] = "size",
    [TERM_SYNC] = "fsync",
    [TERM_TIME] = "runtime",
    [TERM_VERIFY] = "verify",
    [TERM_WARMUP] = "ramp_time",
    [TERM_WORKERS] = "numjobs",
    [TERM_GO_DIRECT] = "set direct=1",
    [TERM_OTHER_ENGINE] = "choose another ioengine",
    [TERM_ALIGN_RECORDS] = "blockalign equal to bs",
    [TERM_PREFILL] = "a job with rw=write",
    [TERM_LESS_VERIFY_MEMORY] = "lower size",
    [TERM_OR_RAISE_STALL] = "",
    [TERM_OR_STEADY] = "",
    [TERM_OR_RAISE_VERIFY_MEMORY] = "",
};

bool fio_point_from_option(const char *word, struct error *error)
{
    char typed[FIO_NAME_LIMIT], name[FIO_NAME_LIMIT];
    word += strspn(word, "-");
    TEXT_FORMAT(typed, "%.*s", (int)strcspn(word, "="), word);
    if (!fio_option_find(typed, name))
        return false;
    error_append(error, "; that is fio's");
    for (size_t i = 0; i < TERMS; i++)
        if (text_equal(fio_terms[i], name))
            error_append(error, ", and rawio calls it %s", own_terms[i]);
    error_append(error, ". 'rawio fio' takes fio's options");
    return true;
}

void fio_point_from_engine(const char *engine, struct error *error)
{
    char name[FIO_NAME_LIMIT];
    const struct fio_choice *choice =
        fio_choice_named(fio_option_find("ioengine", name)->choices, engine);
    if (choice)
        error_append(error, "; that is fio's name, and rawio calls it %s",
                     engine_names[choice->value]);
}

static void add_word(const char *option, const char *word, struct buffer *out)
{
    struct buffer quoted = {0};
    buffer_add_shell_word(&quoted, word);
    buffer_format(out, " %s ", option);
    buffer_add_visible(out, quoted.data);
    buffer_free(&quoted);
}

static void add_count(const char *option, uint64_t count, struct buffer *out)
{
    if (count)
        buffer_format(out, " %s %" PRIu64, option, count);
}

static void add_size(const char *option, uint64_t bytes, struct buffer *out)
{
    const char *unit = " kmgt";
    for (; bytes && bytes % KIB == 0 && unit[1]; unit++)
        bytes /= KIB;
    add_count(option, bytes, out);
    buffer_add_bytes(out, unit, *unit != ' ');
}

static void add_time(const char *option, uint64_t ns, struct buffer *out)
{
    if (ns)
        buffer_format(out, " %s %.12gs", option, seconds_from_ns(ns));
}

/* rawio's own options refuse a depth that cannot be kept. */
static bool queues_before_aio(const struct load *load)
{
    return load->engine == ENGINE_AIO && load->cached && load->depth > 1;
}

static void add_shape(const struct load_spec *spec, struct buffer *out)
{
    char records[RECORD_TEXT_LIMIT];
    if (spec->load.test == TEST_MX)
        buffer_format(out, " --mix %" PRIu32, mix_pct(spec->load.mix, IO_READ));
    else
        buffer_format(out, " -%s", test_names[spec->load.test]);
    record_sizes_format(&spec->records, records);
    buffer_format(out, " -c %s", records);
    add_size("--align", spec->load.align, out);
    if (spec->load.sequential_pct > 0)
        buffer_format(out, " --random %g", 100 - spec->load.sequential_pct);
    if (spec->load.zipf_theta > 0)
        buffer_format(out, " --skew zipf:%g", spec->load.zipf_theta);
    if (spec->load.skew[0])
        add_word("--skew", spec->load.skew, out);
    add_count("--run-length", spec->load.run_length, out);
    add_size("--gap", spec->load.gap, out);
    if (spec->load.step_back)
        buffer_format(out, " --gap -%" PRIu64, spec->load.step_back);
    add_count("-p", spec->load.workers, out);
    buffer_add(out, spec->load.stream == STREAM_SAME ? " --stream same" : "");
    add_count("-q", queues_before_aio(&spec->load) ? 1 : spec->load.depth, out);
    add_word("--engine", engine_names[spec->load.engine], out);
    bool polls = spec->load.poll && (!spec->poll_optional || spec->load.engine == ENGINE_URING);
    buffer_format(out, "%s%s%s", spec->load.cached ? " --cached" : "", polls ? " --poll" : "",
                  spec->load.write_sync ? " --dsync" : "");
    buffer_add(out, spec->load.verify ? " --verify" : "");
    add_count("--sync", spec->load.sync_every, out);
    add_count("--compressible", (uint64_t)spec->load.compressible_pct, out);
    if (spec->load.cpus[0])
        add_word("--cpus", spec->load.cpus, out);
    if (spec->load.io_class)
        buffer_format(out, " --io-priority %s", io_class_names[spec->load.io_class]);
    if (spec->load.io_class && spec->load.io_class != IO_CLASS_IDLE)
        buffer_format(out, ":%" PRIu32, spec->load.io_level);
    if (spec->load.cgroup[0])
        add_word("--cgroup", spec->load.cgroup, out);
}

/* --passes is how a command asks for each block once, so any other amount becomes a count. */
static void add_amount(const struct load_spec *spec, struct buffer *out)
{
    bool by_passes = spec->load.each_once || test_is_sequential(spec->load.test) ||
                     spec->load.sequential_pct == 100;
    double bytes =
        (double)spec->bytes + (by_passes ? 0
                                         : (double)spec->load.passes * (double)spec->load.workers *
                                               (double)spec->size.bytes);
    double count = bytes / record_sizes_mean(&spec->records);
    add_size("--offset", spec->offset.bytes, out);
    add_size("-s", spec->size.bytes, out);
    add_count("--passes", by_passes ? spec->load.passes : 0, out);
    add_count("-n",
              count >= 1 && count < (spec->load.count ? (double)spec->load.count : 0x1p62)
                  ? (uint64_t)count
                  : spec->load.count,
              out);
    add_time("-t", spec->load.time_ns, out);
    add_time("--warmup", spec->load.warmup_ns, out);
    if (spec->load.rate > 0)
        buffer_format(out, " --rate %.12g", spec->load.rate);
    add_size("--max-rate", spec->max_rate, out);
    buffer_add(out, spec->load.arrivals == ARRIVALS_POISSON ? " --arrivals poisson" : "");
}

static void add_differences(const struct load_spec *spec, struct buffer *out)
{
    const struct {
        bool holds;
        const char *what;
    } differences[] = {
        {spec->load.each_once && !spec->load.passes, "visits each block once in a pass"},
        {spec->write_records.max > 0, "has other sizes for its writes"},
        {spec->load.mix.trim_pct == 50, "trims each record before it writes it"},
        {spec->load.file_count > 0, "goes over more files, of which that is the first"},
        {spec->load.any_length, "has lengths of any number of bytes"},
        {queues_before_aio(&spec->load), "keeps a queue in front of AIO"},
        {spec->load.refill_depth > 0, "lets its queue drain before it fills it again"},
        {spec->load.run_in_place, "stays at one offset for each run"},
        {spec->load.steps_from_end, "leaves out the last record on its way back"},
        {spec->load.serializes_overlap, "holds back overlapping I/Os"},
        {spec->load.stream_per_op, "keeps a stream for each direction"},
        {spec->load.op_rates[IO_READ] + spec->load.op_rates[IO_WRITE] > 0, "paces each direction"},
        {spec->load.submit_batch > 0, "sets how many I/Os go in one call"},
        {spec->load.write_sync == WRITE_SYNC_FILE, "opens with O_SYNC"},
        {spec->load.sync_every && spec->load.flush_metadata, "flushes with fsync"},
        {spec->load.sync_every > 0, "times its flushes apart"},
        {spec->load.flush_after_reads, "flushes after some reads"},
        {spec->load.unflushed, "ends with no flush"},
        {spec->load.capped, "counts latency from submission"},
        {spec->warmup_counts && (spec->load.passes || spec->bytes || spec->load.count),
         "counts its warm-up as part of its work"},
        {spec->load.think_ns > 0, "pauses between I/Os"},
        {spec->load.flow_weight > 0, "keeps in step with others"},
        {spec->load.delay_ns > 0, "starts late"},
        {spec->load.follows > 0, "waits for another"},
        {spec->load.until_full, "ends when there is no more room"},
        {spec->ends_with_data, "reads only as far as the file was filled"},
        {spec->load.floor_cycle_ns > 0, "fails below a least rate"},
        {spec->load.ends_phase, "stops the others when it ends"},
        {spec->load.cached && (spec->load.drop_cache || spec->load.advice),
         "steers the page cache"},
        {spec->load.data_pattern[0] != '\0', "has a pattern for its data"},
        {spec->load.verify_backlog > 0, "reads its writes back as it goes"},
        {spec->load.retraced_read_pct > 0, "reads only what the mix wrote"},
        {spec->load.tolerated != 0, "goes on after errors"},
        {spec->load.priority_shares[0] != '\0', "gives some I/Os a priority of their own"},
        {spec->load.nice != 0, "changes its nice value"},
        {spec->load.numa_cpu_nodes[0] || spec->load.numa_mem_policy, "chooses its NUMA nodes"},
        {spec->load.cgroup_weight > 0, "sets its cgroup's weight"},
        {spec->load.keeps_cgroup, "keeps its cgroup"},
    };
    const char *separator = "#   unlike this command, the job ";
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i].holds) {
            buffer_format(out, "%s%s", separator, differences[i].what);
            separator = ", ";
        }
    buffer_add(out, *separator == ',' ? "\n" : "");
}

static void add_idle_option(const char *name, struct string_map *listed, struct buffer *out)
{
    if (!(*string_map_at(listed, "%s", name))++)
        buffer_format(out, "%s %s", listed->count == 1 ? "# without effect on the work:" : ",",
                      name);
}

static void add_idle_options(const fio_settings *settings, struct string_map *listed,
                             struct buffer *out)
{
    FOR_EACH (const struct fio_setting, setting, *settings)
        if (setting->option->class == FIO_NO_EFFECT)
            add_idle_option(setting->name, listed, out);
}

void fio_write_command(const struct fio_job_set *set, const fio_clones *clones,
                       const string_list *idle_flags, struct buffer *out)
{
    struct string_map listed = {0};
    FOR_EACH (const struct fio_clone, clone, *clones) {
        const struct fio_job *job = clone->job;
        bool as_one = fio_job_clones_are_alike(job) && job->filename;
        if (job->create_only || (as_one && clone->number > 0))
            continue;
        struct load_spec spec = as_one ? fio_clones_as_one(clone) : clone->spec;
        struct job as_run = {.load = spec.load};
        engines_explain_trims(&as_run);
        spec.load = as_run.load;
        buffer_add(out, "# ");
        buffer_add_visible(out, as_one ? job->name : spec.name);
        buffer_format(out, "%s\nrawio", spec.joined ? ", at the same time as the one before" : "");
        add_shape(&spec, out);
        add_amount(&spec, out);
        add_word("--", spec.on, out);
        buffer_add(out, "\n");
        add_differences(&spec, out);
    }
    FOR_EACH (const char *const, flag, *idle_flags)
        add_idle_option(*flag, &listed, out);
    add_idle_options(&set->globals, &listed, out);
    FOR_EACH (const struct fio_job, job, set->jobs)
        add_idle_options(&job->settings, &listed, out);
    buffer_add(out, listed.count ? "\n" : "");
    string_map_free(&listed);
}
