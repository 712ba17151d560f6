/* One disk's run: set up by the main process, carried out by a supervisor of its own. */
#ifndef RAWIO_CMD_ACCEPT_DISK_DISK_H
#define RAWIO_CMD_ACCEPT_DISK_DISK_H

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
    size_t steps; /* that have begun; their names in the state no longer change */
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
    struct fault faults[MOST_FAULTS_SHOWN]; /* the first, with the slow reads last */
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
    fault_array scratch;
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
    bool refused;   /* with the cause in the shared error, which stops the whole command, */
    bool has_data;  /* though --keep-data would let it be read */
    bool announced; /* its own report has been saved */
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
    bool giving_up;             /* the step failed because it reached --max-faults */
    bool part_flushed;          /* some of that step was flushed before the break */
    struct accept_step *taking; /* the last of the state's steps */
    struct {
        span_list spans; /* in order, and no two touch */
        uint64_t slots;  /* the first so many of the random writes' */
    } read_ahead;        /* what this command has read, and may overwrite */
};

/* Opening closes what was open, and fits the job of the checked passes. */
struct target_access disk_access(const struct disk_run *disk, const struct observer *observer,
                                 bool write);
bool disk_open(struct disk_run *disk, const struct target_access *access, uint64_t max_latency_ns,
               struct error *error);
struct accept_state disk_new_state(const struct disk_run *disk, enum accept_mode mode);
bool disk_survey(struct disk_run *disk, survey_function *look, const struct accept_state *state,
                 struct survey *survey, struct error *error);

uint64_t disk_random_time(const struct disk_run *disk);
uint64_t disk_speed_time(const struct disk_run *disk);
struct layout disk_random_slots(const struct accept_state *state, uint64_t most);

#endif
