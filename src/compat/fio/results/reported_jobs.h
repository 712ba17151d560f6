/* Jobs as fio reported them, between its JSON or text and a document's rows. */
#ifndef RAWIO_COMPAT_FIO_RESULTS_REPORTED_JOBS_H
#define RAWIO_COMPAT_FIO_RESULTS_REPORTED_JOBS_H

#include "result/document.h"

enum reported_direction {
    REPORTED_READ,
    REPORTED_WRITE,
    REPORTED_TRIM,
    REPORTED_MIXED,
    REPORTED_DIRECTIONS
};

struct reported_figures {
    struct op_figures figures; /* its ios is 0 where fio did not say */
    double seconds;
    bool completion_only; /* the latencies leave out the time of submission */
};

/* What fio did not say is empty or 0; a percentage of CPU is then NAN. */
struct reported_job {
    char name[LOAD_NAME_LIMIT];
    char id[ID_LIMIT];
    char rw[24], engine[24];
    uint32_t run, group;
    uint32_t pid, clones, depth, read_pct;
    uint32_t report; /* which of the text's reports it is from */
    uint64_t record; /* if there is one size */
    uint32_t client; /* under --client: which, from 1 */
    bool total;      /* of the clients */
    uint32_t error;
    char error_words[64];
    double iops_cap[MIX_OPS], bytes_cap[MIX_OPS]; /* of each clone */
    uint32_t sync_every;
    uint64_t flushes;
    struct reported_figures flush; /* only its latency */
    uint64_t ended_unix_us;
    double user_pct, sys_pct; /* of one processor, over all its processes */
    struct reported_figures directions[REPORTED_DIRECTIONS];
};

typedef LIST(struct reported_job) reported_job_list;

extern const char *const reported_direction_names[];

/* The member for a percentile, or NULL if results keep no such. */
uint64_t *reported_percentile(struct latency *latency, double pct);

/* For a figure from a file: 0 unless it is a positive number that fits. */
uint64_t reported_count(double figure, uint64_t most);

double reported_seconds(const struct reported_job *job);

/* Frees the jobs from `first` on. */
void reported_jobs_cut(reported_job_list *jobs, size_t first);

/* For a report that gave no row. Always false. */
bool reported_no_job_ran(const struct document *document, struct error *error);

/* Adds up each job's clones, and its clients, and moves all into rows. `name` is the file's. */
void reported_jobs_to_results(reported_job_list *jobs, const char *name, struct document *document);

#endif
