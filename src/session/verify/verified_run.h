/*
 * --verify over a whole session. Once one load verifies a target, every write to it is remembered,
 * through all phases, warm-ups and repeats, and is read back when the session closes.
 */
#ifndef RAWIO_SESSION_VERIFY_VERIFIED_RUN_H
#define RAWIO_SESSION_VERIFY_VERIFIED_RUN_H

#include "phase/run.h"
#include "phase/verify/verifier.h"

#define DEFAULT_VERIFY_MEMORY GIB

struct session;
struct session_target;

struct verified_target {
    bool asked;
    bool begun; /* by a job of which it is the first file; another's end may come before that */
    bool job_failed;      /* such a job, alone */
    uint64_t write_edges; /* the bits of every offset at which a write may begin or end */
    uint32_t zeros[HISTORY_DATA_KINDS];
    struct data_pattern patterns[HISTORY_DATA_KINDS];
    uint32_t jobs;     /* how many have been given a number */
    size_t first_file; /* among the run's; those that it has open follow each other */
    uint64_t checked_bytes;
    uint64_t fio_bytes; /* that had to be checked, but hold fio's own data */
};

/* A range of a file, and the place among the findings of a job that worked in it. */
struct checked_range {
    struct span range;
    size_t findings;
    bool written; /* by a load, which a filling is not */
};

/*
 * One file or device, whatever loads use it. One that is not kept open belongs to the first file of
 * a load that has it: they share a file system, their kinds of data, and a verdict.
 */
struct checked_file {
    struct session_target *tested;
    struct target *target;           /* if it is open */
    const struct load_file *closed;  /* if not */
    struct span written;             /* from the first byte that may be to the last */
    bool named;                      /* a load has others beside it, so its faults name it */
    struct verified_file *state;     /* once the session is prepared */
    LIST(struct checked_range) uses; /* in the order in which the jobs first ran */
};

/*
 * What was found by all the runs of one job, of which some make no row, and by the read-back of its
 * range. `row` stands in if the job has none in the document. Its faults' offsets are from the
 * bases of their files.
 */
struct job_findings {
    struct session_target *tested; /* its first file */
    struct result row;
    bool unread; /* one of its files was not read back */
};

struct verified_run {
    struct history_pool *pool;
    LIST(struct checked_file) files;
    uint64_t file_stride;               /* a file's base is its place times this */
    LIST(struct job_findings) findings; /* in the order in which the jobs first ran */
    size_t writers;                     /* runs of jobs that wrote */
    bool read_by_writer;                /* the last of those read all of it back from the storage */
};

/* Once the targets and the file sets are open. */
bool verify_find_files(struct session *session, struct error *error);

/* How many files the job works in, those of its workers included. */
size_t verify_file_count(const struct job *job);

/* One of them; NULL if no load verifies it. */
struct checked_file *verify_file_of(const struct session *session, const struct phase_job *fitted,
                                    size_t index);

/* Refuses what cannot be verified, and notes how the phase's last job writes. */
bool verify_fit(const struct session *session, const struct phase *phase, struct error *error);

/* Which of the target's kinds of data the job writes; HISTORY_DATA_KINDS if none. */
unsigned verify_data_kind(const struct verified_target *verified, const struct job *job);
bool verify_add_data_kind(struct session_target *tested, const struct job *job,
                          struct error *error);

/* Before the first write, with every job fitted. A dry run only plans. */
bool verify_open(struct session *session, struct error *error);

/* Around each run of a phase. The second is due either way, and narrows the I/Os that failed. */
bool verify_phase_begin(struct session *session, const struct phase *phase, struct error *error);
void verify_phase_end(struct session *session, const struct phase *phase, struct result *results);

/* Reads back, and completes the document's rows. A fault outranks a failure: ERROR_VERDICT. */
bool verify_close(struct session *session, bool ok, struct error *error);

#endif
