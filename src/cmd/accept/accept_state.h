/* All that a run has done and found so far: what a state file holds and a verdict is drawn from. */
#ifndef RAWIO_CMD_ACCEPT_ACCEPT_STATE_H
#define RAWIO_CMD_ACCEPT_ACCEPT_STATE_H

#include "base/arith.h"
#include "base/span.h"
#include "cmd/accept/acceptance.h"
#include "result/faults.h"
#include "result/io_stats.h"
#include "result/result.h"

#define MOST_PASSES 1000
#define MOST_STEPS (3 * MOST_PASSES + 8)
#define MOST_REGIONS 128
#define MOST_NAMES 16
#define MOST_INCIDENTS 64
#define LATENCY_CLASSES 13
#define FAIL_ON_LIMIT 400

/* A full run takes those up to finish in order, and goes round write to retest once a pass. */
enum step {
    STEP_PROBE,
    STEP_WRITE,
    STEP_VERIFY,
    STEP_RETEST,
    STEP_RANDOM,
    STEP_PUT_BACK,
    STEP_SPEED,
    STEP_RESTORE,
    STEP_FINISH,
    STEP_SAMPLE,
    STEP_SCAN,
    STEP_DONE
};

extern const char *const step_names[];

struct known_name {
    char path[PATH_LIMIT];
};

typedef ARRAY(struct transfer) transfer_array;
typedef ARRAY(struct latency_class) latency_class_array;
typedef LIST(struct result) result_list;

/* How far a run had got when --max-faults ended it. */
struct given_up {
    bool early;
    uint64_t written, read;
};

/* Its arrays lie in a bound_state, or belong to the saved_run that was read from a file. */
struct accept_state {
    /* What was asked for, of which disk. */
    uint64_t run;
    enum accept_mode mode;
    uint32_t passes;
    struct span range;
    uint64_t min_rate, max_latency_ns, max_faults, max_hours;
    char note[NOTE_LIMIT];
    char fail_on[FAIL_ON_LIMIT];
    enum finish finish;
    struct target_facts target;
    ARRAY(struct known_name) names; /* every path by which the run has known the disk */
    uint64_t fingerprint;           /* of the parts of the disk's ends that the run leaves alone */
    uint64_t sample_fingerprint;    /* of a scan's samples between the ends */
    uint64_t set;                   /* shared by the runs of one command */
    char command[COMMAND_LIMIT];    /* that resumes them all */
    bool was_blank;                 /* the first survey met no data but rawio's */
    char updated[32];
    double seconds_left; /* as estimated then */

    /* How far it has got. */
    enum step step;
    uint32_t pass;
    uint64_t position;    /* in a sequential step, from the start of the range */
    uint64_t inherited;   /* so much of this pass was written before a break */
    uint32_t part;        /* of a step that writes and then checks: the part that it has reached, */
    uint64_t flushed;     /* and how many bytes of that part are written and flushed */
    bool recheck;         /* there has been a break since the last writes were checked */
    uint64_t slot;        /* the length of a random write */
    uint64_t slots_dirty; /* no later random write has been made */
    uint64_t window;      /* the length that the speed tests may write */
    uint64_t sampled;     /* by a quick run */
    bool needs_consent;   /* it last stopped at data, or at a sector that it could not check */
    struct given_up given_up;

    /* What it has found. */
    fault_array faults, slow;
    fault_array late_reads; /* not yet read again, so perhaps the host's doing */
    fault_array weak;
    latency_class_array read_latency;
    bool finish_done;
    uint64_t not_blank; /* bytes, after a trim */
    bool loses_again;   /* what was lost in a break was lost again without one */
    bool half_written;  /* verify: the run that wrote the disk did not finish */
    uint64_t unlisted, unlisted_in_step;
    struct counterfeit counterfeit;
    ARRAY(struct accept_step) steps;
    transfer_array write_regions, read_regions;
    struct transfer written, read; /* by the sequential steps, or a quick run's samples */
    struct transfer random_early, random_late;       /* the first quarter, and the second half */
    struct transfer random_last, random_before_last; /* intervals */
    uint64_t worst_ns;
    struct smart smart_before, smart_after;
    struct smart_record smart;
    double peak_temperature_c;
    char failure[400];       /* a death, a failed flush or speed test, a hang under --max-latency */
    bool failure_in_doubt;   /* the disk that died was known only by its name and size */
    char failed_before[400]; /* why the verdict was fail when the run was resumed */
    char dropped[400];       /* why an unfinished run on this disk gave way to this one */
    char excused[400];       /* a read error in a sector that the run may not have written yet */
    ARRAY(struct remark) incidents; /* hangs and disappearances */

    /* Read from the files of rawio 1.0, and at once made into faults and incidents. */
    fault_list suspects, rewritten;
    char incident[400];
};

/* A state with room for all that its lists can come to, so that it can lie in shared memory. */
struct bound_state {
    struct accept_state state;
    struct known_name names[MOST_NAMES];
    struct transfer write_regions[MOST_REGIONS], read_regions[MOST_REGIONS];
    struct accept_step steps[MOST_STEPS];
    struct smart_room smart;
    struct remark incidents[MOST_INCIDENTS];
    struct fault faults[FAULTS_MOST], slow[FAULTS_MOST], late_reads[FAULTS_MOST], weak[FAULTS_MOST];
    struct latency_class read_latency[LATENCY_CLASSES];
};

void state_bind(struct bound_state *bound, const struct accept_state *from);

/* Why something was written, as its generation records it. */
enum write_reason { WRITE_PASS, WRITE_PROBE, WRITE_RANDOM, WRITE_SAMPLE };

struct data_stamp state_stamp(const struct accept_state *state, enum write_reason reason,
                              uint32_t count);

enum write_reason stamp_reason(const struct data_stamp *stamp);

/* If the stamp is that of a write pass, its number; otherwise 0. */
uint32_t stamp_pass(const struct data_stamp *stamp);
bool stamp_fits_range(const struct data_stamp *stamp, struct span range);

static inline bool state_writes(const struct accept_state *state)
{
    return state->mode == ACCEPT_FULL || state->mode == ACCEPT_QUICK;
}

/* Whether the run has written and flushed this byte in a pass. */
bool state_has_written(const struct accept_state *state, uint64_t offset);

/* How much at each end of the range the probe writes, and a resume looks at. */
uint64_t state_end_size(const struct accept_state *state);
struct span state_window(const struct accept_state *state);
uint64_t state_region_size(const struct accept_state *state);

/* The bytes of the sequential steps, over all passes. */
uint64_t state_bytes_written(const struct accept_state *state);
uint64_t state_bytes_read(const struct accept_state *state);
uint64_t state_bytes_due(const struct accept_state *state);

#endif
