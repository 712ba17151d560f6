/* The workers' side of a worker pool. */
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/interrupt.h"
#include "process/pool_shared.h"
#include "process/withheld.h"

void pool_fail(struct pool_shared *pool, const struct error *error)
{
    if (!atomic_exchange(&pool->error_taken, true)) {
        pool->error = *error;
        atomic_store(&pool->error_written, true);
    }
    if (!pool->independent)
        atomic_store(&pool->stopping, true);
}

static void fail_call(struct worker *worker, const char *what)
{
    struct error error;
    error_set(&error, ERROR_FAILED, errno, "worker %u cannot %s", worker->index, what);
    pool_fail(worker->pool, &error);
}

/* Only the last to arrive wakes the parent. A lost byte costs a tick, since it also looks. */
static void arrive(struct pool_shared *pool, atomic_uint *arrivals)
{
    if (atomic_fetch_add(arrivals, 1) + 1 == pool->workers || atomic_load(&pool->stopping))
        (void)!write(pool->wake_pipe[1], "", 1);
}

static void become_ready(struct worker *worker)
{
    struct worker_state *state = worker->state;
    if (!state->ready) {
        state->ready = true;
        arrive(worker->pool, &worker->pool->ready);
    }
}

bool worker_start(struct worker *worker)
{
    struct worker_state *state = worker->state;
    char nothing;
    become_ready(worker);
    while (read(worker->pool->start_pipe[0], &nothing, 1) < 0)
        if (errno != EINTR) {
            fail_call(worker, "wait for the start");
            return false;
        }
    if (!process_cpu_time(&state->cpu_at_start)) {
        fail_call(worker, "read its CPU time");
        return false;
    }
    worker->start = worker->pool->start;
    return worker->start != 0;
}

bool worker_stopping(const struct worker *worker)
{
    return atomic_load_explicit(&worker->pool->stopping, memory_order_relaxed) ||
           (worker->winding_up && atomic_load_explicit(worker->winding_up, memory_order_relaxed)) ||
           (!worker->tied_to_parent && getppid() != worker->pool->parent);
}

void worker_account_from_now(struct worker *worker)
{
    if (!process_cpu_time(&worker->state->cpu_at_start))
        fail_call(worker, "read its CPU time");
}

void worker_account(struct worker *worker)
{
    struct worker_state *state = worker->state;
    struct cpu_time now, then = state->cpu_at_start;
    if (!process_cpu_time(&now))
        fail_call(worker, "read its CPU time");
    else if (worker->start != 0 && state->finish == 0)
        state->cpu = (struct cpu_time){elapsed_between(then.user_ns, now.user_ns),
                                       elapsed_between(then.sys_ns, now.sys_ns),
                                       now.sleeps - then.sleeps,
                                       now.preemptions - then.preemptions,
                                       now.major_faults - then.major_faults,
                                       now.minor_faults - then.minor_faults};
}

void worker_finish(struct worker *worker)
{
    struct worker_state *state = worker->state;
    if (state->finish != 0)
        return;
    uint64_t now = clock_now();
    worker_account(worker);
    state->finish = now;
}

void worker_begin_call(struct worker *worker, enum io_op op, uint64_t offset)
{
    worker->io_slots->op = op;
    worker->io_slots->offset = offset;
    worker->io_slots->started = clock_now();
}

void worker_end_call(struct worker *worker)
{
    worker->io_slots->started = 0;
}

void worker_main(struct worker *worker, const struct pool_task *task)
{
    struct pool_shared *pool = worker->pool;
    struct error error = {0};
    interrupt_ignore();
    withheld_forget();
    worker->tied_to_parent = process_die_with_parent();
    /* While any worker holds the write end, the others never see the start. */
    if (getppid() != pool->parent || close(pool->start_pipe[1]) != 0)
        _exit(1);
    /* A worker that hangs must not hold open a pipe that somebody is reading to its end. */
    if (!process_open_standard_streams(true, &error) || !task->body(worker, task->context, &error))
        pool_fail(pool, &error);
    worker_finish(worker);
    become_ready(worker);
    atomic_store(&worker->state->returned, true);
    arrive(pool, &pool->returned);
    _exit(0);
}
