/*
 * The loop for --rate, --sync, --verify and trims, where an I/O waits for its time or for another
 * that it overlaps, follows a trim, or is followed by a flush or a check.
 */
#include <stdlib.h>

#include "phase/generators/arrivals.h"
#include "phase/loops/each_io.h"
#include "phase/loops/loop.h"
#include "phase/loops/pauses.h"

#define UNISSUED_STEPS 1024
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
    struct load_worker *worker;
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
    /* Where each operation has a pace of its own, `arrivals` is a copy of the next one's. */
    struct arrival_times of_op[MIX_OPS];
    enum io_op next_op;
    bool trims, only_trims;
    struct backlog backlog;
    bool reads_backlog; /* the I/O that is held or staged is no arrival, but the backlog's */
};

static ALWAYS_INLINE struct pending_io *pending_of(const struct pacer *pacer, const struct io *io)
{
    return &pacer->pending[io - pacer->worker->process->io_slots];
}

/* The mix chooses, unless that operation is not yet due and another is due sooner. */
static void choose_op(struct pacer *pacer, uint64_t now)
{
    const struct job *job = pacer->worker->job;
    struct pattern *pattern = &pacer->worker->pattern;
    enum io_op op = operations_pick(operations_of(job), (uint16_t)random_next(&pattern->random));
    if (pacer->of_op[op].due > now)
        FOR_EACH_MIX_OP (other)
            if (pacer->of_op[other].due < pacer->of_op[op].due && job_does(job, other))
                op = other;
    pacer->next_op = op;
    pacer->arrivals = pacer->of_op[op];
    pattern->operations = operations_only(op);
}

/* An operation with no rate is always due. */
static void plan_each_op(struct pacer *pacer, uint64_t start)
{
    const struct load_worker *worker = pacer->worker;
    struct job one = *worker->job;
    FOR_EACH_MIX_OP (op) {
        one.load.rate = one.load.op_rates[op] > 0 ? one.load.op_rates[op] : INFINITY;
        pacer->of_op[op] = arrivals_of(&one, worker->process->index, start);
        one.load.seed++;
    }
    choose_op(pacer, start);
}

static void plan_arrivals(struct pacer *pacer)
{
    struct load_worker *worker = pacer->worker;
    uint64_t start = worker->read_back_until ? worker->read_back_until : worker->start;
    pacer->arrivals = arrivals_of(worker->job, worker->process->index, start);
    pacer->remaining = worker->pattern.remaining;
    worker->issuing = pacer->remaining > 0;
    /* The last arrival is due at the deadline itself, and must have its chance. */
    if (worker->job->load.time_ns && !worker->read_back_until)
        worker->deadline += SERIES_FIRST_INTERVAL_NS;
    /* Under a cap an I/O is timed from when it is sent, so it is not worth spinning for. */
    double cpu_share =
        worker->job->load.capped ? 0 : fmin(1, (double)worker->cpus / worker->job->load.workers);
    pacer->most_lead_ns =
        (uint64_t)fmin(MOST_LEAD_NS, pacer->arrivals.gap * MOST_SPIN_SHARE * cpu_share);
    pacer->lead_ns = min_u64(FIRST_LEAD_NS, pacer->most_lead_ns);
    if (job_paces_each_op(worker->job))
        plan_each_op(pacer, start);
    process_sleep_precisely();
}

static ALWAYS_INLINE bool has_arrivals(bool verifies, const struct pacer *pacer)
{
    const struct load_worker *worker = pacer->worker;
    if (verifies && UNLIKELY(pacer->backlog.due > 0))
        return !worker->failed || pacer->staged;
    /* A write that has been remembered must be made. */
    return (worker->issuing || (verifies && pacer->staged)) && pacer->arrivals.due <= pacer->end;
}

static void adjust_lead(struct pacer *pacer)
{
    if (pacer->staged_at > pacer->arrivals.due)
        pacer->lead_ns =
            min_u64(pacer->lead_ns + LEAD_STEPS_UP * LEAD_STEP_NS, pacer->most_lead_ns);
    else
        pacer->lead_ns = elapsed_between(LEAD_STEP_NS, pacer->lead_ns);
}

