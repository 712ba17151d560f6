/* Runs a phase: the jobs that start on one signal. A plain run is a phase of one job. */
#ifndef RAWIO_PHASE_RUN_H
#define RAWIO_PHASE_RUN_H

#include "load/load_spec.h"
#include "result/observer.h"
#include "result/result.h"
#include "target/target.h"

struct phase_job {
    struct job job;
    const struct load_spec *spec; /* may be NULL */
    struct target *target;        /* open; with a file for each worker, the first of them */
    char id[ID_LIMIT];
    bool called_off; /* by a job that failed in an earlier run; it does no I/O */
    /* Under --verify. */
    uint32_t number;               /* among the jobs on its target; 0 for a filling */
    struct verified_job *verified; /* while it runs */
};

struct phase {
    struct phase_job *items;
    size_t count;
};

typedef LIST(struct error) error_list;

struct run_context {
    const char *label;       /* for the progress line, such as "round 3/10"; may be NULL */
    bool unmeasured;         /* a warm-up or a filling, whose intervals are not reported */
    const struct rank *rank; /* may be NULL */
    uint64_t start_at_unix_us;
    const struct observer *observer;
    error_list *failures; /* gets those of the jobs with fails_alone; may be NULL if none has it */
};

/*
 * Fills a result for each job, which needs result_free() whatever happens: after a failure each has
 * what was done until then, marked incomplete (`ios` may be 0). Their warnings are those that need
 * the workers' or the kernel's evidence; analysis/judge.h adds the rest. No warm-up is run here.
 * A job that fails alone has an incomplete result, but does not make this false.
 */
bool run_phase(const struct phase *phase, const struct run_context *context, struct result *results,
               struct error *error);

#endif
