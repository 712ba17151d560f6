#include "cmd/powercut/flush_loop.h"

#include <math.h>

#include "base/clock.h"
#include "engine/engine_choice.h"
#include "scan/pass.h"

#define NAP_NS NS_PER_MS
#define NO_WRITE UINT32_MAX

struct flush_shared {
    atomic_uint next;
    atomic_uint acknowledged;
    atomic_uint finished; /* workers */
    atomic_bool disk_failed;
    atomic_bool ended;
    /* For each worker, NO_WRITE, or no more than its write that is not yet acknowledged. */
    atomic_uint pending[PLAN_MOST_WORKERS];
};

struct flush_context {
    const struct flush_loop *loop;
    struct flush_shared *shared;
    bool announced;
    struct worker *worker;
    struct engine *engine;
};

static uint32_t settled(const struct flush_context *context)
{
    uint64_t least = atomic_load(&context->shared->next);
    for (unsigned i = 0; i < context->loop->job->load.workers; i++)
        least = min_u64(least, atomic_load(&context->shared->pending[i]));
    return (uint32_t)least;
}

static bool perform(const struct flush_context *context, enum io_op op, struct span span,
                    struct error *error)
{
    struct io *io = context->worker->io_slots, *done;
    struct engine *engine = context->engine;
    io->op = op;
    io->offset = span.offset;
    io->length = (uint32_t)span.length;
    io->started = clock_now();
    int count = engine->exchange(engine, &io, 1, ENGINE_WAIT_FOREVER, &done);
    while (count == 0)
        count = engine->exchange(engine, NULL, 0, ENGINE_WAIT_FOREVER, &done);
    io->started = 0;
    if (count > 0 && io_succeeded(io))
        return true;
    atomic_store(&context->shared->disk_failed, true);
    io->result = count < 0 ? count : io->result;
    return io_fail(io, context->loop->target->facts.path, error);
}

static bool write_durably(const struct flush_context *context, struct mark mark, struct span span,
                          struct error *error)
{
    const struct write_plan *plan = context->loop->plan;
    struct data_stamp stamp = plan_stamp(plan, mark);
    data_fill(context->engine->setup.buffers, (size_t)span.length, span.offset, &stamp);
    return perform(context, IO_WRITE, span, error) &&
           (plan->dsync || perform(context, IO_FLUSH, (struct span){0, 0}, error));
}

static uint64_t elapsed_ns(const struct flush_context *context)
{
    return elapsed_between(context->worker->start, clock_now());
}

static bool send_receipt(const struct flush_context *context, struct mark mark, struct error *error)
{
    const struct flush_loop *loop = context->loop;
    uint32_t ms = (uint32_t)(elapsed_ns(context) / NS_PER_MS);
    return receipt_file_add(loop->receipts, receipt_for(loop->plan, mark, ms), context->worker,
                            error);
}

/* Waits until the last write to the same record is acknowledged, and the lag fits the stamp. */
static bool take_next_write(const struct flush_context *context, struct mark *mark)
{
    const struct flush_loop *loop = context->loop;
    uint64_t most_lag = min_u64(plan_round(loop->plan), PLAN_MOST_LAG);
    if (worker_stopping(context->worker) ||
        (loop->job->load.time_ns && elapsed_ns(context) >= loop->job->load.time_ns))
        return false;
    /* A bound comes first, so that settled() never passes a number that has been taken. */
    atomic_uint *pending = &context->shared->pending[context->worker->index];
    atomic_store(pending, atomic_load(&context->shared->next));
    *mark = (struct mark){.kind = MARK_WRITE, .write = atomic_fetch_add(&context->shared->next, 1)};
    atomic_store(pending, mark->write);
    while (mark->write < PLAN_MOST_WRITES && !worker_stopping(context->worker)) {
        mark->settled = settled(context);
        if (mark->write - mark->settled < most_lag)
            return true;
        clock_sleep(NAP_NS);
    }
    return false;
}