static unsigned slot_of(const struct load_worker *worker, const struct io *io)
{
    return (unsigned)(io - worker->process->io_slots);
}

_Static_assert(MIX_OPS == 3, "the verifier must learn what each operation leaves on the target");

/* Stages the I/O that is held, if it may go. */
static bool stage_verified(struct pacer *pacer, uint64_t *now)
{
    struct load_worker *worker = pacer->worker;
    struct io *io = pacer->held;
    enum io_readiness readiness =
        verifier_begin(worker->verifier, slot_of(worker, io), io,
                       worker->engine->setup.buffers + io->buffer, worker->error);
    if (UNLIKELY(readiness == IO_REFUSED)) {
        worker->failed = true;
        worker->issuing = false;
    }
    if (UNLIKELY(readiness != IO_READY))
        return false;
    pacer->held = NULL;
    pacer->staged = io;
    if (worker->job->load.rate > 0)
        pacer->staged_at = *now = stopwatch_read(&worker->watch);
    return true;
}

static bool stage_backlog(struct pacer *pacer, uint64_t *now)
{
    const struct load_worker *worker = pacer->worker;
    if (worker_stopping(worker->process) ||
        (worker->job->load.verify_each_pass && *now >= worker->deadline)) {
        pacer->backlog.count = pacer->backlog.due = 0;
        return false;
    }
    backlog_read(&pacer->backlog, pacer->held = pacer->idle[--pacer->idle_count]);
    pacer->reads_backlog = true;
    return stage_verified(pacer, now);
}

/* Passes over the mix's reads, and makes a read of its next write. False if there is none. */
static bool retrace(struct pattern *pattern, struct io *io)
{
    for (; io->op == IO_READ; pattern_next(pattern, io))
        if (!pattern_claim(pattern, 1))
            return false;
    io->op = IO_READ;
    return true;
}

static ALWAYS_INLINE bool stage(bool verifies, bool follows, struct pacer *pacer, uint64_t *now)
{
    struct load_worker *worker = pacer->worker;
    if (verifies && UNLIKELY(pacer->held))
        return stage_verified(pacer, now);
    if (pacer->idle_count == 0 || *now + pacer->lead_ns < pacer->arrivals.due)
        return false;
    if (verifies && UNLIKELY(pacer->backlog.due > 0))
        return stage_backlog(pacer, now);
    if (follows && worker->pattern.remaining > 0 &&
        !pauses_allow(worker, 1, pacer->in_flight + pacer->batch_count))
        return false;
    if (!pattern_claim(&worker->pattern, 1))
        return worker->issuing = false;
    struct io *io = pacer->idle[--pacer->idle_count];
    pattern_next(&worker->pattern, io);
    if (UNLIKELY(pacer->only_trims))
        io->op = IO_TRIM;
    if (verifies) {
        if (UNLIKELY(worker->job->load.retraced_read_pct) && !retrace(&worker->pattern, io)) {
            pacer->idle_count++;
            return worker->issuing = false;
        }
        pacer->held = io;
        if (!stage_verified(pacer, now))
            return false;
    } else {
        if (io->op == IO_WRITE)
            load_worker_fill(worker, io);
        pacer->staged = io;
        pacer->staged_at = *now = stopwatch_read(&worker->watch);
    }
    if (pacer->waited)
        adjust_lead(pacer);
    return true;
}

static bool conflicts(const struct io *a, const struct io *b)
{
    return a->file == b->file && (a->op != IO_READ || b->op != IO_READ) && b->op != IO_FLUSH &&
           a->offset < b->offset + b->length && b->offset < a->offset + a->length;
}

/* The verifier keeps overlapping I/Os apart by itself. */
static bool staged_must_wait(const struct pacer *pacer)
{
    const struct load_worker *worker = pacer->worker;
    const struct io *slots = worker->process->io_slots;
    if (!worker->job->load.serializes_overlap || worker->verifier || !pacer->staged)
        return false;
    for (unsigned i = 0; i < pacer->batch_count; i++)
        if (conflicts(pacer->staged, pacer->batch[i]))
            return true;
    for (const struct io *io = slots; io < slots + worker->job->load.depth; io++)
        if (io->started && conflicts(pacer->staged, io))
            return true;
    return false;
}

