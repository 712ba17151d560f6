/*
 * The loop for --rate, --sync and --verify, where an I/O waits for its time or for another that it
 * overlaps, or is followed by a flush or a check.
 */
#include <stdlib.h>

#include "phase/generators/arrivals.h"
#include "phase/load_worker.h"

#define BACKLOG_STEPS 1024
#define MOST_BATCH 16

/* A sleep ends late, so the worker wakes early and spins. These bound what that may cost. */
#define FIRST_LEAD_NS (60 * NS_PER_US)
#define LEAD_STEP_NS 500
#define LEAD_STEPS_UP 4 /* for each step down, so that four wakings in five are early enough */
#define MOST_LEAD_NS (250 * NS_PER_US)
#define MOST_SPIN_SHARE 0.1

/* What an I/O slot remembers of its read or write, since a flush overwrites the struct io. */
struct pending_io {
    uint64_t due; /* 0 if it had no time to keep */
    uint64_t submitted;
    uint32_t length;
    enum io_op op;
    bool awaited; /* it was ready before it was due, so any lateness is ours */
};

struct pacer {
    struct load_context *load;
    struct pending_io *pending;
    struct io **idle, **batch, **done;
    unsigned idle_count, batch_count, in_flight;
    struct arrival_times arrivals;
    uint64_t end;       /* of the schedule */
    uint64_t remaining; /* this worker's arrivals that are still to come */
    struct io *staged;  /* the next arrival's I/O, made ready ahead of its time */
    uint64_t staged_at;
    struct io *held; /* under --verify: it comes before that, and waits for an overlapping I/O */
    uint64_t lead_ns, most_lead_ns;
    bool waited; /* an I/O slot was free before the next arrival was due */
    /* Where each direction has a pace of its own, `arrivals` is a copy of the next one's. */
    struct arrival_times of_op[MIX_OPS];
    enum io_op next_op;
};

static ALWAYS_INLINE struct pending_io *pending_of(const struct pacer *pacer, const struct io *io)
{
    return &pacer->pending[io - pacer->load->worker->io_slots];
}

/* The mix chooses, unless that direction is not yet due and the other is due sooner. */
static void choose_op(struct pacer *pacer, uint64_t now)
{
    struct pattern *pattern = &pacer->load->pattern;
    enum io_op op =
        operations_pick(operations_of(pacer->load->job), (uint16_t)random_next(&pattern->random));
    enum io_op other = op == IO_READ ? IO_WRITE : IO_READ;
    uint64_t due = pacer->of_op[op].due;
    pacer->next_op = due > now && pacer->of_op[other].due < due ? other : op;
    pacer->arrivals = pacer->of_op[pacer->next_op];
    pattern->operations.write_from = pacer->next_op == IO_WRITE ? 0 : UINT16_MAX + 1;
}

/* A direction with no rate is always due. */
static void plan_each_op(struct pacer *pacer)
{
    const struct load_context *load = pacer->load;
    struct job one = *load->job;
    for (enum io_op op = IO_READ; op <= IO_WRITE; op++, one.load.seed++) {
        double rate = op == IO_READ ? one.load.op_rates[IO_READ] : one.load.op_rates[IO_WRITE];
        one.load.rate = rate > 0 ? rate : INFINITY;
        pacer->of_op[op] = arrivals_of(&one, load->worker->index, load->start);
    }
    choose_op(pacer, load->start);
}

static void plan_arrivals(struct pacer *pacer)
{
    struct load_context *load = pacer->load;
    pacer->arrivals = arrivals_of(load->job, load->worker->index, load->start);
    pacer->remaining = load->pattern.remaining;
    load->issuing = pacer->remaining > 0;
    /* The last arrival is due at the deadline itself, and must have its chance. */
    if (load->job->load.time_ns)
        load->deadline += SERIES_FIRST_INTERVAL_NS;
    double cpu_share = fmin(1, (double)load->cpus / load->job->load.workers);
    pacer->most_lead_ns =
        (uint64_t)fmin(MOST_LEAD_NS, pacer->arrivals.gap * MOST_SPIN_SHARE * cpu_share);
    pacer->lead_ns = min_u64(FIRST_LEAD_NS, pacer->most_lead_ns);
    if (job_paces_each_op(load->job))
        plan_each_op(pacer);
    process_sleep_precisely();
}

static ALWAYS_INLINE bool has_arrivals(bool verifies, const struct pacer *pacer)
{
    const struct load_context *load = pacer->load;
    /* A write that has been remembered must be made. */
    return (load->issuing || (verifies && pacer->staged)) && pacer->arrivals.due <= pacer->end;
}

static void adjust_lead(struct pacer *pacer)
{
    if (pacer->staged_at > pacer->arrivals.due)
        pacer->lead_ns =
            min_u64(pacer->lead_ns + LEAD_STEPS_UP * LEAD_STEP_NS, pacer->most_lead_ns);
    else
        pacer->lead_ns = elapsed_between(LEAD_STEP_NS, pacer->lead_ns);
}

static unsigned slot_of(const struct load_context *load, const struct io *io)
{
    return (unsigned)(io - load->worker->io_slots);
}