static bool write_until_stopped(const struct flush_context *context, struct error *error)
{
    const struct write_plan *plan = context->loop->plan;
    struct flush_shared *shared = context->shared;
    for (struct mark mark; take_next_write(context, &mark);) {
        struct span record = {plan_offset_of(plan, mark.write), plan->record};
        if (!write_durably(context, mark, record, error))
            return false;
        /* A disk that has lost its power and come back flushes a cache that is empty. */
        if (atomic_load(&shared->disk_failed))
            return true;
        atomic_fetch_add(&shared->acknowledged, 1);
        atomic_store(&shared->pending[context->worker->index], NO_WRITE);
        if (!send_receipt(context, mark, error))
            return false;
    }
    return true;
}

/* Tells the check that there was no cut. */
static bool mark_end(const struct flush_context *context, struct error *error)
{
    const struct flush_loop *loop = context->loop;
    uint32_t writes = settled(context);
    struct mark mark = {MARK_END, writes, writes};
    struct span first_block = {loop->plan->offset, loop->target->facts.logical_block};
    if (!write_durably(context, mark, first_block, error))
        return false;
    atomic_store(&context->shared->ended, true);
    return send_receipt(context, mark, error);
}

/* In a worker of its own, so that the writers never wait for another disk. */
static bool keep_receipts_flushed(const struct flush_context *context, struct error *error)
{
    while (!worker_stopping(context->worker) &&
           atomic_load(&context->shared->finished) < context->loop->job->load.workers) {
        if (!receipt_file_flush(context->loop->receipts, error))
            return false;
        clock_sleep(NAP_NS);
    }
    return true;
}

static bool work(struct worker *worker, void *argument, struct error *error)
{
    struct flush_context *context = argument;
    const struct flush_loop *loop = context->loop;
    context->worker = worker;
    if (worker->index == loop->job->load.workers)
        return !worker_start(worker) || keep_receipts_flushed(context, error);
    context->engine = engines_open(loop->job, loop->target, worker->io_slots, error);
    if (!context->engine)
        return false;
    bool started = worker_start(worker), ok = !started || write_until_stopped(context, error);
    bool last = atomic_fetch_add(&context->shared->finished, 1) + 1 == loop->job->load.workers;
    if (started && last && !atomic_load(&context->shared->disk_failed))
        ok = mark_end(context, error) && ok;
    engines_close(context->engine);
    return ok;
}

static bool watch(uint64_t elapsed, void *argument, struct error *error)
{
    struct flush_context *context = argument;
    const struct flush_loop *loop = context->loop;
    unsigned acknowledged = atomic_load(&context->shared->acknowledged);
    struct progress line = {.fraction = NAN,
                            .bytes_per_s = NAN,
                            .iops = acknowledged / seconds_from_ns(elapsed),
                            .seconds_left = NAN};
    (void)error;
    if (!context->announced && acknowledged > loop->job->load.workers) {
        context->announced = true;
        observer_note(loop->observer, "%s is being written and flushed. Pull the plug now.",
                      loop->target->facts.path);
    }
    TEXT_FORMAT(line.label, "%s  %u writes acknowledged", loop->id, acknowledged);
    observer_progress(loop->observer, &line, 1);
    return true;
}

bool flush_loop_run(struct flush_loop *loop, struct error *error)
{
    struct flush_context context = {.loop = loop,
                                    .shared = process_map_shared(sizeof *context.shared, error)};
    if (!context.shared)
        return false;
    for (unsigned i = 0; i < loop->job->load.workers; i++)
        atomic_store(&context.shared->pending[i], NO_WRITE);
    struct worker_group group = {.name = loop->target->facts.path,
                                 .hung = &loop->target->hung,
                                 .workers = loop->job->load.workers + loop->receipts->needs_flush,
                                 .io_slots = 1,
                                 .stall_ns = loop->job->stall_ns,
                                 .flush_stall_ns = loop->job->flush_stall_ns};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .grace_ns = PASS_GRACE_NS,
                             .context = &context,
                             .body = work,
                             .watch = watch};
    struct pool_outcome outcome;
    bool ok = worker_pool_run(&task, &outcome, error);
    loop->acknowledged = atomic_load(&context.shared->acknowledged);
    loop->ended = atomic_load(&context.shared->ended);
    process_unmap(context.shared, sizeof *context.shared);
    return ok;
}
