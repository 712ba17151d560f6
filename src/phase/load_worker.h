/* A worker's state while it runs one job, and the upkeep that its loops call on. */
#ifndef RAWIO_PHASE_LOAD_WORKER_H
#define RAWIO_PHASE_LOAD_WORKER_H

#include "base/clock.h"
#include "data/data_duplicates.h"
#include "data/data_record.h"
#include "engine/engine.h"
#include "phase/generators/pattern.h"
#include "phase/loops/io_priorities.h"
#include "phase/verify/backlog.h"
#include "phase/verify/verifier.h"
#include "phase/worker_stats.h"
#include "process/worker_pool.h"

#define LONGEST_SLEEP_NS (50 * NS_PER_MS)

struct load_worker {
    struct stopwatch watch;
    struct pattern pattern;
    struct data_stamp stamp;
    uint32_t zeros; /* the share of the data, as data_fill_record() takes it */
    const struct job *job;
    const char *path;
    struct worker *process;
    struct worker_stats *stats;
    struct engine *engine;
    struct verifier *verifier; /* or NULL */
    struct error *error;
    bool issuing; /* false once it is only waiting for what is in flight */
    bool failed;
    uint64_t start; /* the job's, which may be later than the phase's */
    uint64_t deadline;
    uint64_t next_checkpoint;
    uint64_t last_checkpoint;
    uint64_t next_upkeep;
    struct series_point charted; /* what the timeline has so far */
    unsigned samples_due;
    uint32_t unflushed;     /* writes since the last flush */
    uint32_t cpus;          /* that the job may use */
    uint64_t *submitted_at; /* for each I/O slot, under job_times_submission(); else NULL */
    bool special_data;      /* a pattern, or duplicates */
    struct data_pattern data_pattern;
    struct duplicates duplicates;
    struct backlog backlog;
    uint64_t read_back_until; /* when its last pass had been read back; or 0 */
    const struct running_job *running;
    uint32_t since_thinking; /* I/Os */
    bool draining;           /* its queue was full, and is not yet down to refill_depth */
    struct io_priorities priorities;
    bool found_full; /* under until_full */
    bool has_floor;
    bool failed_alone; /* and so need not end the run */
    struct floor_cycle cycle;
};

/* Adds to the timeline what was done since the last checkpoint. */
void load_worker_chart(struct load_worker *worker);

/*
 * Everything that need not happen for each I/O. Due when `now` reaches next_checkpoint, before the
 * I/Os that finished at `now` are counted. `finished` is one of them, or NULL.
 */
COLD void load_worker_checkpoint(struct load_worker *worker, uint64_t now,
                                 const struct io *finished);

/*
 * For an I/O that did not succeed. The kernel may move a part and leave the rest to be asked for
 * again, so that is tried first. False if the I/O has failed, which stops the issuing unless
 * the job tolerates that.
 */
COLD bool load_worker_finish_io(struct load_worker *worker, struct io *io);

/* After a failed I/O or a pass, with nothing in flight: whether to go on. */
COLD bool load_worker_goes_on(struct load_worker *worker);

/* Ends early if the phase is stopped. */
void load_worker_sleep_until(const struct load_worker *worker, uint64_t time);

/* Stops the issuing. The first error is kept. */
COLD void load_worker_fail_engine(struct load_worker *worker, int code);

void load_worker_fill_special(struct load_worker *worker, const struct io *io);

static inline void load_worker_fill(struct load_worker *worker, const struct io *io)
{
    worker->stamp.generation++;
    if (UNLIKELY(worker->special_data))
        load_worker_fill_special(worker, io);
    else
        data_fill_record(worker->engine->setup.buffers + io->buffer, io->length, io->offset,
                         &worker->stamp, worker->zeros);
}

#endif
