/* One disk's run: set up by the main process, carried out by a supervisor of its own. */
#ifndef RAWIO_SUITE_ACCEPT_TRIAL_H
#define RAWIO_SUITE_ACCEPT_TRIAL_H

#include "model/observer.h"
#include "model/request.h"
#include "suite/accept/survey.h"

#define SPEED_TESTS 4
#define LEAST_WINDOW (UINT64_C(64) << 20)

/* In shared memory. Only what is used of it is ever touched. */
struct board {
    struct pass_tally tally;
    uint64_t moved; /* bytes, by the passes of this sitting that are over */
    bool ended;     /* the supervisor has had its last word */
    bool hung;
    bool dead;
    struct error error;
    char save_error[400];
    struct bound_ledger bound;
    fault_list scratch;
    struct fault scratch_room[FAULTS_MOST];
    size_t speed_length;
    char speed[4 << 20]; /* the speed tests' results, as JSON */
};

struct trial {
    const struct request *request;
    char id[ID_LIMIT];
    const char *path;
    struct target target;
    bool open; /* if not, it was missing on a resume, and the board's error says why */
    bool resumed;
    struct data_stamp found;     /* what verify is to check for */
    char state_path[PATH_LIMIT]; /* empty if the run keeps no state */
    struct job job;              /* of the checked passes */
    uint64_t record;
    struct board *board;
    struct ledger *ledger; /* on the board */
    result_list results;

    /* The supervisor's own. */
    uint64_t began, accounted_to, next_smart;
    enum step resumed_in;
    struct accept_phase *phase;
};

/* In trial.c. */
bool trial_run(struct trial *trial, struct error *error);
void trial_take_results(struct trial *trial); /* from the board, in the main process */

/* In trial_open.c. Opening closes what was open, and fits the job of the checked passes. */
struct target_access trial_access(const struct trial *trial, const struct observer *observer,
                                  bool write);
bool trial_open(struct trial *trial, const struct target_access *access, uint64_t max_latency_ns,
                struct error *error);
struct ledger trial_new_ledger(const struct trial *trial, enum accept_mode mode);
bool trial_survey(struct trial *trial, const struct ledger *ledger, struct survey *survey,
                  struct error *error);

/* In steps.c. step_next() names the ledger's next step, and readies the ledger for it. */
bool step_take(struct trial *trial, struct error *error);
enum step step_next(struct trial *trial);
uint64_t trial_random_time(const struct trial *trial);
uint64_t trial_speed_time(const struct trial *trial);

/* In speed.c. With `run` false it only finds out whether the tests could be made. */
bool speed_tests(struct trial *trial, bool run, struct error *error);
bool speed_error_is_the_devices(const struct error *error);

/* The rest are in trial_io.c. */

/* A pass over the whole layout that lists its faults in the ledger. */
struct pass trial_pass(struct trial *trial, enum pass_kind kind, struct layout layout,
                       struct data_stamp stamp);

/* Runs it, and charges it to the phase. */
bool trial_do(struct trial *trial, const struct pass *pass, struct error *error);

/* Both of those. */
bool trial_cover(struct trial *trial, enum pass_kind kind, struct layout layout,
                 struct data_stamp stamp, struct error *error);

/* Enters in the ledger what a survey of its disk could not read. */
void trial_heed(struct trial *trial, const struct survey *survey);

/* Saves the ledger, if the run keeps state. */
bool trial_save(struct trial *trial, struct error *error);

/* The same in mid-run, where a failure is worth only a warning. Now and then it reads SMART. */
void trial_checkpoint(struct trial *trial);
void trial_read_smart(struct trial *trial, bool last);

#endif
