#include "compat/fio/input/fio_options.h"

#include <string.h>

#include "compat/fio/input/fio_data_values.h"
#include "compat/fio/input/fio_order_values.h"
#include "compat/fio/input/fio_placement_values.h"
#include "compat/fio/input/fio_values.h"

/* clang-format off */
#define CHOICES(...) .choices = (const struct fio_choice[]){__VA_ARGS__, {0}}
#define KEEPS(parser, name) FIO_HONOURED, parser, .member = offsetof(struct fio_job, name)
#define SWITCH(name) KEEPS(fio_parse_bool, name), .value_is_optional = true
#define IGNORED(parser) FIO_NO_EFFECT, .parse = (parser)
#define REFUSED(reason) FIO_REFUSED, .why = (reason), .value_is_optional = true
#define UNLESS(word) CHOICES({word, 0})
#define BILLION UINT64_C(1000000000)

const struct fio_option fio_options[] = {
    {"name", KEEPS(fio_parse_text, name)},
    {"description", KEEPS(fio_parse_text, description)},

    {"filename", KEEPS(fio_parse_filename, filename)},
    {"directory", KEEPS(fio_parse_paths, directory)},
    {"filename_format", KEEPS(fio_parse_text, filename_format)},
    {"size", KEEPS(fio_parse_extent, size), .most = 100},
    {"io_size|io_limit", KEEPS(fio_parse_extent, io_size), .most = BILLION},
    {"filesize", KEEPS(fio_parse_bounds, filesize), .least = 1},
    {"nrfiles|nr_files", KEEPS(fio_parse_number, nrfiles), .least = 1, MOST_LOAD_FILES},
    {"openfiles", KEEPS(fio_parse_number, openfiles), .most = BILLION},
    {"file_service_type", KEEPS(fio_parse_service, file_service_type), .least = 1, BILLION,
     CHOICES({"roundrobin", SERVICE_ROUND_ROBIN}, {"sequential", SERVICE_SEQUENTIAL},
             {"random", SERVICE_RANDOM}, {"zipf", SERVICE_ZIPF}, {"pareto", SERVICE_PARETO},
             {"normal", SERVICE_NORMAL}, {"gauss", SERVICE_NORMAL})},
    {"create_on_open", SWITCH(create_on_open)},
    {"offset|fileoffset", KEEPS(fio_parse_extent, offset), .most = 100},
    {"offset_increment", KEEPS(fio_parse_extent, offset_increment), .most = 100},
    {"offset_align", KEEPS(fio_parse_number, offset_align), .most = GIB},
    {"fallocate", KEEPS(fio_parse_choice, fallocate),
     CHOICES({"native", FIO_ALLOCATE}, {"posix", FIO_ALLOCATE}, {"keep", FIO_ALLOCATE},
             {"1", FIO_ALLOCATE}, {"none", FIO_TRUNCATE}, {"truncate", FIO_TRUNCATE},
             {"0", FIO_TRUNCATE})},
    {"fadvise_hint", KEEPS(fio_parse_choice, fadvise_hint),
     CHOICES({"1", FIO_ADVISE_BY_RW}, {"0", FIO_ADVISE_NOT}, {"random", FIO_ADVISE_RANDOM},
             {"sequential", FIO_ADVISE_SEQUENTIAL}, {"noreuse", FIO_ADVISE_NO_REUSE})},
    {"overwrite", SWITCH(overwrite)},
    {"create_only", SWITCH(create_only)},
    {"allow_file_create", SWITCH(allow_file_create)},
    {"unlink", SWITCH(unlink)},
    {"invalidate", SWITCH(invalidate)},

    {"rw|readwrite", KEEPS(fio_parse_rw, rw),
     CHOICES({"read", FIO_READ}, {"write", FIO_WRITE}, {"rw", FIO_RW}, {"readwrite", FIO_RW},
             {"randread", FIO_RANDREAD}, {"randwrite", FIO_RANDWRITE}, {"randrw", FIO_RANDRW},
             {"trim", FIO_TRIM}, {"randtrim", FIO_RANDTRIM}, {"trimwrite", FIO_TRIMWRITE},
             {"randtrimwrite", FIO_RANDTRIMWRITE})},
    {"rw_sequencer", KEEPS(fio_parse_choice, rw_sequencer),
     CHOICES({"sequential", false}, {"identical", true})},
    {"serialize_overlap", SWITCH(serialize_overlap)},
    {"rwmixread", KEEPS(fio_parse_number, rwmixread), .most = 100},
    {"rwmixwrite", KEEPS(fio_parse_rest_of_100, rwmixread), .most = 100},
    {"ioengine", KEEPS(fio_parse_choice, ioengine), .why = "rawio has no such engine",
     CHOICES({"psync", ENGINE_SYNC}, {"sync", ENGINE_SYNC}, {"vsync", ENGINE_SYNC},
             {"pvsync", ENGINE_SYNC}, {"pvsync2", ENGINE_SYNC}, {"libaio", ENGINE_AIO},
             {"aio", ENGINE_AIO}, {"posixaio", ENGINE_AIO}, {"io_uring", ENGINE_URING},
             {"io_uring_cmd", ENGINE_NVME}, {"null", ENGINE_NULL})},
    {"io_submit_mode", KEEPS(fio_parse_choice, io_submit_mode),
     CHOICES({"inline", false}, {"offload", true})},
    {"mem|iomem", KEEPS(fio_parse_memory, mem),
     CHOICES({"malloc", false}, {"shm", false}, {"mmap", false}, {"mmapshared", false},
             {"shmhuge", true}, {"mmaphuge", true})},
    {"iodepth", KEEPS(fio_parse_number, iodepth), .least = 1, MOST_DEPTH},
    {"iodepth_batch|iodepth_batch_submit", KEEPS(fio_parse_number, iodepth_batch)},
    {"iodepth_low", KEEPS(fio_parse_number, iodepth_low)},
    {"numjobs", KEEPS(fio_parse_number, numjobs), .least = 1, MOST_WORKERS},
    {"bs|blocksize", KEEPS(fio_parse_numbers, bs), .least = 1, MOST_TRIM},
    {"bs_unaligned|blocksize_unaligned", SWITCH(bs_unaligned)},
    {"ba|blockalign", KEEPS(fio_parse_numbers, blockalign), .least = 1, GIB},
    {"bsrange|blocksize_range", KEEPS(fio_parse_ranges, bsrange), .least = 1, 4 * GIB},
    {"bssplit", KEEPS(fio_parse_splits, bssplit), .least = 1, MOST_RECORD},
    {"percentage_random", KEEPS(fio_parse_numbers, percentage_random), .most = 100},
    {"random_distribution", KEEPS(fio_parse_distribution, random_distribution),
     CHOICES({"random", 0}, {"zipf", 0}, {"pareto", 0}, {"normal", 0}, {"zoned", 0}, {"zoned_abs", 0})},
    {"random_generator", KEEPS(fio_parse_choice, random_generator),
     CHOICES({"tausworthe", false}, {"tausworthe64", false}, {"lfsr", true})},
    {"norandommap", SWITCH(norandommap)},
    {"randrepeat", SWITCH(randrepeat)},
    {"randseed", KEEPS(fio_parse_number, randseed)},
    {"direct", SWITCH(direct)},
    {"buffered", KEEPS(fio_parse_opposite, direct), .value_is_optional = true},
    {"hipri", SWITCH(hipri)},
    {"zero_buffers", SWITCH(zero_buffers)},
    {"buffer_compress_percentage", KEEPS(fio_parse_number, buffer_compress_percentage), .most = 100},
    {"dedupe_percentage", KEEPS(fio_parse_number, dedupe_percentage), .most = 100},
    {"dedupe_mode", KEEPS(fio_parse_choice_as_bool, dedupe_by_set),
     CHOICES({"repeat", false}, {"working_set", true})},
    {"dedupe_working_set_percentage", KEEPS(fio_parse_number, dedupe_working_set_percentage), .most = 100},
    {"dedupe_global", SWITCH(dedupe_global)},
    {"sync", KEEPS(fio_parse_choice, sync),
     CHOICES({"none", WRITE_SYNC_NONE}, {"0", WRITE_SYNC_NONE}, {"sync", WRITE_SYNC_FILE},
             {"1", WRITE_SYNC_FILE}, {"dsync", WRITE_SYNC_DATA})},
    {"fsync", KEEPS(fio_parse_number, fsync), .most = BILLION},
    {"fdatasync", KEEPS(fio_parse_number, fdatasync), .most = BILLION},
    {"end_fsync", SWITCH(end_fsync)},
    {"fsync_on_close", SWITCH(fsync_on_close)},
    {"verify", KEEPS(fio_parse_choice, verify), .why = "rawio checks its own data, whatever the sum",
     CHOICES({"0", false}, {"null", false}, {"crc32c", true}, {"crc32c-intel", true}, {"crc32", true},
             {"crc64", true}, {"crc16", true}, {"crc7", true}, {"md5", true}, {"xxhash", true},
             {"sha1", true}, {"sha256", true}, {"sha512", true}, {"sha3-224", true},
             {"sha3-256", true}, {"sha3-384", true}, {"sha3-512", true}, {"meta", true},
             {"pattern", true})},
    {"do_verify", SWITCH(do_verify)},
    {"verify_only", SWITCH(verify_only)},
    {"verify_backlog", KEEPS(fio_parse_number, verify_backlog), .most = MOST_VERIFY_BACKLOG},
    {"verify_pattern", KEEPS(fio_parse_pattern, verify_pattern)},
    {"buffer_pattern", KEEPS(fio_parse_pattern, buffer_pattern)},
    {"ignore_error", KEEPS(fio_parse_errors, ignore_error)},
    {"continue_on_error", KEEPS(fio_parse_choice, continue_on_error),
     CHOICES({"none", 0}, {"0", 0}, {"verify", 0}, {"read", 1 << IO_READ}, {"write", 1 << IO_WRITE},
             {"io", 1 << IO_READ | 1 << IO_WRITE}, {"all", 1 << IO_READ | 1 << IO_WRITE},
             {"1", 1 << IO_READ | 1 << IO_WRITE})},

    {"runtime|timeout", KEEPS(fio_parse_seconds, runtime_ns)},
    {"ramp_time", KEEPS(fio_parse_seconds, ramp_time_ns)},
    {"startdelay", KEEPS(fio_parse_seconds, startdelay_ns)},
    {"time_based", SWITCH(time_based)},
    {"loops", KEEPS(fio_parse_number, loops), .most = BILLION},
    {"number_ios", KEEPS(fio_parse_number, number_ios)},
    {"stonewall|wait_for_previous", SWITCH(stonewall)},
    {"wait_for", KEEPS(fio_parse_text, wait_for)},
    {"exitall", SWITCH(exitall)},
    {"exitall_on_error", SWITCH(exitall_on_error)},
    {"exit_what", KEEPS(fio_parse_choice, exit_what),
     CHOICES({"group", ENDS_GROUP}, {"stonewall", ENDS_STARTED}, {"all", ENDS_ALL})},
    {"fill_device|fill_fs", SWITCH(fill_device)},
    {"rate_min|ratemin", KEEPS(fio_parse_numbers, rate_min)},
    {"rate_iops_min", KEEPS(fio_parse_numbers, rate_iops_min), .most = BILLION},
    {"rate_cycle|ratecycle", KEEPS(fio_parse_number, rate_cycle), .most = BILLION},
    {"rate", KEEPS(fio_parse_numbers, rate)},
    {"rate_iops", KEEPS(fio_parse_numbers, rate_iops), .most = BILLION},
    {"rate_process", KEEPS(fio_parse_choice, rate_process),
     CHOICES({"linear", ARRIVALS_EVEN}, {"poisson", ARRIVALS_POISSON})},
    {"thinktime", KEEPS(fio_parse_microseconds, thinktime_ns)},
    {"thinktime_blocks", KEEPS(fio_parse_number, thinktime_blocks), .least = 1, BILLION},
    {"thinktime_blocks_type", KEEPS(fio_parse_choice_as_bool, thinks_by_issues),
     CHOICES({"complete", false}, {"issue", true})},
    {"rate_ignore_thinktime", SWITCH(rate_ignore_thinktime)},
    {"flow", KEEPS(fio_parse_number, flow), .most = 1000},
    {"flow_id", KEEPS(fio_parse_number, flow_id), .most = BILLION},
    {"flow_sleep", KEEPS(fio_parse_number, flow_sleep), .most = BILLION},
    {"cpus_allowed", KEEPS(fio_parse_cpus, cpus_allowed)},
    {"cpus_allowed_policy", KEEPS(fio_parse_choice, cpus_allowed_policy),
     CHOICES({"shared", false}, {"split", true})},

    {"nice", KEEPS(fio_parse_nice, nice)},
    {"prio", KEEPS(fio_parse_number, prio), .most = LOWEST_PRIORITY_LEVEL},
    {"prioclass", KEEPS(fio_parse_number, prioclass), .most = IO_CLASS_IDLE},
    {"cmdprio_percentage", KEEPS(fio_parse_numbers, cmdprio_percentage), .most = 100},
    {"cmdprio_class", KEEPS(fio_parse_numbers, cmdprio_class), .most = IO_CLASS_IDLE},
    {"cmdprio", KEEPS(fio_parse_numbers, cmdprio), .most = LOWEST_PRIORITY_LEVEL},
    {"cmdprio_bssplit", KEEPS(fio_parse_priority_splits, cmdprio_bssplit)},
    {"numa_cpu_nodes", KEEPS(fio_parse_nodes, numa_cpu_nodes)},
    {"numa_mem_policy", KEEPS(fio_parse_memory_policy, numa_mem_policy),
     CHOICES({"default", MEMORY_DEFAULT}, {"prefer", MEMORY_PREFER}, {"bind", MEMORY_BIND},
             {"interleave", MEMORY_INTERLEAVE}, {"local", MEMORY_LOCAL})},
    {"cgroup", KEEPS(fio_parse_cgroup, cgroup)},
    {"cgroup_weight", KEEPS(fio_parse_number, cgroup_weight), .least = 100, 1000},
    {"cgroup_nodelete", SWITCH(cgroup_nodelete)},

    {"kb_base", KEEPS(fio_parse_choice, kb_base), CHOICES({"1024", 1024}, {"1000", 1000})},
    {"new_group", SWITCH(new_group)},
    {"group_reporting", SWITCH(group_reporting)},
    {"clat_percentiles", SWITCH(clat_percentiles)},
    {"slat_percentiles", SWITCH(slat_percentiles)},
    {"disable_slat", SWITCH(disable_slat)},
    {"gtod_reduce", SWITCH(gtod_reduce)},
    {"lat_percentiles", SWITCH(lat_percentiles)},
    {"percentile_list", KEEPS(fio_parse_percentiles, percentile_list)},
    {"significant_figures", KEEPS(fio_parse_number, significant_figures), .least = 1, 10},
    {"disk_util", SWITCH(disk_util)},
    {"write_bw_log", KEEPS(fio_parse_text, logs[FIO_LOG_BW]), .value_is_optional = true},
    {"write_iops_log", KEEPS(fio_parse_text, logs[FIO_LOG_IOPS]), .value_is_optional = true},
    {"write_lat_log", KEEPS(fio_parse_text, logs[FIO_LOG_LAT]), .value_is_optional = true},
    {"log_avg_msec", KEEPS(fio_parse_number, log_avg_msec), .most = BILLION},
    {"bwavgtime iopsavgtime", KEEPS(fio_parse_number, bwavgtime), .least = 1, BILLION},
    {"per_job_logs", SWITCH(per_job_logs)},
    {"log_offset", SWITCH(log_offset)},
    {"log_prio", SWITCH(log_prio)},
    {"log_unix_epoch", SWITCH(log_unix_epoch)},
    {"log_issue_time", SWITCH(log_issue_time)},
    {"log_max_value", KEEPS(fio_parse_choice, log_window_value), .value_is_optional = true,
     CHOICES({"0", FIO_WINDOW_MEAN}, {"1", FIO_WINDOW_MAX})},
    {"log_window_value", KEEPS(fio_parse_choice, log_window_value),
     CHOICES({"avg", FIO_WINDOW_MEAN}, {"max", FIO_WINDOW_MAX}, {"both", FIO_WINDOW_BOTH},
             {"0", FIO_WINDOW_MEAN}, {"1", FIO_WINDOW_MAX})},

    /* How fio itself runs, keeps time and reaps. */
    {"thread|threads disable_lat disable_clat disable_bw_measurement|disable_bw "
     "unique_filename create_serialize create_fsync error_dump "
     "fixedbufs registerfiles sqthread_poll nonvectored userspace_reap allrandrepeat "
     "softrandommap", IGNORED(fio_parse_bool), .value_is_optional = true},
    {"iodepth_batch_complete_min|iodepth_batch_complete "
     "iodepth_batch_complete_max gtod_cpu sqthread_poll_cpu force_async hugepage-size log_entries "
     "iomem_align|mem_align", IGNORED(fio_parse_number)},
    {"thinktime_spin", IGNORED(fio_parse_microseconds)},
    {"clocksource cmd_type", IGNORED(fio_parse_text)},
    /* rawio writes fresh data every time, and has its own guard. */
    {"refill_buffers scramble_buffers allow_mounted_write",
     IGNORED(fio_parse_bool), .value_is_optional = true},
    {"buffer_compress_chunk", IGNORED(fio_parse_number)},
    /* Every sector has rawio's own stamp, and any fault fails the run. */
    {"verify_fatal verify_dump verify_state_save", IGNORED(fio_parse_bool), .value_is_optional = true},
    {"verify_backlog_batch verify_interval verify_offset verify_async", IGNORED(fio_parse_number)},
    {"verify_async_cpus log_compression_cpus", IGNORED(fio_parse_cpus)},
    {"experimental_verify verifysort verify_header_seed verify_write_sequence",
     IGNORED(fio_parse_bool), .value_is_optional = true},
    {"verifysort_nr job_start_clock_id log_compression", IGNORED(fio_parse_number)},
    /* A plain call is never polled. */
    {"hipri_percentage", IGNORED(fio_parse_number), .most = 100},
    /* rawio finds out what a file is by itself. */
    {"filetype", IGNORED(fio_parse_choice), CHOICES({"none", 0}, {"file", 0}, {"block", 0}, {"char", 0})},

    {"exec_prerun exec_postrun program arguments grace_time std_redirect profile",
     REFUSED("a job never runs a program")},
    {"hostname port protocol|proto nodelay listen pingpong interface ttl window_size mss bindname "
     "verb uri volume brick single-instance clustername pool clientname conf busy_poll "
     "touch_objects rbdname nfs_url serverip busy_wait_polling direct_write_to_pmem https http_host "
     "http_mode http_verbose http_s3_key http_s3_keyid http_s3_region http_s3_storage_class "
     "http_s3_sse_customer_key http_s3_sse_customer_algorithm http_swift_auth_token",
     REFUSED("a job never opens a socket")},
    {"cpuload cpuchunks cpumode exit_on_io_done thp stat_type donorname inplace skip_bad readfua "
     "writefua sg_write_mode stream_id cuda_io gpu_dev_id gpu_dev_ids",
     REFUSED("it belongs to an engine that rawio does not have")},
    {"opendir", REFUSED("name the files, as in filename=a:b")},
    {"trim_percentage trim_verify_zero trim_backlog trim_backlog_batch block_error_percentiles",
     REFUSED("use rw=trim, randtrim or trimwrite"), UNLESS("0")},
    {"zonemode", REFUSED("rawio does not work in zones"), UNLESS("none")},
    {"zonesize zonecapacity zonerange zoneskip read_beyond_wp max_open_zones job_max_open_zones "
     "ignore_zone_limits zone_reset_threshold zone_reset_frequency",
     REFUSED("rawio does not work in zones"), UNLESS("0")},
    {"write_iolog read_iolog read_iolog_chunked replay_no_stall replay_redirect replay_scale "
     "replay_align replay_time_scale replay_skip merge_blktrace_file merge_blktrace_scalars "
     "merge_blktrace_iters", REFUSED("rawio does not record or replay traces")},
    {"latency_target latency_window latency_percentile latency_run",
     REFUSED("rawio sweep --max-p99 finds the highest rate that keeps a latency")},
    {"max_latency", REFUSED("a plain run takes a promise: --max-p99"), UNLESS("0")},
    {"steadystate|ss steadystate_duration|ss_dur steadystate_ramp_time|ss_ramp",
     REFUSED("a plain run with --steady goes on until it is steady")},
    {"thinktime_iotime", REFUSED("use thinktime_blocks"), UNLESS("0")},
    {"verify_state_load",
     REFUSED("rawio checks what a job reads, and at the end all that was written"), UNLESS("0")},
    {"ioscheduler uid gid lockmem", REFUSED("set that outside rawio, as in sysfs or with systemd-run")},
    {"cpumask", REFUSED("use cpus_allowed")},
    {"write_hist_log log_hist_msec log_hist_coarseness "
     "log_alternate_epoch log_alternate_epoch_clock_id",
     REFUSED("the logs hold only bandwidth, IOPS and latency, as plain text"), UNLESS("0")},
    {"log_store_compressed", REFUSED(FIO_NEEDS_ZLIB), UNLESS("0")},
    {"unified_rw_reporting unit_base", REFUSED("reads and writes are reported apart, in bytes"),
     CHOICES({"0", 0}, {"none", 0}, {"8", 0})},
    {"stats", REFUSED("every job is reported"), UNLESS("1")},
    {"bs_is_seq_rand file_append pre_read "
     "unlink_each_loop write_barrier sync_file_range atomic "
     "write_hint lockfile nowait uncached", REFUSED("rawio's loads cannot do that"),
     CHOICES({"0", 0}, {"none", 0})},
    {0},
};
/* clang-format on */

