/*
 * The hot loops: no allocation, lock, division or floating point. One reading of the clock ends an
 * I/O or a batch and starts the next; only making data, which must not be timed, costs another.
 */
#include "phase/loops/loop.h"
#include "engine/sync.h"
#include "phase/loops/each_io.h"
#include "phase/loops/pauses.h"

/* What has finished waits while a batch is filled, so a batch is kept short. */
#define MOST_BATCH_BYTES MIB

/* A batch's count and its bytes fit in one word, so that one addition does for both. */
#define BATCH_BYTES_BITS 40
_Static_assert((MOST_DEPTH * MOST_RECORD) >> BATCH_BYTES_BITS == 0, "a batch's bytes must fit");

/* What the loop over single I/Os keeps in registers. */
struct single_loop {
    struct io *io;
    struct io_stats *stats;
    char *buffer;
    const int *fds;
    uint64_t now;
};

/* Returns whether to go on. With `op` a constant, nothing here has to look it up. */
static ALWAYS_INLINE bool transfer(struct load_worker *worker, struct single_loop *loop,
                                   enum io_op op)
{
    struct io *io = loop->io;
    uint64_t started = io->started = loop->now;
    io->result = sync_transfer(loop->fds[io->file], op, loop->buffer, io->length, io->offset);
    if (UNLIKELY(!io_succeeded(io)) && !load_worker_finish_io(worker, io)) {
        bool going = load_worker_goes_on(worker);
        loop->now = stopwatch_read(&worker->watch);
        return going;
    }
    uint64_t now = loop->now = stopwatch_read(&worker->watch);
    bool due = now >= worker->next_checkpoint;
    if (UNLIKELY(due)) {
        load_worker_checkpoint(worker, now, io);
        loop->now = stopwatch_read(&worker->watch);
    }
    io_stats_count(loop->stats, op, 1, io->length, elapsed_between(started, now));
    return !UNLIKELY(due) || worker->issuing;
}

static ALWAYS_INLINE void one_at_a_time(enum generator generator, struct load_worker *worker)
{
    struct single_loop loop = {.io = worker->process->io_slots,
                               .stats = &worker->stats->io,
                               .buffer = worker->engine->setup.buffers,
                               .fds = worker->engine->setup.fds,
                               .now = stopwatch_read(&worker->watch)};
    pattern_preset(&worker->pattern, loop.io);
    for (bool going = true; going && pattern_claim(&worker->pattern, 1);) {
        pattern_next_of(generator, &worker->pattern, loop.io);
        if (loop.io->op == IO_READ) {
            going = transfer(worker, &loop, IO_READ);
        } else {
            if (loop.io->op == IO_WRITE)
                load_worker_fill(worker, loop.io);
            loop.now = stopwatch_read(&worker->watch);
            going = transfer(worker, &loop, loop.io->op);
        }
    }
    loop.io->started = 0;
}

void loop_one_at_a_time(struct load_worker *worker)
{
    WITH_GENERATOR(worker->pattern.generator, one_at_a_time, worker)
}

static ALWAYS_INLINE void generate(enum generator generator, struct load_worker *worker,
                                   struct io *const *batch, unsigned count, uint64_t now)
{
    /* A copy, which the compiler can keep in registers across the stores. */
    struct pattern pattern = worker->pattern;
    for (unsigned i = 0; i < count; i++) {
        struct io *io = batch[i];
        pattern_next_of(generator, &pattern, io);
        io->started = now;
    }
    worker->pattern.random = pattern.random;
    worker->pattern.stream.next = pattern.stream.next;
    worker->pattern.stream.lap = pattern.stream.lap;
}

static ALWAYS_INLINE void fill_writes(struct load_worker *worker, struct io *const *batch,
                                      unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (batch[i]->op == IO_WRITE)
            load_worker_fill(worker, batch[i]);
    uint64_t now = stopwatch_read(&worker->watch);
    for (unsigned i = 0; i < count; i++)
        batch[i]->started = now;
}