/* Stages the I/O that is held, if it may go. */
static bool stage_verified(struct pacer *pacer, uint64_t *now)
{
    struct load_context *load = pacer->load;
    struct io *io = pacer->held;
    enum io_readiness readiness =
        verifier_begin(load->verifier, slot_of(load, io), io,
                       load->engine->setup.buffers + io->buffer, load->error);
    if (UNLIKELY(readiness == IO_REFUSED)) {
        load->failed = true;
        load->issuing = false;
    }
    if (UNLIKELY(readiness != IO_READY))
        return false;
    pacer->held = NULL;
    pacer->staged = io;
    if (load->job->load.rate > 0)
        pacer->staged_at = *now = stopwatch_read(&load->watch);
    return true;
}

static ALWAYS_INLINE bool stage(bool verifies, struct pacer *pacer, uint64_t *now)
{
    struct load_context *load = pacer->load;
    if (verifies && UNLIKELY(pacer->held))
        return stage_verified(pacer, now);
    if (pacer->idle_count == 0 || *now + pacer->lead_ns < pacer->arrivals.due)
        return false;
    if (!pattern_claim(&load->pattern, 1))
        return load->issuing = false;
    struct io *io = pacer->idle[--pacer->idle_count];
    pattern_next(&load->pattern, io);
    if (verifies) {
        pacer->held = io;
        if (!stage_verified(pacer, now))
            return false;
    } else {
        if (io->op == IO_WRITE)
            load_fill(load, io);
        pacer->staged = io;
        pacer->staged_at = *now = stopwatch_read(&load->watch);
    }
    if (pacer->waited)
        adjust_lead(pacer);
    return true;
}

static ALWAYS_INLINE void issue_what_is_due(bool verifies, struct pacer *pacer, uint64_t now)
{
    struct load_context *load = pacer->load;
    while (has_arrivals(verifies, pacer) && pacer->batch_count < MOST_BATCH &&
           (pacer->staged || stage(verifies, pacer, &now)) && pacer->arrivals.due <= now) {
        struct io *io = pacer->batch[pacer->batch_count++] = pacer->staged;
        uint64_t due = pacer->arrivals.due;
        *pending_of(pacer, io) = (struct pending_io){
            .due = due, .length = io->length, .op = io->op, .awaited = pacer->waited};
        load->stats->spun_ns += elapsed_between(pacer->staged_at, due);
        pacer->staged = NULL;
        pacer->waited = false;
        arrivals_advance(&pacer->arrivals);
        if (job_paces_each_op(load->job)) {
            pacer->of_op[pacer->next_op] = pacer->arrivals;
            choose_op(pacer, now);
        }
        /* Waiting for an arrival past the count would lengthen the elapsed time. */
        if (--pacer->remaining == 0)
            load->issuing = false;
    }
}

static ALWAYS_INLINE void count_pending(struct pacer *pacer, const struct pending_io *pending,
                                        uint64_t now)
{
    struct worker_stats *stats = pacer->load->stats;
    uint64_t from = pending->submitted;
    if (pending->due) {
        histogram_add(&stats->service, elapsed_between(pending->submitted, now));
        if (pending->awaited)
            histogram_add(&stats->lateness, elapsed_between(pending->due, pending->submitted));
        if (!pacer->load->job->load.capped)
            from = pending->due;
    }
    io_stats_count(&stats->io, pending->op, 1, pending->length, elapsed_between(from, now));
}

static ALWAYS_INLINE bool flush_is_due(struct load_context *load, enum io_op finished)
{
    const struct job *job = load->job;
    if (job->load.sync_every == 0)
        return false;
    if (finished == IO_WRITE)
        return ++load->unflushed == job->load.sync_every;
    return job->load.flush_after_reads && load->unflushed == 0 &&
           load->stats->io.of[IO_WRITE].ios > 0;
}

static ALWAYS_INLINE void complete(bool verifies, struct pacer *pacer, struct io *io, uint64_t now)
{
    struct load_context *load = pacer->load;
    bool commits = job_times_commits(load->job);
    if (!io_succeeded(io) && load_finish_io(load, io))
        now = stopwatch_read(&load->watch);
    if (verifies && io->op != IO_FLUSH)
        verifier_end(load->verifier, slot_of(load, io), io,
                     load->engine->setup.buffers + io->buffer);
    if (io_succeeded(io) && io->op == IO_FLUSH) {
        io_stats_count(&load->stats->io, IO_FLUSH, 1, 0, elapsed_between(io->started, now));
        if (commits)
            count_pending(pacer, pending_of(pacer, io), now);
    } else if (io_succeeded(io)) {
        bool flush = flush_is_due(load, io->op);
        if (!flush || !commits)
            count_pending(pacer, pending_of(pacer, io), now);
        if (flush) {
            load->unflushed = 0;
            io->op = IO_FLUSH;
            io->length = 0;
            pacer->batch[pacer->batch_count++] = io;
            return;
        }
    }
    io->started = 0;
    pacer->idle[pacer->idle_count++] = io;
}

