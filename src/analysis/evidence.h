/* Warnings that rest on what the workers and the kernel saw during a run. */
#ifndef RAWIO_ANALYSIS_EVIDENCE_H
#define RAWIO_ANALYSIS_EVIDENCE_H

#include "result/result.h"

/* What jobs sent to one disk, failed I/Os included. The arrays are by enum io_op. */
struct disk_work {
    struct series_point sent[MIX_OPS];
    uint64_t neighbours[MIX_OPS]; /* I/Os of the jobs that job_has_neighbours() */
    uint64_t pieces[MIX_OPS];     /* at most, beyond the first of each I/O */
    bool cached, in_file;
};

struct evidence {
    uint64_t written_bytes;
    struct series_point failed[MIX_OPS]; /* that the job tolerated */
    uint64_t failed_ns;                  /* that those took */
    uint64_t flushing_ns;                /* between its loops, with nothing else in flight */
    uint64_t sampled_reads, zero_reads;
    uint64_t unissued;
    uint64_t busiest_ns;
    uint64_t sleeps;
    uint64_t suspended_ns;
    bool counted;              /* the kernel's counters could be read */
    struct disk_counters disk; /* how far they moved */
    const char *shortfall;
    /* The phase's other jobs: what they did on the same disk, and the CPU that they all took. */
    struct other_loads {
        struct disk_work work;
        double cpu_pct;
    } beside;
};

/* Adds what one job sent. */
void disk_work_add(struct disk_work *work, const struct evidence *evidence,
                   const struct result *result);

/* Sets device_requests and merged_ios, and gives every warning. */
void evidence_warn(const struct evidence *evidence, struct result *result);

/* A sentence, with a space before it, for I/Os that failed with this errno; or nothing. */
const char *advice_on_error(int code);

/* For a run in which rawio itself stood still for so long, if at all. */
void warn_suspended(uint64_t suspended_ns, struct result *result);

#endif