static bool is_draining(const struct pacer *pacer)
{
    return pacer->worker->draining && !pacer->staged && !pacer->held &&
           pacer->in_flight + pacer->batch_count > pacer->worker->job->load.refill_depth;
}

/* It takes no arrival's turn, and nothing from the count. */
static void issue_backlog(struct pacer *pacer, const struct io *io)
{
    *pending_of(pacer, io) = (struct pending_io){.length = io->length, .op = IO_READ};
    backlog_remove(&pacer->backlog);
    pacer->worker->stats->added_ios++;
    pacer->reads_backlog = false;
    pacer->staged = NULL;
}

static ALWAYS_INLINE void issue_what_is_due(bool verifies, bool follows, struct pacer *pacer,
                                            uint64_t now)
{
    struct load_worker *worker = pacer->worker;
    while (has_arrivals(verifies, pacer) && pacer->batch_count < MOST_BATCH &&
           (pacer->staged || stage(verifies, follows, pacer, &now)) && pacer->arrivals.due <= now &&
           !(follows && staged_must_wait(pacer))) {
        struct io *io = pacer->batch[pacer->batch_count++] = pacer->staged;
        uint64_t due = pacer->arrivals.due;
        if (verifies && UNLIKELY(pacer->reads_backlog)) {
            issue_backlog(pacer, io);
            continue;
        }
        if (UNLIKELY(pacer->trims))
            io->op = IO_TRIM;
        *pending_of(pacer, io) = (struct pending_io){
            .due = due, .length = io->length, .op = io->op, .awaited = pacer->waited};
        worker->stats->spun_ns += elapsed_between(pacer->staged_at, due);
        pacer->staged = NULL;
        pacer->waited = false;
        arrivals_advance(&pacer->arrivals);
        if (job_paces_each_op(worker->job)) {
            pacer->of_op[pacer->next_op] = pacer->arrivals;
            choose_op(pacer, now);
        }
        /* Waiting for an arrival past the count would lengthen the elapsed time. */
        if (--pacer->remaining == 0)
            worker->issuing = false;
    }
}

static ALWAYS_INLINE void count_pending(struct pacer *pacer, const struct pending_io *pending,
                                        uint64_t now)
{
    struct worker_stats *stats = pacer->worker->stats;
    uint64_t from = pending->submitted;
    if (pending->due) {
        histogram_add(&stats->service, elapsed_between(pending->submitted, now));
        if (pending->awaited)
            histogram_add(&stats->lateness, elapsed_between(pending->due, pending->submitted));
        if (!pacer->worker->job->load.capped)
            from = pending->due;
    }
    io_stats_count(&stats->io, pending->op, 1, pending->length, elapsed_between(from, now));
}

static ALWAYS_INLINE bool flush_is_due(struct load_worker *worker, enum io_op finished)
{
    const struct job *job = worker->job;
    if (job->load.sync_every == 0)
        return false;
    if (finished == IO_WRITE || finished == IO_TRIM)
        return ++worker->unflushed == job->load.sync_every;
    return job->load.flush_after_reads && finished == IO_READ && worker->unflushed == 0 &&
           worker->stats->io.of[IO_WRITE].ios > 0;
}

/* The write was staged before its trim, so its data is made and the verifier knows of it. */
static void write_what_was_trimmed(struct pacer *pacer, struct io *io, uint64_t now)
{
    struct pending_io *pending = pending_of(pacer, io);
    count_pending(pacer, pending, now);
    pacer->worker->stats->added_ios++;
    io->op = IO_WRITE;
    *pending =
        (struct pending_io){.due = pending->due ? now : 0, .length = io->length, .op = IO_WRITE};
    pacer->batch[pacer->batch_count++] = io;
}