void fio_job_defaults(struct fio_job *job)
{
    *job = (struct fio_job){
        .filename_format = "$jobname.$jobnum.$filenum",
        .allow_file_create = true,
        .invalidate = true,
        .rw = {.word = "read", .value = FIO_READ},
        .ioengine = {"psync", ENGINE_SYNC},
        .rwmixread = 50,
        .iodepth = 1,
        .iodepth_batch = 1,
        .numjobs = 1,
        .thinktime_blocks = 1,
        .rate_cycle = 1000,
        .nrfiles = 1,
        .file_service_type = {.order = {"roundrobin", SERVICE_ROUND_ROBIN}, .run = 1},
        .bs = {4 * KIB, 4 * KIB, 4 * KIB},
        .percentage_random = {100, 100, 100},
        .randrepeat = true,
        .dedupe_working_set_percentage = 5,
        .do_verify = true,
        .kb_base = {"1024", 1024},
        .clat_percentiles = true,
        .disk_util = true,
        .percentile_list =
            {17, 2, {1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 99.5, 99.9, 99.95, 99.99}},
        .significant_figures = 4,
        .bwavgtime = 500,
        .per_job_logs = true,
    };
}

/* Steps through a row's names and aliases. */
struct spelling {
    const char *next;
    char word[FIO_NAME_LIMIT], name[FIO_NAME_LIMIT];
};

