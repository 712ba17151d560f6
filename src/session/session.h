/* What a command that runs loads starts from: its targets open, and phases fitted to them. */
#ifndef RAWIO_SESSION_SESSION_H
#define RAWIO_SESSION_SESSION_H

#include "base/arith.h"
#include "base/string_map.h"
#include "phase/run.h"
#include "process/placement.h"
#include "result/document.h"
#include "session/request.h"
#include "session/verify/verified_run.h"

#define ALL_TARGETS SIZE_MAX

/* A range that one or more loads use, as asked for and in bytes. */
struct used_range {
    struct extent asked_offset, asked_size;
    bool asked_exactly;
    uint64_t offset, size;
    bool written;
    bool trimmed, filled; /* to be discarded, and written once, before the first load */
    double fill_compressible_pct;
    double
        planned_passes; /* how often the counts of the jobs that write cover it in one run each */
};

/* A target, open once however many loads use it. */
struct session_target {
    const char *path;
    char id[ID_LIMIT];
    struct target *target; /* in a directory, one for each of `files` */
    unsigned files, files_open;
    uint32_t file_count;         /* in a directory: how many scratch files share the range */
    bool one_of_many;            /* it is no load's first file */
    bool watched;                /* a file that a load names, for changes between its uses */
    bool suspended;              /* between its uses, since the session has too many files */
    struct target_access access; /* that it was opened with */
    bool direct;                 /* some load bypasses the page cache */
    uint32_t streams;            /* the most offsets in a range at which sequential writes start */
    LIST(struct used_range) ranges;
    span_list written_parts;          /* for the guard, if there are several */
    uint64_t written_bytes;           /* so far */
    uint64_t stream_bytes[TEST_PUTC]; /* how far each sequential test has come */
    uint64_t data_end; /* how far a load with until_full wrote, if in order from offset 0 */
    struct verified_target verify;
};

struct session {
    const struct request *request;
    const struct observer *observer;
    struct document *document;
    /* the command's targets, and then those that only --on names */
    LIST(struct session_target) targets;
    struct string_map by_path; /* each target's place in that list, from 1 */
    struct string_map by_node; /* the same, while they are being opened */
    LIST(struct file_set) file_sets;
    size_t mapped_bytes;         /* of that list, and the targets that it points to */
    struct target_access access; /* what is the same for all of them */
    load_list pattern_loads;     /* those of the request that the guard must know */
    bool same_job;               /* the command's targets get one job, whatever their blocks */
    uint64_t runs;               /* each phase runs at least so often */
    uint64_t start_at_unix_us;   /* cleared by the first measured run */
    uint32_t shared_phases;      /* how many have been given a number */
    bool unlogged;               /* the runs are no rows of the report */
    bool wrote;                  /* from then on, no failure may claim that nothing was written */
    bool ended;                  /* by a job that ends all */
    uint32_t open_group;         /* a failure has ended the groups before it */
    struct error failure;        /* of the last job that failed alone */
    struct verified_run verify;
    struct placements placements;
};

/* The ID of the request's target number `index`: from -I or the path, and unlike the others'. */
void session_target_id(const struct request *request, size_t index, char id[ID_LIMIT]);

/* The request's part of a target_open() call, with the range of its own load. */
struct target_access session_access(const struct request *request, const struct observer *observer,
                                    bool write);

/* The same, once the session has begun to open. */
struct target_access session_own_access(const struct session *session, bool write);

/* For a look that comes before the request has its loads, whose patterns the guard must know. */
void session_access_for_loads(struct target_access *access, const load_list *loads);

/*
 * Checks the request's loads and opens every target of every one, so that the guard has passed them
 * all before the first write to any. session_close() is due either way.
 */
bool session_open(struct session *session, const struct request *request,
                  const struct observer *observer, struct document *document, struct error *error);

/*
 * Under --verify it first reads back, completes the document's rows, and may fail with
 * ERROR_VERDICT. Also keeps a failure after a write from claiming that nothing was written. It is
 * here that a job which failed alone fails the run.
 */
bool session_close(struct session *session, bool ok, struct error *error);

/* The targets' part of those two. */
bool session_open_targets(struct session *session, struct error *error);
void session_close_targets(struct session *session);

/* Steps of opening: the IDs of the targets that were found, and `access`. */
void session_name_targets(struct session *session);
void session_begin_access(struct session *session);

/* Opens a target that is suspended between its uses. Any other is open, and stays so. */
bool session_resume(const struct session_target *tested, struct error *error);
void session_suspend(const struct session_target *tested);

/* The same for the targets of a job. session_suspend_job() is due either way. */
bool session_resume_job(const struct session *session, const struct phase_job *fitted,
                        struct error *error);
void session_suspend_job(const struct session *session, const struct phase_job *fitted);

/* The load's own target if it has one, or else the command's target number `index`. */
struct session_target *session_target_for(const struct session *session,
                                          const struct load_spec *spec, size_t index);

struct session_target *session_target_with(const struct session *session,
                                           const struct target *target);
struct session_target *session_target_of(const struct session *session,
                                         const struct phase_job *fitted);

/* The job as one of its files sees it. The target is NULL for a file that is not kept open. */
struct phase_job session_job_part(const struct phase_job *fitted, size_t file);

/* The part of its range that the load works in. */
struct span session_load_span(const struct session_target *tested, const struct load_spec *spec);

/* From the first byte that may be written to the last. */
struct span session_written_span(const struct session_target *tested);

/* The target's range that the load asks for, or NULL. */
struct used_range *used_range_of(const struct session_target *tested, const struct load_spec *spec);

/* False, with a note, for a load that is left out where a target's sectors are too large for it. */
bool session_suits(const struct session *session, const struct load_spec *spec);

/*
 * Fits loads that run at the same time to the command's target number `index`, or to ALL_TARGETS.
 * The jobs of one load follow each other. The loads must outlast the phase, and have the targets
 * and ranges of the request's. The phase needs free(phase->items) either way.
 */
bool session_fit(const struct session *session, const struct load_spec *loads, size_t count,
                 size_t index, struct phase *phase, struct error *error);

/* Just before the phase runs: fits again the jobs whose ranges the earlier phases decide. */
bool session_fit_to_data(const struct session *session, struct phase *phase, struct error *error);

/* For --dry-run: adds to the document's plan. `times` says how often the phase would run. */
void session_plan(const struct session *session, const struct phase *phase, uint64_t times);

/*
 * Once all phases are fitted: has the guard read what is sure to be overwritten, and then trims and
 * fills what is to be. Under --dry-run it only plans that.
 */
bool session_prepare(struct session *session, struct error *error);

/* As run_phase(), and keeps account of what is written. */
bool session_run_once(struct session *session, const struct phase *phase,
                      struct run_context context, struct result *results, struct error *error);

/*
 * Runs the warm-up of the jobs that have one, and then the phase. A sequential job starts at its
 * first_record; its result's next_record says where to go on.
 */
bool session_run(struct session *session, const struct phase *phase, const char *label,
                 struct result *results, struct error *error);

/* Readies a job to run again on new blocks, so that no drive's cache answers for the run before. */
void job_go_on(struct job *job, const struct result *run);

/* Makes a sequential job start so many bytes into its stream. */
void job_take_up(struct job *job, uint64_t bytes);

/* The number that marks the results of a phase as having run together; 0 for a lone job. */
uint32_t session_number(struct session *session, const struct phase *phase);

/* Moves the result into the document, unless a failure left it with nothing. */
void session_record(struct session *session, struct result *result);

void results_free(struct result *results, size_t count);

#endif
