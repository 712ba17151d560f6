/* One disk's run: set up by the main process, carried out by a supervisor of its own. */
#ifndef RAWIO_CMD_ACCEPT_DISK_DISK_RUN_H
#define RAWIO_CMD_ACCEPT_DISK_DISK_RUN_H

#include "cmd/accept/disk/survey.h"
#include "cmd/accept/state/state_file.h"
#include "result/observer.h"
#include "session/request.h"

#define SPEED_TESTS 4
#define LEAST_INTERVAL_NS (200 * NS_PER_MS)
#define MOST_INTERVAL_NS (30 * NS_PER_S)
#define READ_AHEAD_FOR_RANDOM 2 /* times the time of the random writes */
#define LEAST_WINDOW (UINT64_C(64) << 20)

#define MOST_FAULTS_SHOWN 100

/* All that the main process may know of a run while it changes, as it was at one moment. */
struct disk_view {
    enum step step;
    uint32_t pass, part;
    size_t phases; /* that have begun; their names in the state no longer change */
    uint64_t position;
    uint64_t moved;          /* the shared count, when the run was at that position */
    uint64_t done;           /* of state_bytes_due() */
    uint64_t read_ahead_due; /* bytes */
    bool reading_ahead;      /* so what moves does not change the position */
    bool failed;             /* and the saved state says so */
    bool ended;              /* so the shared error no longer changes */
    bool waits;              /* for a self-test or to cool, */
    struct progress waiting; /* as this line says */
    size_t fault_count;
    struct fault faults[MOST_FAULTS_SHOWN]; /* the first, with the slow places last */
};

/* In shared memory. Only what is used of it is ever touched. */
struct disk_shared {
    struct pass_counts counts; /* of the latest pass or survey */
    _Atomic uint64_t moved;    /* bytes, by the passes of this invocation */
    _Atomic uint64_t ms_left;  /* the main process's estimate, for the state */
    atomic_uint view_version;  /* odd while the view is being replaced */
    struct disk_view view;
    bool ended; /* the supervisor has finished */
    bool hung;
    bool incident; /* `error` is the state's last incident */
    bool failure;  /* or its failure */
    bool wrote;    /* this command has begun to write to the disk */
    bool refused;  /* `error` is for what the disk holds */
    uint64_t foreign_at;
    struct error error;
    char save_error[400];
    struct bound_state bound;
    fault_list scratch;
    struct fault scratch_room[FAULTS_MOST];
    size_t speed_length;
    char speed[4 << 20]; /* the speed tests' results, as JSON */
};

struct disk_run {
    const struct request *request;
    char id[ID_LIMIT];
    const char *path;
    struct target target;
    bool open;      /* if not, and not `earlier`, the shared error says why it is left out */
    bool earlier;   /* its run had finished, and is only reported */
    bool elsewhere; /* it is left out because another process has its run */
    bool unsaved;   /* it is left out, for a cause that its state file does not hold yet */
    bool resumed;
    struct data_stamp found;     /* what verify is to check for */
    char state_path[PATH_LIMIT]; /* empty if the run keeps no state */
    struct job job;              /* of the checked passes */
    uint64_t record;
    struct disk_shared *shared;
    struct accept_state *state; /* in shared memory */
    result_list results;
    struct disk_view view; /* the supervisor's latest, or the main process's copy of it */

    /* The supervisor's own. */
    uint64_t began, accounted_to, next_smart;
    double temperature_c; /* at the last reading; 0 before any */
    enum step resumed_in;
    bool part_flushed; /* some of that step was flushed before the break */
    struct accept_phase *phase;
    struct {
        span_list spans; /* in order, and no two touch */
        uint64_t slots;  /* the first so many of the random writes' */
    } read_ahead;        /* what this command has read, and may overwrite */
};

/* In disk_run.c. */
void disk_run_execute(struct disk_run *disk);

/* The supervisor shows its state, and the main process takes the latest view that is whole. */
void disk_show(struct disk_run *disk, bool reading_ahead);
void disk_look(struct disk_run *disk);

/* From shared memory, in the main process. */
bool disk_take_results(struct disk_run *disk, struct error *error);

/* In opening.c. Opening closes what was open, and fits the job of the checked passes. */
struct target_access disk_access(const struct disk_run *disk, const struct observer *observer,
                                 bool write);