static COLD void count_unfinished(struct load_worker *worker, struct io *io)
{
    if (load_worker_finish_io(worker, io))
        io_stats_count(&worker->stats->io, io->op, 1, io->length,
                       elapsed_between(io->started, stopwatch_read(&worker->watch)));
}

static ALWAYS_INLINE void count_alike(struct load_worker *worker, enum io_op op, uint64_t sum,
                                      uint64_t ns)
{
    if (sum > 0)
        io_stats_count(&worker->stats->io, op, sum >> BATCH_BYTES_BITS,
                       sum & ((UINT64_C(1) << BATCH_BYTES_BITS) - 1), ns);
}

/* I/Os that started and finished together have one latency, and are counted in one step. */
static ALWAYS_INLINE void count_finished(struct load_worker *worker, struct io *const *done,
                                         unsigned count, uint64_t now)
{
    for (unsigned i = 0; i < count;) {
        uint64_t started = done[i]->started, sums[DRAWN_OPS] = {0};
        do {
            struct io *io = done[i];
            if (UNLIKELY(!io_succeeded(io)))
                count_unfinished(worker, io);
            else
                sums[io->op] += UINT64_C(1) << BATCH_BYTES_BITS | io->length;
            io->started = 0;
        } while (++i < count && done[i]->started == started);
        for (enum io_op op = IO_READ; op < DRAWN_OPS; op++)
            count_alike(worker, op, sums[op], elapsed_between(started, now));
    }
}

/* Waits for the first completion only, so that a slow I/O holds back no other I/O slot. */
static ALWAYS_INLINE void queue(bool follows, struct load_worker *worker)
{
    const struct job *job = worker->job;
    struct engine *engine = worker->engine;
    struct io *idle[MOST_DEPTH];
    unsigned depth = job->load.depth, idle_count = depth;
    bool writes = job_does(job, IO_WRITE);
    unsigned most = writes ? (unsigned)max_u64(1, MOST_BATCH_BYTES / job->record_max) : depth;
    for (unsigned i = 0; i < depth; i++)
        pattern_preset(&worker->pattern, idle[i] = &worker->process->io_slots[i]);
    uint64_t now = stopwatch_read(&worker->watch);
    for (;;) {
        unsigned wanted = worker->issuing ? (unsigned)min_u64(idle_count, most) : 0;
        if (follows) {
            wanted = pauses_allow(worker, wanted, depth - idle_count);
            now = stopwatch_read(&worker->watch);
        }
        unsigned count = wanted ? pattern_claim(&worker->pattern, wanted) : 0;
        if (UNLIKELY(count == 0 && idle_count == depth))
            return;
        idle_count -= count;
        count_depth(worker->stats, depth - idle_count, count);
        struct io **batch = idle + idle_count;
        WITH_GENERATOR(worker->pattern.generator, generate, worker, batch, count, now)
        if (writes)
            fill_writes(worker, batch, count);
        bool more_to_issue = count == most && idle_count > 0;
        uint64_t wait = more_to_issue ? 0 : ENGINE_WAIT_FOREVER;
        int finished = follows ? each_io_exchange(worker, batch, count, wait, batch)
                               : engine->exchange(engine, batch, count, wait, batch);
        now = stopwatch_read(&worker->watch);
        if (UNLIKELY(finished < 0)) {
            load_worker_fail_engine(worker, -finished);
            return;
        }
        bool due = now >= worker->next_checkpoint;
        if (UNLIKELY(due))
            load_worker_checkpoint(worker, now, finished > 0 ? batch[0] : NULL);
        if (follows)
            each_io_count(worker, batch, (unsigned)finished, now);
        count_finished(worker, batch, (unsigned)finished, now);
        idle_count += (unsigned)finished;
        if (UNLIKELY(due))
            now = stopwatch_read(&worker->watch);
    }
}

void loop_queued(struct load_worker *worker)
{
    queue(false, worker);
}

void loop_queued_following(struct load_worker *worker)
{
    queue(true, worker);
}
