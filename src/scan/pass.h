/*
 * A checked pass: one worker writes or reads a layout's pieces in order. Unlike a measured run it
 * outlives errors: each is narrowed to its logical blocks and listed, and the pass goes on.
 */
#ifndef RAWIO_SCAN_PASS_H
#define RAWIO_SCAN_PASS_H

#include "load/job.h"
#include "process/worker_pool.h"
#include "result/faults.h"
#include "result/io_stats.h"
#include "scan/layout.h"
#include "target/target.h"

/* How long a stopped pass may take to finish its I/O and flush. */
#define PASS_GRACE_NS UINT64_C(3000000000)

struct pass_counts {
    uint64_t reached;         /* every piece before this one is done and, if written, flushed */
    struct io_stats stats;    /* of its pieces, without the I/Os that narrow a fault */
    uint64_t unlisted;        /* faulty bytes for which the list had no room */
    struct transfer transfer; /* with the flush */
    struct cpu_time cpu;
    struct io failure;  /* the last I/O that failed; of length 0 if none did */
    bool dead;          /* the disk no longer answers anything */
    enum io_op dead_to; /* reads, or writes alone */
    bool vanished;      /* the system says that it is gone */
    bool flush_failed;  /* though the disk still answers; `failure` is that flush */
    bool skipped;       /* some piece was not read, being listed as untried */
    bool foreign;       /* finds_foreign() ended the pass */
};

enum pass_kind { PASS_WRITE, PASS_CHECK, PASS_READ };

/* Whatever the worker fills must lie in shared memory. */
struct pass {
    enum pass_kind kind;
    const struct job *job; /* for its engine, depth, buffer size and stall limits */
    struct layout layout;
    uint64_t first, end; /* pieces */
    struct data_stamp stamp;
    uint64_t time_ns;  /* it starts no piece after this long; 0: no limit */
    uint64_t max_rate; /* bytes a second; 0: no limit */
    struct pass_counts *counts;
    fault_array *faults;

    /* The rest is optional. */
    uint64_t file_stride;    /* PASS_READ: the job's files lie so far apart among the offsets */
    _Atomic uint64_t *moved; /* grows by each piece's bytes, for another process to watch */
    uint64_t max_latency_ns;
    fault_array *slow;
    uint64_t late_ns; /* a read that takes longer goes to `late`, whole */
    fault_array *late;
    bool zeros;         /* are written or checked for, and not the stamp's data */
    size_t most_faults; /* it starts no piece once `faults` holds so many; 0: no limit */
    bool spares_disk;   /* narrows errors to physical sectors, and only samples a band of them */
    uint64_t break_end; /* what lies below this offset was flushed before a break */
    struct span regions_range;
    uint64_t region_size;
    struct transfer *regions;
    /* Sees all that PASS_READ reads, and each block that PASS_CHECK finds wrong. */
    void (*inspect)(void *context, const unsigned char *data, struct span span);
    void *context;
    /* Sees the same first. What it finds is no fault, and the pass ends as if it had not begun. */
    bool (*finds_foreign)(void *context, const unsigned char *data, struct span span);
    void *foreign_context;
};

/* False if it could not go on. The counts are good either way. */
bool pass_run(const struct pass *pass, struct target *target, struct error *error);

#endif
