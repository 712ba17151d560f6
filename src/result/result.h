/* One row of the table: a test on a target, with all that is needed to redraw and repeat it. */
#ifndef RAWIO_RESULT_RESULT_H
#define RAWIO_RESULT_RESULT_H

#include "load/job.h"
#include "result/facts.h"
#include "result/faults.h"
#include "result/fs_detail.h"
#include "result/latency.h"
#include "result/members.h"
#include "result/rank.h"
#include "result/run_summary.h"
#include "result/series.h"
#include "result/verification.h"
#include "result/warning.h"

/* One repeat or round: the unit of every interval. */
struct sample {
    double seconds;
    double kib_per_s;
    double iops;
    double p99_ns;
    double cpu_ns_per_io;
    double read_p99_ns, write_p99_ns; /* of a mix; else 0 */
    double flush_p99_ns;              /* 0 without flushes */
};

/* Of the samples' K/sec; for a file-system test that counts operations, of their rate. */
struct spread {
    uint32_t runs; /* 0: a single run */
    double mean, deviation;
    double low, high; /* the 95% interval of the mean */
};

struct steady {
    uint32_t rounds; /* 0: not asked for */
    bool met;        /* in the last round; the figures are then those of the last five */
    double range_pct, slope_pct;
    uint64_t written_bytes; /* to the target by the end of the last round, as far as is known */
};

struct promise {
    char name[16]; /* min-iops; min-rate, in bytes a second; max-p99, in nanoseconds */
    double promised, measured;
    bool kept;
    bool unclear;      /* not kept, though the figure would keep it */
    char message[640]; /* a whole sentence */
};

/* Of the I/Os that had one priority. The two are as in struct op_figures. */
struct priority_figures {
    enum io_class io_class;
    uint32_t io_level;
    struct latency latency_ns, completion_ns;
};

/* One operation by itself. All zero where there were none, or none is known. */
struct op_figures {
    uint64_t ios;
    uint64_t bytes;
    double kib_per_s;
    double iops;
    struct latency latency_ns;
    struct latency submission_ns, completion_ns; /* its two parts, where the job times them */
    LIST(struct priority_figures) priorities;    /* where the job has priority_shares */
};

#define DEPTH_CLASSES 16
#define MOST_MERGED_SHARE 0.02 /* of the I/Os, before it matters */

/* What befell the workers of one run. */
struct run_counts {
    uint64_t switches, major_faults, minor_faults;
    uint64_t failed_ios;                  /* that the job tolerated */
    uint64_t added_ios;                   /* that were counted, but are none of the generator's */
    uint64_t read_backs, reading_back_ns; /* under verify_each_pass */
    uint64_t writes_read_back;            /* by the last of those, with no write after it */
    uint64_t refused_end;                 /* of the lowest write that failed; 0 if none did */
    int first_error;
    int failure;                      /* under fails_alone: the errno that ended the job */
    bool found_full;                  /* under until_full */
    bool stopped;                     /* by the end of another job */
    bool ended_all;                   /* no later phase is to run */
    uint64_t at_depth[DEPTH_CLASSES]; /* I/Os that joined a queue, by the log2 of its new length */
};

/* Under --alone: the same load on the same target, with nothing beside it. */
struct alone_figures {
    double kib_per_s;
    double iops; /* 0: not measured */
    uint64_t p99_ns;
};

/* A double that is NAN is not known, as in a pasted table: reports show a dash. */
struct result {
    enum test test;
    char id[ID_LIMIT];
    char load[LOAD_NAME_LIMIT]; /* empty for a lone load with no name */
    bool total;                 /* the sum of a load's rows on several targets */
    uint32_t phase;             /* rows with one number, other than 0, ran at the same time */
    double overlap_seconds;     /* for which every load of the phase was running */
    char engine[16];
    uint32_t workers;
    uint32_t depth;
    bool complete;
    uint64_t ios;
    uint64_t bytes;
    uint64_t device_requests;  /* that the I/Os became; 0: not known */
    uint64_t merged_ios;       /* that the kernel joined to another's request */
    uint64_t maybe_merged_ios; /* more that it joined, unless they were reads of holes */
    double seconds;
    double kib_per_s;
    double iops;
    double user_pct;
    double sys_pct;
    double total_pct;      /* stored, since Bonnie gives only this */
    double waiting_pct;    /* CPU spent waiting for paced I/Os to be due; not in the three above */
    double achieved_depth; /* I/Os in flight on average, over all workers */
    double flush_seconds;  /* the final flush's share of seconds */
    struct latency latency_ns;
    struct latency service_ns;  /* under --rate */
    struct latency lateness_ns; /* under --rate: from due to submitted, of I/Os that had a slot */
    struct latency flush_ns;    /* under --sync */
    struct op_figures of[MIX_OPS];
    struct alone_figures alone;
    member_list members;
    struct slow_member slow_member;
    struct series series;
    struct cliff cliff;
    LIST(struct sample) samples;
    run_list
        history; /* every round on the way to a steady state, or the probes that chose the job */
    struct spread spread;
    struct steady steady;
    LIST(struct promise) promises;
    struct verification verify;
    fault_list faults; /* that --verify found, in warm-ups and the read-back too */
    warning_list warnings;
    uint64_t started_unix_us;
    uint64_t next_record;      /* the job's first_record for a run that goes on from this one */
    struct run_counts counts;  /* not stored */
    struct disk_counters disk; /* how far they moved, if it has a name; not stored */
    uint32_t job_number;       /* under --verify, that of its phase_job; not stored */
    struct job job;
    struct target_facts target;
    struct host_facts host;
    struct fs_detail fs;
    struct rank rank;
};

extern const struct schema result_schema;

/* A result with nothing known: every figure NAN. */
void result_init(struct result *result, enum test test, const char *id);
void result_free(struct result *result);

/* A read-back is no part of the writing's time. It is all of the reading's, but in a mix. */
double result_op_seconds(const struct result *result, enum io_op op);

/* Sets the rates and percentages from ios, bytes and these; also those of each operation. */
void result_set_times(struct result *result, uint64_t elapsed_ns, uint64_t user_ns,
                      uint64_t sys_ns);

/* Adds the counts and the latencies, and leaves the rates to the caller. */
void op_figures_free(struct op_figures *figures);
void op_figures_add(struct op_figures *into, const struct op_figures *from);
void op_figures_add_priority(struct op_figures *into, const struct priority_figures *from);

/* The same for a whole result. */
void result_add_work(struct result *into, const struct result *from);

/* Whether it has figures of more than one operation. */
static inline bool result_is_mixed(const struct result *result)
{
    unsigned ops = 0;
    FOR_EACH_MIX_OP (op)
        ops += result->of[op].ios > 0;
    return ops > 1;
}

/* The share of the I/Os that were requests of their own: all but the merged ones. */
static inline double result_request_share(const struct result *result)
{
    return result->merged_ios < result->ios ? 1 - (double)result->merged_ios / (double)result->ios
                                            : result->merged_ios == 0;
}

/* The share that a promise or a search may count on. */
static inline double result_least_request_share(const struct result *result)
{
    double doubt = result->ios ? (double)result->maybe_merged_ios / (double)result->ios : 0;
    return doubt < result_request_share(result) ? result_request_share(result) - doubt : 0;
}

struct sample result_sample(const struct result *result);

/*
 * Pools one more repeat or round into a total that starts zeroed: the work and the time add up, the
 * histograms merge, the series goes on, and the run becomes a sample. An incomplete run is no
 * sample.
 */
void result_add_run(struct result *total, const struct result *run);

#endif