/* How long to wait for a completion before the next arrival needs the worker. */
static ALWAYS_INLINE uint64_t patience(bool verifies, struct pacer *pacer, uint64_t now)
{
    if (verifies && UNLIKELY(pacer->held) && has_arrivals(verifies, pacer))
        return verifier_nap_ns(pacer->load->verifier, now);
    if (!has_arrivals(verifies, pacer) || (!pacer->staged && pacer->idle_count == 0))
        return ENGINE_WAIT_FOREVER;
    pacer->waited |= now < pacer->arrivals.due;
    if (pacer->staged)
        return 0;
    return min_u64(elapsed_between(now + pacer->lead_ns, pacer->arrivals.due), LONGEST_SLEEP_NS);
}

static ALWAYS_INLINE int exchange(bool verifies, struct pacer *pacer)
{
    struct load_context *load = pacer->load;
    uint64_t now = stopwatch_read(&load->watch), wait = patience(verifies, pacer, now);
    unsigned count = pacer->batch_count;
    pacer->batch_count = 0;
    pacer->in_flight += count;
    for (unsigned i = 0; i < count; i++) {
        pacer->batch[i]->started = now;
        if (pacer->batch[i]->op != IO_FLUSH)
            pending_of(pacer, pacer->batch[i])->submitted = now;
    }
    if (pacer->in_flight > 0) {
        count_depth(load->stats, pacer->in_flight, count);
        return load->engine->exchange(load->engine, pacer->batch, count, wait, pacer->done);
    }
    if (wait > 0 && wait != ENGINE_WAIT_FOREVER)
        clock_sleep(wait);
    return 0;
}

static void add_backlog(struct histogram *latency, uint64_t backlog, uint64_t first_due, double gap,
                        uint64_t now)
{
    for (uint64_t counted = 0, step = backlog / BACKLOG_STEPS + 1; counted < backlog;
         counted += step) {
        uint64_t count = min_u64(step, backlog - counted);
        uint64_t due = first_due + (uint64_t)(((double)counted + (double)(count - 1) / 2) * gap);
        histogram_add_many(latency, elapsed_between(due, now), count);
    }
}

/* Arrivals that never got their turn have waited too; leaving them out would hide a last stall. */
static void count_backlog(struct pacer *pacer, uint64_t now)
{
    struct load_context *load = pacer->load;
    uint64_t due = pacer->arrivals.due;
    if (due > pacer->end || now < load->deadline || load->failed)
        return;
    double gap = pacer->arrivals.gap;
    uint64_t backlog = min_u64((uint64_t)((double)(pacer->end - due) / gap) + 1, pacer->remaining);
    uint64_t reads = backlog * mix_pct(load->job->load.mix, IO_READ) / 100;
    load->stats->unissued = backlog;
    FOR_EACH_MIX_OP (op) {
        uint64_t share = op == IO_READ ? reads : backlog - reads;
        if (share > 0)
            add_backlog(&load->stats->io.of[op].latency, share, due,
                        gap * (double)backlog / (double)share, now);
    }
}

static ALWAYS_INLINE void pace(bool verifies, struct pacer *pacer)
{
    struct load_context *load = pacer->load;
    uint64_t now = stopwatch_read(&load->watch);
    while (has_arrivals(verifies, pacer) || pacer->in_flight + pacer->batch_count > 0) {
        issue_what_is_due(verifies, pacer, now);
        int finished = exchange(verifies, pacer);
        now = stopwatch_read(&load->watch);
        if (finished < 0) {
            load_fail_engine(load, -finished);
            return;
        }
        /* A late wake-up at the very end is ours, not the device's: what is due still goes out. */
        if (now >= load->next_checkpoint && (finished > 0 || now < load->deadline))
            load_checkpoint(load, now, finished > 0 ? pacer->done[0] : NULL);
        pacer->in_flight -= (unsigned)finished;
        for (int i = 0; i < finished; i++)
            complete(verifies, pacer, pacer->done[i], now);
    }
    if (load->job->load.rate > 0 && !load->job->load.capped)
        count_backlog(pacer, now);
}

void loop_paced(struct load_context *load)
{
    size_t depth = load->job->load.depth;
    struct io **lists = memory_zeroed(3 * depth, sizeof(void *));
    struct pacer pacer = {
        .load = load,
        .pending = memory_zeroed(depth, sizeof(struct pending_io)),
        .idle = lists,
        .batch = lists + depth,
        .done = lists + 2 * depth,
        .end = load->deadline,
        .remaining = UINT64_MAX,
    };
    while (pacer.idle_count < depth) {
        pacer.idle[pacer.idle_count] = &load->worker->io_slots[pacer.idle_count];
        pacer.idle_count++;
    }
    if (load->job->load.rate > 0)
        plan_arrivals(&pacer);
    /* The loop is made twice, so that only a load that verifies pays for it. */
    if (load->verifier) {
        process_sleep_precisely();
        pace(true, &pacer);
        verifier_withdraw(load->verifier);
    } else {
        pace(false, &pacer);
    }
    /* There may be no arrival near the end, but the time that passed is still what was asked. */
    if (pacer.arrivals.poisson && load->issuing)
        load_sleep_until(load, pacer.end);
    free(pacer.pending);
    free(lists);
}
