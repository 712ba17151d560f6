/* Jobs as fio's options state them, before any file has been looked at. */
#ifndef RAWIO_COMPAT_FIO_FIO_JOB_H
#define RAWIO_COMPAT_FIO_FIO_JOB_H

#include "result/document.h"
#include "session/request.h"

/* In the shape of fio's own builds between releases, which scripts already take. */
#define FIO_VERSION "fio-3.33-rawio-" RAWIO_VERSION

#define FIO_MOST_JOBS 4096 /* clones included */
#define FIO_MOST_PERCENTILES 20
#define FIO_DIRECTIONS 3 /* IO_READ, IO_WRITE and IO_TRIM */
_Static_assert(FIO_DIRECTIONS == MIX_OPS,
               "each operation needs its options and lines in fio's forms");

enum fio_class { FIO_HONOURED, FIO_NO_EFFECT, FIO_REFUSED };
enum fio_rw {
    FIO_READ,
    FIO_WRITE,
    FIO_RW,
    FIO_TRIM,
    FIO_TRIMWRITE,
    FIO_RANDREAD,
    FIO_RANDWRITE,
    FIO_RANDRW,
    FIO_RANDTRIM,
    FIO_RANDTRIMWRITE
};
enum fio_log { FIO_LOG_BW, FIO_LOG_IOPS, FIO_LOG_LAT, FIO_LOGS };
enum fio_window_value { FIO_WINDOW_MEAN, FIO_WINDOW_MAX, FIO_WINDOW_BOTH };
enum fio_allocation { FIO_ALLOCATE, FIO_TRUNCATE };
enum fio_advice {
    FIO_ADVISE_BY_RW,
    FIO_ADVISE_NOT,
    FIO_ADVISE_RANDOM,
    FIO_ADVISE_SEQUENTIAL,
    FIO_ADVISE_NO_REUSE
};

/* One option as it was given. */
struct fio_setting {
    const struct fio_option *option;
    const char *name;  /* never an alias */
    const char *value; /* NULL if it has none */
    const char *where; /* "job.fio:12: ", or "--" on the command line */
};

typedef LIST(struct fio_setting) fio_settings;

struct fio_choice {
    const char *word;
    unsigned value;
};

/* A choice among enum fio_rw, and the number after its colon. */
struct fio_mode {
    const char *word;
    unsigned value;
    uint64_t gap, step_back, run_length;
};

struct fio_distribution {
    double zipf_theta;
    skew_text skew;
};

struct fio_bounds {
    uint64_t least, most;
};

struct fio_service {
    struct fio_choice order;
    uint64_t run;
    double skew, center; /* as the load has them; a center below 0 is not given */
};

struct fio_memory_policy {
    struct fio_choice mode;
    const char *nodes;
};

struct fio_percentiles {
    unsigned count, decimals;
    double pct[FIO_MOST_PERCENTILES];
};

/* Members have the names of fio's options. An array has a value for each direction. */
struct fio_job {
    const char *name, *description;
    const char *section; /* which names its files, whatever `name` says */
    const char *where;   /* of its first line: "job.fio:3: ", or empty */
    fio_settings settings;
    size_t globals; /* how many of the set's came before it */
    unsigned group;

    const char *filename, *directory, *filename_format;
    const char *late_directory; /* given after filename, and so without effect on it */
    struct extent size, io_size, offset, offset_increment;
    struct fio_bounds filesize;
    uint64_t offset_align, nrfiles, openfiles;
    struct fio_service file_service_type;
    struct fio_choice fallocate, fadvise_hint;
    bool overwrite, create_only, create_on_open, allow_file_create, unlink, invalidate;

    struct fio_mode rw;
    struct fio_choice rw_sequencer;
    bool serialize_overlap, bs_unaligned;
    uint64_t iodepth_low;
    struct fio_choice ioengine, io_submit_mode, mem, sync, random_generator;
    uint64_t rwmixread, iodepth, iodepth_batch, numjobs;
    uint64_t bs[FIO_DIRECTIONS], blockalign[FIO_DIRECTIONS], percentage_random[FIO_DIRECTIONS];
    struct record_sizes bsrange[FIO_DIRECTIONS], bssplit[FIO_DIRECTIONS];
    struct fio_distribution random_distribution;
    uint64_t randseed;
    bool norandommap, randrepeat, direct, hipri, zero_buffers;
    uint64_t buffer_compress_percentage;
    uint64_t dedupe_percentage, dedupe_working_set_percentage;
    bool dedupe_by_set, dedupe_global;
    uint64_t fsync, fdatasync;
    bool end_fsync, fsync_on_close;
    struct fio_choice verify, continue_on_error;
    bool do_verify, verify_only;
    bool verify_dropped; /* it was asked for, but the engine keeps no data */
    uint64_t verify_backlog;
    const char *buffer_pattern, *verify_pattern;
    errors_text ignore_error[3]; /* of reads, of writes and of verifying */

