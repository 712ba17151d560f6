/*
 * The hot loops: no allocation, lock, division or floating point. One reading of the clock ends an
 * I/O or a batch and starts the next; only making data, which must not be timed, costs another.
 */
#include "engine/sync.h"
#include "phase/load_worker.h"

/* What has finished waits while a batch is filled, so a batch is kept short. */
#define MOST_BATCH_BYTES MIB

/* A batch's count and its bytes fit in one word, so that one addition does for both. */
#define BATCH_BYTES_BITS 40
_Static_assert((MOST_DEPTH * MOST_RECORD) >> BATCH_BYTES_BITS == 0, "a batch's bytes must fit");

/* Each loop is made once for each kind of pattern, so that it tests the kind only once. */
#define FOR_PATTERN_KIND(kind, function, ...)      \
    switch (kind) {                                \
    case PATTERN_RANDOM:                           \
        function(PATTERN_RANDOM, __VA_ARGS__);     \
        break;                                     \
    case PATTERN_VARIED:                           \
        function(PATTERN_VARIED, __VA_ARGS__);     \
        break;                                     \
    case PATTERN_SEQUENTIAL:                       \
        function(PATTERN_SEQUENTIAL, __VA_ARGS__); \
        break;                                     \
    case PATTERN_SHAPED:                           \
        function(PATTERN_SHAPED, __VA_ARGS__);     \
        break;                                     \
    case PATTERN_TILED:                            \
        function(PATTERN_TILED, __VA_ARGS__);      \
        break;                                     \
    }

/* What the loop over single I/Os keeps in registers. */
struct single_loop {
    struct io *io;
    struct io_stats *stats;
    char *buffer;
    int fd;
    uint64_t now;
};

/* Returns whether to go on. With `op` a constant, nothing here has to look it up. */
static ALWAYS_INLINE bool transfer(struct load_context *load, struct single_loop *loop,
                                   enum io_op op)
{
    struct io *io = loop->io;
    uint64_t started = io->started = loop->now;
    io->result = sync_transfer(loop->fd, op, loop->buffer, io->length, io->offset);
    if (UNLIKELY(!io_succeeded(io)) && !load_finish_io(load, io)) {
        bool going = load_goes_on(load);
        loop->now = stopwatch_read(&load->watch);
        return going;
    }
    uint64_t now = loop->now = stopwatch_read(&load->watch);
    bool due = now >= load->next_checkpoint;
    if (UNLIKELY(due)) {
        load_checkpoint(load, now, io);
        loop->now = stopwatch_read(&load->watch);
    }
    io_stats_count(loop->stats, op, 1, io->length, elapsed_between(started, now));
    return !UNLIKELY(due) || load->issuing;
}

static ALWAYS_INLINE void one_at_a_time(enum pattern_kind kind, struct load_context *load)
{
    struct single_loop loop = {.io = load->worker->io_slots,
                               .stats = &load->stats->io,
                               .buffer = load->engine->setup.buffers,
                               .fd = load->engine->setup.fd,
                               .now = stopwatch_read(&load->watch)};
    for (bool going = true; going && pattern_claim(&load->pattern, 1);) {
        pattern_next_of(kind, &load->pattern, loop.io);
        if (loop.io->op == IO_WRITE) {
            load_fill(load, loop.io);
            loop.now = stopwatch_read(&load->watch);
            going = transfer(load, &loop, IO_WRITE);
        } else {
            going = transfer(load, &loop, IO_READ);
        }
    }
    loop.io->started = 0;
}

void loop_one_at_a_time(struct load_context *load)
{
    FOR_PATTERN_KIND(load->pattern.kind, one_at_a_time, load)
}

static ALWAYS_INLINE void generate(enum pattern_kind kind, struct load_context *load,
                                   struct io *const *batch, unsigned count, uint64_t now)
{
    /* A copy, which the compiler can keep in registers across the stores. */
    struct pattern pattern = load->pattern;
    for (unsigned i = 0; i < count; i++) {
        struct io *io = batch[i];
        pattern_next_of(kind, &pattern, io);
        io->started = now;
    }
    load->pattern.random = pattern.random;
    load->pattern.stream.next = pattern.stream.next;
    load->pattern.stream.lap = pattern.stream.lap;
}

