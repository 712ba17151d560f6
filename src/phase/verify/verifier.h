/* What a worker does around each I/O under --verify, and what the workers share for it. */
#ifndef RAWIO_PHASE_VERIFY_VERIFIER_H
#define RAWIO_PHASE_VERIFY_VERIFIER_H

#include "load/job.h"
#include "phase/verify/overlap_queue.h"
#include "phase/verify/read_check.h"
#include "target/target.h"

#define MOST_FAILED_IOS 64

/* One file or device. It is shared, and lasts for the whole run. */
struct verified_file {
    struct spin_lock lock;
    bool being_written; /* in this phase; if not, nothing here changes and nobody takes the lock */
    bool in_doubt;      /* the history may be wrong, so nothing more is held against it */
    bool trims_to_zeros;
    uint32_t block; /* its logical one */
    uint64_t base;  /* where its offsets begin in a list of faults */
    const char *path;
    struct write_history history;
    struct overlap_queue queue;
};

/* One of a job's files, or the file of one of its workers. */
struct verified_part {
    struct verified_file *file;
    unsigned data_kind;
};

typedef LIST(struct verified_part) verified_parts;

struct failed_io {
    struct io io;
    unsigned part;
};

/* One job in one phase. It is shared. */
struct verified_job {
    verified_parts parts;
    size_t size;
    struct spin_lock failed_lock;
    unsigned failed_count;
    struct failed_io failed[MOST_FAILED_IOS]; /* to be narrowed to their sectors */
    struct fault_log other_failures;          /* each as long as its I/O */
    struct fault_log log;
    struct stray_log strays;
    struct queued_io *queued; /* one for each I/O slot of each worker */
    struct worker_checks {
        _Alignas(CACHE_LINE) struct verification counts;
        struct run_table runs;
    } of[];
};

/* It takes over the parts. NULL on failure. */
struct verified_job *verified_job_open(const struct job *job, verified_parts parts,
                                       struct error *error);
void verified_job_close(struct verified_job *verified);

/* Once its workers have ended. Completes its log, and adds to `counts`. */
void verified_job_finish(struct verified_job *verified, unsigned workers,
                         struct verification *counts);

/* One worker's, for all of its job's files. */
struct verifier;

struct verifier *verifier_open(struct verified_job *verified, const struct job *job,
                               unsigned worker);
void verifier_close(struct verifier *verifier);

enum io_readiness {
    IO_READY,   /* its buffer is filled or spoiled, and it must now be submitted */
    IO_WAITING, /* for an overlapping I/O: ask again, or withdraw it */
    IO_REFUSED  /* with the error set */
};

/* `slot` numbers the worker's I/O slots. Only one of them may be waiting. */
enum io_readiness verifier_begin(struct verifier *verifier, unsigned slot, const struct io *io,
                                 void *buffer, struct error *error);

/* How long the worker may sleep before it asks again about the I/O that is waiting. */
uint64_t verifier_sleep_ns(struct verifier *verifier, uint64_t now);

/* Gives up the I/O that is waiting, if one is. */
void verifier_withdraw(struct verifier *verifier);

/* For a read, write or trim that has finished or failed. */
void verifier_end(struct verifier *verifier, unsigned slot, const struct io *io,
                  const void *buffer);

/* Makes the check one of that file. */
void verify_aim(struct read_check *check, const struct verified_file *file);

/* Checks bytes that were read while nothing was being written. */
void verify_at_rest(struct read_check *check, const unsigned char *data, struct span span);

#endif
