/* The parent's side of a worker pool. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/terms.h"
#include "base/units.h"
#include "process/interrupt.h"
#include "process/pool_shared.h"
#include "process/withheld.h"

#define TICK_NS (100 * NS_PER_MS)
#define DEFAULT_GRACE_NS NS_PER_S
#define KILL_WAIT_NS (200 * NS_PER_MS)
#define EXIT_WAIT_NS (10 * NS_PER_S)

/* The parent's record of one worker. */
struct child {
    struct worker worker;
    struct worker_group *group;
    pid_t pid; /* 0 once reaped */
};

struct supervisor {
    const struct pool_task *task;
    struct pool_shared *pool;
    struct pool_outcome *outcome;
    size_t shared_size;
    LIST(struct child) children;
    bool found_hang;
    unsigned alive;
    unsigned died_unready;
    uint64_t awake_since; /* time for which we were stopped ourselves is no stall */
    uint64_t last_waking;
    uint64_t next_tick;
    uint64_t give_up_at;
    struct error left_behind; /* the end of the message */
};

static size_t io_slots_size(const struct worker_group *group)
{
    return (size_t)round_up(max_u64(1, group->io_slots) * sizeof(struct io), CACHE_LINE);
}

static bool is_running(const struct child *child)
{
    return child->pid && !atomic_load(&child->worker.state->returned);
}

static void mark_hung(const struct child *child)
{
    if (child->group->hung)
        *child->group->hung = true;
}

static void stop(struct supervisor *supervisor, const struct error *error)
{
    pool_fail(supervisor->pool, error);
    atomic_store(&supervisor->pool->stopping, true);
}

/* Gives each worker its state and its I/O slots in the shared memory. */
static void assign_workers(struct supervisor *supervisor)
{
    struct pool_shared *pool = supervisor->pool;
    char *io_slots = (char *)&pool->states[pool->workers];
    for (unsigned g = 0; g < supervisor->task->group_count; g++) {
        struct worker_group *group = &supervisor->task->groups[g];
        for (unsigned i = 0; i < group->workers; i++, io_slots += io_slots_size(group)) {
            struct worker worker = {.group = g,
                                    .index = i,
                                    .io_slots = (void *)io_slots,
                                    .pool = pool,
                                    .state = &pool->states[supervisor->children.count]};
            *LIST_ADD(supervisor->children) = (struct child){.worker = worker, .group = group};
        }
    }
}

static bool set_up(struct supervisor *supervisor, struct error *error)
{
    const struct pool_task *task = supervisor->task;
    unsigned workers = 0;
    supervisor->shared_size = sizeof(struct pool_shared);
    for (struct worker_group *group = task->groups; group < task->groups + task->group_count;
         group++) {
        workers += group->workers;
        supervisor->shared_size +=
            group->workers * (sizeof(struct worker_state) + io_slots_size(group));
        group->elapsed_ns = group->busiest_ns = 0;
        group->cpu = (struct cpu_time){0};
    }
    struct pool_shared *pool = supervisor->pool =
        process_map_shared(supervisor->shared_size, error);
    if (!pool)
        return false;
    pool->parent = getpid();
    pool->workers = workers;
    pool->independent = task->independent;
    pool->start_pipe[0] = pool->start_pipe[1] = pool->wake_pipe[0] = pool->wake_pipe[1] = -1;
    assign_workers(supervisor);
    return (pipe2(pool->start_pipe, O_CLOEXEC) == 0 &&
            pipe2(pool->wake_pipe, O_CLOEXEC | O_NONBLOCK) == 0) ||
           FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot make a pipe for the workers");
}

static void fork_workers(struct supervisor *supervisor)
{
    for (unsigned i = 0; i < supervisor->children.count && !interrupt_pending(); i++) {
        struct child *child = &supervisor->children.items[i];
        pid_t pid = fork();
        if (pid == 0)
            worker_main(&child->worker, supervisor->task);
        if (pid < 0) {
            struct error error;
            error_set(&error, ERROR_REFUSED, errno, "cannot start worker %u of %u", i + 1,
                      supervisor->pool->workers);
            stop(supervisor, &error);
            return;
        }
        child->pid = pid;
        supervisor->alive++;
    }
}