static ALWAYS_INLINE void complete(bool verifies, struct pacer *pacer, struct io *io, uint64_t now)
{
    struct load_worker *worker = pacer->worker;
    bool commits = job_times_commits(worker->job);
    if (!io_succeeded(io) && load_worker_finish_io(worker, io))
        now = stopwatch_read(&worker->watch);
    if (UNLIKELY(io->op == IO_TRIM) && !pacer->only_trims && io_succeeded(io)) {
        write_what_was_trimmed(pacer, io, now);
        return;
    }
    if (verifies && io->op != IO_FLUSH)
        verifier_end(worker->verifier, slot_of(worker, io), io,
                     worker->engine->setup.buffers + io->buffer);
    if (verifies && UNLIKELY(pacer->backlog.writes) && io->op == IO_WRITE && io_succeeded(io))
        backlog_add(&pacer->backlog, io);
    if (io_succeeded(io) && io->op == IO_FLUSH) {
        io_stats_count(&worker->stats->io, IO_FLUSH, 1, 0, elapsed_between(io->started, now));
        if (commits)
            count_pending(pacer, pending_of(pacer, io), now);
    } else if (io_succeeded(io)) {
        bool flush = flush_is_due(worker, io->op);
        if (!flush || !commits)
            count_pending(pacer, pending_of(pacer, io), now);
        if (flush) {
            worker->unflushed = 0;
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
        return verifier_sleep_ns(pacer->worker->verifier, now);
    if (!has_arrivals(verifies, pacer) || (!pacer->staged && pacer->idle_count == 0))
        return ENGINE_WAIT_FOREVER;
    pacer->waited |= now < pacer->arrivals.due;
    if (pacer->staged)
        return 0;
    return min_u64(elapsed_between(now + pacer->lead_ns, pacer->arrivals.due), LONGEST_SLEEP_NS);
}

static ALWAYS_INLINE int exchange(bool verifies, bool follows, struct pacer *pacer)
{
    struct load_worker *worker = pacer->worker;
    uint64_t now = stopwatch_read(&worker->watch), wait = patience(verifies, pacer, now);
    if (follows && (staged_must_wait(pacer) || is_draining(pacer)))
        wait = ENGINE_WAIT_FOREVER;
    unsigned count = pacer->batch_count;
    pacer->batch_count = 0;
    pacer->in_flight += count;
    for (unsigned i = 0; i < count; i++) {
        pacer->batch[i]->started = now;
        if (pacer->batch[i]->op != IO_FLUSH)
            pending_of(pacer, pacer->batch[i])->submitted = now;
    }
    if (pacer->in_flight > 0) {
        count_depth(worker->stats, pacer->in_flight, count);
        return follows ? each_io_exchange(worker, pacer->batch, count, wait, pacer->done)
                       : worker->engine->exchange(worker->engine, pacer->batch, count, wait,
                                                  pacer->done);
    }
    if (wait > 0 && wait != ENGINE_WAIT_FOREVER)
        clock_sleep(wait);
    return 0;
}

static void add_unissued(struct histogram *latency, uint64_t unissued, uint64_t first_due,
                         double gap, uint64_t now)
{
    for (uint64_t counted = 0, step = unissued / UNISSUED_STEPS + 1; counted < unissued;
         counted += step) {
        uint64_t count = min_u64(step, unissued - counted);
        uint64_t due = first_due + (uint64_t)(((double)counted + (double)(count - 1) / 2) * gap);
        histogram_add_many(latency, elapsed_between(due, now), count);
    }
}

/* Arrivals that never got their turn have waited too; leaving them out would hide a last stall. */
static void count_unissued(struct pacer *pacer, uint64_t now)
{
    struct load_worker *worker = pacer->worker;
    uint64_t due = pacer->arrivals.due;
    if (due > pacer->end || now < worker->deadline || worker->failed)
        return;
    double gap = pacer->arrivals.gap;
    uint64_t unissued = min_u64((uint64_t)((double)(pacer->end - due) / gap) + 1, pacer->remaining);
    uint64_t pct = 0, counted = 0;
    worker->stats->unissued = unissued;
    FOR_EACH_MIX_OP (op) {
        pct += mix_pct(worker->job->load.mix, op);
        uint64_t share = unissued * pct / 100 - counted;
        counted += share;
        if (share > 0)
            add_unissued(&worker->stats->io.of[op].latency, share, due,
                         gap * (double)unissued / (double)share, now);
    }
}

static ALWAYS_INLINE void pace(bool verifies, bool follows, struct pacer *pacer)
{
    struct load_worker *worker = pacer->worker;
    uint64_t now = stopwatch_read(&worker->watch);
    while (has_arrivals(verifies, pacer) || pacer->in_flight + pacer->batch_count > 0) {
        issue_what_is_due(verifies, follows, pacer, now);
        int finished = exchange(verifies, follows, pacer);
        now = stopwatch_read(&worker->watch);
        if (finished < 0) {
            load_worker_fail_engine(worker, -finished);
            return;
        }
        /* A late wake-up at the very end is ours, not the device's: what is due still goes out. */
        if (now >= worker->next_checkpoint && (finished > 0 || now < worker->deadline))
            load_worker_checkpoint(worker, now, finished > 0 ? pacer->done[0] : NULL);
        pacer->in_flight -= (unsigned)finished;
        if (follows)
            each_io_count(worker, pacer->done, (unsigned)finished, now);
        for (int i = 0; i < finished; i++)
            complete(verifies, pacer, pacer->done[i], now);
    }
    if (worker->job->load.rate > 0 && !worker->job->load.capped)
        count_unissued(pacer, now);
}

/* The loop is made three times, so that a load pays only for what it does. */
static void pace_once(struct pacer *pacer)
{
    const struct load_worker *worker = pacer->worker;
    if (job_follows_each_io(worker->job))
        pace(worker->verifier != NULL, true, pacer);
    else if (worker->verifier)
        pace(true, false, pacer);
    else
        pace(false, false, pacer);
}

/* Gives up the I/O that waits. True if writes too few to fall due are still to be read. */
static bool turn_to_backlog(struct pacer *pacer, bool wanted)
{
    verifier_withdraw(pacer->worker->verifier);
    if (pacer->held)
        pacer->idle[pacer->idle_count++] = pacer->held;
    pacer->held = NULL;
    if (!wanted || pacer->backlog.count == 0 || pacer->worker->failed)
        return false;
    pacer->backlog.due = pacer->backlog.count;
    pacer->worker->issuing = false;
    pacer->arrivals.due = 0;
    return true;
}

static void run_pacer(struct load_worker *worker, bool reads_back)
{
    size_t depth = worker->job->load.depth;
    struct io **lists = memory_zeroed(3 * depth, sizeof(void *));
    struct pacer pacer = {
        .worker = worker,
        .pending = memory_zeroed(depth, sizeof(struct pending_io)),
        .idle = lists,
        .batch = lists + depth,
        .done = lists + 2 * depth,
        .end = worker->deadline,
        .remaining = UINT64_MAX,
        .backlog = worker->backlog,
        .trims = job_does(worker->job, IO_TRIM),
        .only_trims = job_only_trims(worker->job),
    };
    while (pacer.idle_count < depth) {
        pacer.idle[pacer.idle_count] = &worker->process->io_slots[pacer.idle_count];
        pacer.idle_count++;
    }
    if (worker->job->load.rate > 0 && !reads_back)
        plan_arrivals(&pacer);
    if (worker->verifier)
        process_sleep_precisely();
    if (!reads_back)
        pace_once(&pacer);
    while (worker->verifier &&
           turn_to_backlog(&pacer, reads_back || !worker->job->load.verify_each_pass))
        pace_once(&pacer);
    /* There may be no arrival near the end, but the time that passed is still what was asked. */
    if (pacer.arrivals.poisson && worker->issuing)
        load_worker_sleep_until(worker, pacer.end);
    worker->backlog = pacer.backlog;
    free(pacer.pending);
    free(lists);
}

void loop_paced(struct load_worker *worker)
{
    run_pacer(worker, false);
}

void loop_read_back(struct load_worker *worker)
{
    run_pacer(worker, true);
}
