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
    uint64_t write_edges; /* the bits of every offset at which a write may begin or end */
    uint32_t zeros[HISTORY_DATA_KINDS];
    struct data_pattern patterns[HISTORY_DATA_KINDS];
    uint32_t jobs;               /* how many have been given a number */
    struct verified_file *files; /* one for each that is open, once the session is prepared */
    uint64_t checked_bytes;
    uint64_t fio_bytes; /* that had to be checked, but hold fio's own data */
};

/*
 * What was found by all the runs of one job, of which some make no row, and by the read-back of its
 * range. `row` stands in if the job has none in the document.
 */
struct job_findings {
    struct session_target *tested;
    struct result row;
    char job_id[ID_LIMIT]; /* of the job's own row, if this is a later one of its files */
};

struct verified_run {
    struct history_pool *pool;
    LIST(struct job_findings) findings; /* in the order in which the jobs first ran */
};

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