static void report_death(struct supervisor *supervisor, const struct child *child, int status)
{
    struct worker_state *state = child->worker.state;
    struct error error;
    if (WIFSIGNALED(status))
        error_set(&error, ERROR_FAILED, 0, "worker %u on %s was killed by signal %d (%s)",
                  child->worker.index, child->group->name, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else
        error_set(&error, ERROR_FAILED, 0, "worker %u on %s ended before its work was done",
                  child->worker.index, child->group->name);
    pool_fail(supervisor->pool, &error);
    supervisor->died_unready += !state->ready;
    state->finish = clock_now();
}

static void reap(struct supervisor *supervisor)
{
    FOR_EACH (struct child, child, supervisor->children) {
        int status = 0;
        pid_t found = child->pid ? waitpid(child->pid, &status, WNOHANG) : 0;
        if (found == 0 || (found < 0 && errno != ECHILD))
            continue;
        child->pid = 0;
        supervisor->alive--;
        if (!atomic_load(&child->worker.state->returned))
            report_death(supervisor, child, status);
    }
}

/* A copy of an I/O slot, since its worker may be writing it. */
struct held_io {
    const struct child *child;
    struct io io;
};

static uint64_t stall_limit(const struct worker_group *group, const struct io *io)
{
    return io->op == IO_FLUSH && group->flush_stall_ns ? group->flush_stall_ns : group->stall_ns;
}

/* The I/O that is furthest past its limit, or without `limited` the oldest. False if none is. */
static bool longest_wait(const struct supervisor *supervisor, uint64_t now, bool limited,
                         struct held_io *wait)
{
    uint64_t worst = 0;
    FOR_EACH (const struct child, child, supervisor->children) {
        bool watched = child->pid && (child->group->stall_ns || !limited);
        for (unsigned i = 0; watched && i < max_u64(1, child->group->io_slots); i++) {
            const volatile struct io *shared = &child->worker.io_slots[i];
            struct io io = *shared;
            uint64_t due = max_u64(io.started, supervisor->awake_since) +
                           (limited ? stall_limit(child->group, &io) : 0);
            /* Read twice, since a 32-bit processor may show half of a store. */
            if (io.started && elapsed_between(due, now) > worst && io.started == shared->started) {
                worst = now - due;
                *wait = (struct held_io){child, io};
            }
        }
    }
    return worst > 0;
}

static void describe_wait(const struct held_io *wait, const char *tense, uint64_t now,
                          struct error *error)
{
    error_append(error, "worker %u %s waited %s for a %s", wait->child->worker.index, tense,
                 duration_label(now - wait->io.started).text, io_op_name((enum io_op)wait->io.op));
    if (io_op_traits(wait->io.op)->has_range)
        error_append(error, " at offset %" PRIu64, wait->io.offset);
}

static void look_for_hangs(struct supervisor *supervisor, uint64_t now)
{
    struct held_io wait;
    struct error error;
    if (!longest_wait(supervisor, now, true, &wait))
        return;
    error_set(&error, ERROR_FAILED, 0, "%s is hung: ", wait.child->group->name);
    describe_wait(&wait, "has", now, &error);
    error_append(&error, "; see the kernel's log%s", term(TERM_OR_RAISE_STALL));
    supervisor->found_hang = true;
    mark_hung(wait.child);
    stop(supervisor, &error);
}

/* Workers that did not stop when told are left behind, and the error says what held them. */
static void give_up(struct supervisor *supervisor)
{
    uint64_t now = clock_now();
    struct held_io wait;
    if (!supervisor->found_hang && longest_wait(supervisor, now, false, &wait)) {
        error_set(&supervisor->left_behind, ERROR_FAILED, 0, "; on %s, ", wait.child->group->name);
        describe_wait(&wait, "had", now, &supervisor->left_behind);
    }
    FOR_EACH (const struct child, child, supervisor->children)
        if (is_running(child))
            mark_hung(child);
}

/* Ticks keep step with the start, so that what `watch` samples has even intervals. */
static void plan_tick(struct supervisor *supervisor, uint64_t now)
{
    uint64_t start = supervisor->outcome->start, every = supervisor->task->watch_every_ns;
    supervisor->next_tick = start + round_up(now - start + 1, TICK_NS);
    if (every)
        supervisor->next_tick =
            min_u64(supervisor->next_tick, start + round_up(now - start + 1, every));
}

static void tick(struct supervisor *supervisor, uint64_t now)
{
    const struct pool_task *task = supervisor->task;
    struct error error = {0};
    plan_tick(supervisor, now);
    if (supervisor->outcome->started && task->watch &&
        !task->watch(now - supervisor->outcome->start, task->context, &error))
        stop(supervisor, &error);
    reap(supervisor);
    look_for_hangs(supervisor, now);
}

/* Outside its sleep, only SIGCONT tells a suspension from a `watch` that took long. */
static void note_suspension(struct supervisor *supervisor, uint64_t before, uint64_t wait,
                            uint64_t now)
{
    uint64_t away = now - supervisor->last_waking, most = wait + NS_PER_S;
    supervisor->last_waking = now;
    if (away > most && (interrupt_take_continue() || now - before > most)) {
        supervisor->awake_since = now;
        supervisor->outcome->suspended_ns += supervisor->outcome->started ? away : 0;
    }
}

/* Sleeps until a worker wakes it, a signal comes or a tick is due, and then sees to them. */
static void supervise(struct supervisor *supervisor, uint64_t at_most_ns)
{
    uint64_t before = clock_now();
    uint64_t wait =
        min_u64(at_most_ns, supervisor->next_tick - min_u64(supervisor->next_tick, before));
    struct pollfd wake_pipe = {.fd = supervisor->pool->wake_pipe[0], .events = POLLIN};
    char bytes[64];
    if (wait < NS_PER_MS)
        clock_sleep(wait);
    else if (poll(&wake_pipe, 1, (int)(wait / NS_PER_MS)) > 0)
        (void)!read(wake_pipe.fd, bytes, sizeof bytes);
    uint64_t now = clock_now();
    note_suspension(supervisor, before, wait, now);
    struct error error;
    if (!interrupt_check(&error))
        stop(supervisor, &error);
    if (now >= supervisor->next_tick)
        tick(supervisor, now);
}

static void start_together(struct supervisor *supervisor)
{
    struct pool_shared *pool = supervisor->pool;
    while (!atomic_load(&pool->stopping) &&
           atomic_load(&pool->ready) + supervisor->died_unready < pool->workers)
        supervise(supervisor, TICK_NS);
    uint64_t due = supervisor->task->start_at_unix_us * NS_PER_US, unix_now;
    while ((unix_now = clock_unix_ns()) < due && !atomic_load(&pool->stopping))
        supervise(supervisor, due - unix_now);
    struct error error;
    if (!interrupt_check(&error))
        stop(supervisor, &error);
    if (!atomic_load(&pool->stopping)) {
        if (supervisor->task->before_start)
            supervisor->task->before_start(supervisor->task->context);
        supervisor->outcome->started = true;
        supervisor->outcome->started_unix_us = clock_unix_ns() / NS_PER_US;
        interrupt_take_continue(); /* an earlier stop is no part of this run */
        supervisor->outcome->start = supervisor->last_waking = pool->start = clock_now();
        plan_tick(supervisor, pool->start);
    }
    if (close(pool->start_pipe[1]) != 0) {
        error_set(&error, ERROR_FAILED, errno, "cannot give the workers their start");
        stop(supervisor, &error);
    }
}

static bool all_returned(const struct supervisor *supervisor)
{
    FOR_EACH (const struct child, child, supervisor->children)
        if (is_running(child))
            return false;
    return true;
}

static void await_return(struct supervisor *supervisor)
{
    uint64_t grace = supervisor->task->grace_ns ? supervisor->task->grace_ns : DEFAULT_GRACE_NS;
    while (!all_returned(supervisor)) {
        if (!supervisor->give_up_at && atomic_load(&supervisor->pool->stopping))
            supervisor->give_up_at = clock_now() + grace;
        if (supervisor->give_up_at && clock_now() >= supervisor->give_up_at) {
            give_up(supervisor);
            return;
        }
        supervise(supervisor, supervisor->give_up_at ? TICK_NS / 10 : TICK_NS);
    }
}

/* Even exit can hang on a disk, so this too has a deadline. */
static void await_exit(struct supervisor *supervisor)
{
    bool given_up = !all_returned(supervisor);
    FOR_EACH (const struct child, child, supervisor->children)
        if (given_up && child->pid)
            kill(child->pid, SIGKILL);
    uint64_t start = clock_now();
    for (reap(supervisor); supervisor->alive > 0; reap(supervisor)) {
        uint64_t waited = clock_now() - start;
        if (waited > (given_up || interrupt_pending() ? KILL_WAIT_NS : EXIT_WAIT_NS))
            break;
        clock_sleep(50 * NS_PER_US + waited / 8);
    }
}

static void sum_up(const struct supervisor *supervisor)
{
    uint64_t now = clock_now(), start = supervisor->outcome->start;
    FOR_EACH (const struct child, child, supervisor->children) {
        const struct worker_state *state = child->worker.state;
        struct worker_group *group = child->group;
        group->elapsed_ns =
            max_u64(group->elapsed_ns, elapsed_between(start, state->finish ? state->finish : now));
        group->cpu.user_ns += state->cpu.user_ns;
        group->cpu.sys_ns += state->cpu.sys_ns;
        group->cpu.sleeps += state->cpu.sleeps;
        group->cpu.preemptions += state->cpu.preemptions;
        group->cpu.major_faults += state->cpu.major_faults;
        group->cpu.minor_faults += state->cpu.minor_faults;
        group->busiest_ns = max_u64(group->busiest_ns, state->cpu.user_ns + state->cpu.sys_ns);
    }
}

static bool take_error(const struct supervisor *supervisor, struct error *error)
{
    const struct pool_shared *pool = supervisor->pool;
    if (!atomic_load(&pool->error_taken))
        return true;
    if (!atomic_load(&pool->error_written))
        return FAIL(error, ERROR_FAILED, "a worker on %s died as it failed",
                    supervisor->task->groups->name);
    *error = pool->error;
    error_append(error, "%s", supervisor->left_behind.message);
    return false;
}

bool worker_pool_run(const struct pool_task *task, struct pool_outcome *outcome,
                     struct error *error)
{
    uint64_t now = clock_now();
    struct supervisor supervisor = {
        .task = task, .outcome = outcome, .last_waking = now, .next_tick = now + TICK_NS};
    *outcome = (struct pool_outcome){0};
    bool ok = set_up(&supervisor, error);
    if (ok) {
        withheld_hide();
        fork_workers(&supervisor);
        withheld_show();
        start_together(&supervisor);
        await_return(&supervisor);
        if (outcome->started)
            sum_up(&supervisor);
        await_exit(&supervisor);
        ok = take_error(&supervisor, error);
    } else if (supervisor.pool) {
        close(supervisor.pool->start_pipe[1]);
    }
    if (supervisor.pool) {
        close(supervisor.pool->start_pipe[0]);
        close(supervisor.pool->wake_pipe[0]);
        close(supervisor.pool->wake_pipe[1]);
    }
    process_unmap(supervisor.pool, supervisor.shared_size);
    free(supervisor.children.items);
    return ok;
}
