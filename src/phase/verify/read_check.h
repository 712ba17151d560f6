/* Judges the bytes that a read returned, and lists what is wrong by logical blocks. */
#ifndef RAWIO_PHASE_VERIFY_READ_CHECK_H
#define RAWIO_PHASE_VERIFY_READ_CHECK_H

#include "phase/verify/strays.h"
#include "phase/verify/write_history.h"
#include "process/spin_lock.h"
#include "result/faults.h"
#include "result/verification.h"

/* How a read of what this run has not written is judged. */
enum earlier_data {
    EARLIER_IGNORED,
    EARLIER_POSSIBLE, /* by what it says of itself */
    EARLIER_REQUIRED  /* an earlier run wrote all of it, to be verified */
};

/* In shared memory, for all the workers of a job. */
struct fault_log {
    struct spin_lock lock;
    fault_array faults;
    uint64_t unlisted_bytes;
    struct fault room[FAULTS_MOST];
};

struct read_check {
    const struct write_history *history;
    struct fault_log *log;
    struct verification *counts;
    uint32_t block; /* the target's logical block */
    enum earlier_data earlier_data;
    struct run_table *runs; /* this and the next are for earlier data */
    struct stray_log *strays;
    bool trims_to_zeros;
    const struct data_pattern *required; /* or NULL: all must be this, whoever wrote it */
    uint64_t base; /* added to each fault's offset, so that one log serves many files */
};

/* The log is zeroed. */
void fault_log_init(struct fault_log *log);
void fault_log_add(struct fault_log *log, struct fault fault);

/* `data` holds the extent's bytes. */
void read_check_extent(struct read_check *check, const unsigned char *data,
                       struct history_extent extent);

/* After the last read, with the runs that all workers met. Until then, strays are in no count. */
void read_check_strays(struct read_check *check);

#endif