    uint64_t runtime_ns, ramp_time_ns, startdelay_ns, loops, number_ios;
    bool time_based, stonewall, exitall, exitall_on_error, fill_device;
    const char *wait_for;
    struct fio_choice exit_what;
    uint64_t rate_min[FIO_DIRECTIONS], rate_iops_min[FIO_DIRECTIONS], rate_cycle;
    uint64_t rate[FIO_DIRECTIONS], rate_iops[FIO_DIRECTIONS];
    struct fio_choice rate_process, cpus_allowed_policy;
    const char *cpus_allowed;
    uint64_t thinktime_ns, thinktime_blocks, flow, flow_id, flow_sleep;
    bool thinks_by_issues, rate_ignore_thinktime;

    int nice;
    uint64_t prio, prioclass, cgroup_weight;
    uint64_t cmdprio_percentage[FIO_DIRECTIONS], cmdprio_class[FIO_DIRECTIONS],
        cmdprio[FIO_DIRECTIONS];
    struct priority_shares cmdprio_bssplit;
    const char *cgroup, *numa_cpu_nodes;
    bool cgroup_nodelete;
    struct fio_memory_policy numa_mem_policy;

    struct fio_choice kb_base;
    bool new_group, group_reporting, clat_percentiles, lat_percentiles, disk_util;
    bool slat_percentiles, disable_slat, gtod_reduce;
    struct fio_percentiles percentile_list;
    uint64_t significant_figures;
    const char *logs[FIO_LOGS]; /* each one's prefix; empty for the job's name */
    uint64_t log_avg_msec, bwavgtime;
    struct fio_choice log_window_value; /* enum fio_window_value */
    bool per_job_logs, log_unix_epoch, log_offset, log_prio, log_issue_time;
};

/* Starts zeroed. */
struct fio_job_set {
    LIST(struct fio_job) jobs;
    fio_settings globals;
    string_list files;    /* that were read, included ones too */
    uint64_t clones;      /* of all the jobs */
    LIST(char *) strings; /* that everything above points into */
};

/* A copy that lasts as long as the set. */
char *fio_keep(struct fio_job_set *set, const char *text);
void fio_job_set_free(struct fio_job_set *set);

bool fio_job_is_random(const struct fio_job *job);
bool fio_job_does(const struct fio_job *job, enum io_op op);
bool fio_job_verifies(const struct fio_job *job);
bool fio_job_is_mixed(const struct fio_job *job);
bool fio_job_trims_then_writes(const struct fio_job *job);
bool fio_job_only_verifies(const struct fio_job *job);
bool fio_job_duplicates(const struct fio_job *job);
bool fio_job_has_depth_of_one(const struct fio_job *job);

/* 1 << op for each operation that has errors which do not end the job. */
uint32_t fio_job_tolerated(const struct fio_job *job);
double fio_job_compressible_pct(const struct fio_job *job);
struct record_sizes fio_job_records(const struct fio_job *job, enum io_op op);

/* The least record of any direction. */
uint64_t fio_job_least_record(const struct fio_job *job);

/* Whether bs_unaligned has a range of lengths to draw from. */
bool fio_job_has_any_length(const struct fio_job *job);
bool fio_same_records(const struct record_sizes *a, const struct record_sizes *b);

/* The setting of that name that holds for the job, or NULL. */
const struct fio_setting *fio_job_setting(const struct fio_job_set *set, const struct fio_job *job,
                                          const char *name);

/* Puts the setting and where it was given before the error's message. Always false. */
bool fio_blame(const struct fio_setting *setting, struct error *error);

/* The same for the job's setting of that name; for the job itself if there is none. */
bool fio_job_blame(const struct fio_job_set *set, const struct fio_job *job, const char *name,
                   struct error *error);

#endif