bool disk_open(struct disk_run *disk, const struct target_access *access, uint64_t max_latency_ns,
               struct error *error);
struct accept_state disk_new_state(const struct disk_run *disk, enum accept_mode mode);
bool disk_survey(struct disk_run *disk, survey_function *look, const struct accept_state *state,
                 struct survey *survey, struct error *error);

/* In incidents.c. Enters in the state what the shared error means for the disk, and words it. */
void disk_record_stop(struct disk_run *disk);

/* In steps.c. step_next() names the state's next step, and readies the state for it. */
bool step_take(struct disk_run *disk, struct error *error);
enum step step_next(struct disk_run *disk);
struct layout disk_random_slots(const struct accept_state *state, uint64_t most);
uint64_t disk_random_time(const struct disk_run *disk);
uint64_t disk_speed_time(const struct disk_run *disk);

/* In read_ahead.c. Those that read fail, with a refusal, at what must not be overwritten. */
bool read_ahead_is_needed(const struct disk_run *disk);
bool read_ahead(struct disk_run *disk, const struct pass *write, struct error *error);
bool read_ahead_span(struct disk_run *disk, struct span span, struct error *error);

/* From the state's position. Lowers *end, a position too, to that of the stretch. */
bool read_ahead_stretch(struct disk_run *disk, uint64_t *end, struct error *error);

/* The places of random writes, for so long. Lowers *count to those that may be written. */
bool read_ahead_slots(struct disk_run *disk, uint64_t time_ns, uint64_t *count,
                      struct error *error);

/* A pass that is watched ends at foreign data; if it does not, what it read can be noted. */
void read_ahead_watch(struct disk_run *disk, struct pass *pass);
bool read_ahead_refuse(struct disk_run *disk, struct error *error);
void read_ahead_note(struct disk_run *disk, struct span span);

/* How much the rest of the run has to read in order before it writes. */
uint64_t read_ahead_bytes_due(const struct disk_run *disk);

/* In weak_sectors.c. Reads the state's late reads again, and narrows those that are slow again. */
bool weak_sectors_find(struct disk_run *disk, struct error *error);

/* In finish.c. */
bool finish_check(const struct disk_run *disk, struct error *error); /* before the run */
bool finish_take(struct disk_run *disk, struct error *error);

/* In speed_tests.c. With `run` false it only finds out whether the tests could be made. */
bool speed_tests(struct disk_run *disk, bool run, struct error *error);
bool speed_error_is_the_devices(const struct error *error);

/* In capacity_probe.c. Sets the state's counterfeit only where it has found the real size. */
bool counterfeit_probe(struct disk_run *disk, struct error *error);

/* The rest are in passes.c. */

/* A pass over the whole layout that lists its faults in the state. */
struct pass disk_pass(struct disk_run *disk, enum pass_kind kind, struct layout layout,
                      struct data_stamp stamp);

/* Runs it, and charges it to the phase. One that writes reads ahead first, where that is needed. */
bool disk_run_pass(struct disk_run *disk, const struct pass *pass, struct error *error);

/*
 * Takes a pass from the state's position up to `end`, in intervals with a checkpoint after each.
 * One with `regions` counts towards the disk's speed.
 */
bool disk_go_through(struct disk_run *disk, struct pass pass, uint64_t end, struct error *error);

/* disk_pass() and disk_run_pass() together. */
bool disk_cover(struct disk_run *disk, enum pass_kind kind, struct layout layout,
                struct data_stamp stamp, struct error *error);

/*
 * Writes what is not yet flushed of a step's part, so that a resume checks what was flushed before
 * the break and does not write over the evidence. Parts count from 0.
 */
bool disk_write_part(struct disk_run *disk, uint32_t part, struct pass *pass, struct error *error);

/* Whether a break in the state's step may have left the span unreadable until it is written. */
bool disk_may_be_torn(const struct accept_state *state, struct span span);

/* Enters in the state what a survey of its disk could not read. */
void disk_record_unreadable(struct disk_run *disk, const struct survey *survey);

/* Saves the state, if the run keeps state. */
bool disk_save_state(struct disk_run *disk, struct error *error);

/* The same in mid-run, where a failure is worth only a warning. Now and then it reads SMART. */
void disk_checkpoint(struct disk_run *disk);

#endif