static ALWAYS_INLINE void fill_writes(struct load_context *load, struct io *const *batch,
                                      unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (batch[i]->op == IO_WRITE)
            load_fill(load, batch[i]);
    uint64_t now = stopwatch_read(&load->watch);
    for (unsigned i = 0; i < count; i++)
        batch[i]->started = now;
}

static COLD void count_unfinished(struct load_context *load, struct io *io)
{
    if (load_finish_io(load, io))
        io_stats_count(&load->stats->io, io->op, 1, io->length,
                       elapsed_between(io->started, stopwatch_read(&load->watch)));
}

static ALWAYS_INLINE void count_alike(struct load_context *load, enum io_op op, uint64_t sum,
                                      uint64_t ns)
{
    if (sum > 0)
        io_stats_count(&load->stats->io, op, sum >> BATCH_BYTES_BITS,
                       sum & ((UINT64_C(1) << BATCH_BYTES_BITS) - 1), ns);
}

/* I/Os that started and finished together have one latency, and are counted in one step. */
static ALWAYS_INLINE void count_finished(struct load_context *load, struct io *const *done,
                                         unsigned count, uint64_t now)
{
    for (unsigned i = 0; i < count;) {
        uint64_t started = done[i]->started, all = 0, writes = 0;
        do {
            struct io *io = done[i];
            if (UNLIKELY(!io_succeeded(io))) {
                count_unfinished(load, io);
            } else {
                uint64_t one = UINT64_C(1) << BATCH_BYTES_BITS | io->length;
                all += one;
                writes += io->op == IO_WRITE ? one : 0;
            }
            io->started = 0;
        } while (++i < count && done[i]->started == started);
        count_alike(load, IO_READ, all - writes, elapsed_between(started, now));
        count_alike(load, IO_WRITE, writes, elapsed_between(started, now));
    }
}

/* Waits for the first completion only, so that a slow I/O holds back no other I/O slot. */
void loop_queued(struct load_context *load)
{
    const struct job *job = load->job;
    struct engine *engine = load->engine;
    struct io *idle[MOST_DEPTH];
    unsigned depth = job->load.depth, idle_count = depth;
    bool writes = job_does(job, IO_WRITE);
    unsigned most = writes ? (unsigned)max_u64(1, MOST_BATCH_BYTES / job->record_max) : depth;
    for (unsigned i = 0; i < depth; i++)
        idle[i] = &load->worker->io_slots[i];
    uint64_t now = stopwatch_read(&load->watch);
    for (;;) {
        unsigned wanted = load->issuing ? (unsigned)min_u64(idle_count, most) : 0;
        unsigned count = wanted ? pattern_claim(&load->pattern, wanted) : 0;
        if (UNLIKELY(count == 0 && idle_count == depth))
            return;
        idle_count -= count;
        count_depth(load->stats, depth - idle_count, count);
        struct io **batch = idle + idle_count;
        FOR_PATTERN_KIND(load->pattern.kind, generate, load, batch, count, now)
        if (writes)
            fill_writes(load, batch, count);
        bool more_to_issue = count == most && idle_count > 0;
        int finished =
            engine->exchange(engine, batch, count, more_to_issue ? 0 : ENGINE_WAIT_FOREVER, batch);
        now = stopwatch_read(&load->watch);
        if (UNLIKELY(finished < 0)) {
            load_fail_engine(load, -finished);
            return;
        }
        bool due = now >= load->next_checkpoint;
        if (UNLIKELY(due))
            load_checkpoint(load, now, finished > 0 ? batch[0] : NULL);
        count_finished(load, batch, (unsigned)finished, now);
        idle_count += (unsigned)finished;
        if (UNLIKELY(due))
            now = stopwatch_read(&load->watch);
    }
}