static bool next_spelling(struct spelling *spelling)
{
    bool is_alias = *spelling->next == '|';
    const char *word = spelling->next + strspn(spelling->next, " |");
    size_t length = strcspn(word, " |");
    memcpy(spelling->word, word, length);
    spelling->word[length] = '\0';
    if (!is_alias)
        memcpy(spelling->name, spelling->word, length + 1);
    spelling->next = word + length;
    return length > 0;
}

const struct fio_option *fio_option_find(const char *word, char name[FIO_NAME_LIMIT])
{
    for (const struct fio_option *option = fio_options; option->names; option++)
        for (struct spelling spelling = {.next = option->names}; next_spelling(&spelling);)
            if (text_equal(spelling.word, word)) {
                text_copy(name, FIO_NAME_LIMIT, spelling.name);
                return option;
            }
    return NULL;
}

void fio_option_complete(const char *start, struct buffer *names)
{
    for (const struct fio_option *option = fio_options; option->names; option++)
        for (struct spelling spelling = {.next = option->names}; next_spelling(&spelling);)
            if (text_starts_with(spelling.word, start))
                buffer_format(names, "%s ", spelling.word);
}

bool fio_setting_apply(const struct fio_setting *setting, struct fio_job *job, struct error *error)
{
    const struct fio_option *option = setting->option;
    union {
        bool flag;
        uint64_t number;
        const char *text;
        struct fio_choice choice;
    } unkept;
    void *member = option->class == FIO_HONOURED ? (void *)((char *)job + option->member) : &unkept;
    if (option->class == FIO_REFUSED) {
        if (setting->value && fio_choice_named(option->choices, setting->value))
            return true;
        error_set(error, ERROR_USAGE, 0, "not supported: %s", option->why);
    } else if (!setting->value && !option->value_is_optional) {
        error_set(error, ERROR_USAGE, 0, "it needs a value");
    } else if (option->parse(option, setting->value, job, member, error)) {
        return true;
    }
    return fio_blame(setting, error);
}
