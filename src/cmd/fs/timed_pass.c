#include "cmd/fs/timed_pass.h"

#include <math.h>

#include "cmd/fs/fs_context.h"

struct pass_shared {
    atomic_ullong next_seek;
    struct fs_slot slots[];
};

struct pass_state {
    const struct fs_run *run;
    const struct fs_pass *pass;
    struct pass_shared *shared;
    struct progress_meter meter;
};

static bool body(struct worker *worker, void *context, struct error *error)
{
    const struct pass_state *state = context;
    struct fs_context fs = {
        .run = state->run,
        .plan = state->run->plan,
        .pass = state->pass,
        .worker = worker,
        .slot = &state->shared->slots[worker->index],
        .next_seek = &state->shared->next_seek,
        .error = error,
        .op = fs_test_op(state->pass->test),
        .fd = -1,
    };
    return fs_work_run(&fs);
}

static bool show_progress(uint64_t elapsed_ns, void *context, struct error *error)
{
    struct pass_state *state = context;
    struct series_point done = {0};
    (void)error;
    for (unsigned i = 0; i < state->pass->workers; i++) {
        struct series_point own = fs_work_done(&state->shared->slots[i].work, state->pass->test);
        done.ios += own.ios;
        done.bytes += own.bytes;
    }
    struct progress line = progress_measure(&state->meter, elapsed_ns, done,
                                            (double)done.ios / (double)state->pass->ios);
    *(fs_test_counts_operations(state->pass->test) ? &line.bytes_per_s : &line.iops) = NAN;
    TEXT_FORMAT(line.label, "%s %s", test_names[state->pass->test], state->run->target->id);
    observer_progress(state->run->observer, &line, 1);
    return true;
}

static void add_work(struct fs_work *into, const struct fs_work *from, uint64_t delay_ns)
{
    io_stats_merge(&into->io, &from->io);
    into->cache.examined_bytes += from->cache.examined_bytes;
    into->cache.cached_bytes += from->cache.cached_bytes;
    into->cache.unknown |= from->cache.unknown;
    timeline_merge(&into->timeline, &from->timeline, delay_ns);
}

/* Timed from the first worker's start, since waking up may take as long as a short pass does. */
static void add_pass(struct fs_totals *totals, const struct pass_state *state,
                     const struct pool_outcome *outcome, const struct worker_group *group)
{
    uint64_t given_up = outcome->start + group->elapsed_ns;
    uint64_t first = given_up, worked = 0, last = 0;
    for (unsigned i = 0; i < state->pass->workers; i++) {
        const struct fs_slot *slot = &state->shared->slots[i];
        add_work(&totals->work, &slot->work, totals->elapsed_ns);
        first = slot->began ? min_u64(first, slot->began) : first;
        worked = max_u64(worked, slot->last_completion);
        last = max_u64(last, slot->ended ? slot->ended : given_up);
    }
    worked = min_u64(last, max_u64(worked, first));
    if (totals->passes++ == 0)
        totals->started_unix_us = outcome->started_unix_us;
    totals->span_ns = totals->elapsed_ns + (worked - first);
    totals->elapsed_ns += last - first;
    totals->flush_ns += last - worked;
    totals->suspended_ns += outcome->suspended_ns;
    totals->cpu.user_ns += group->cpu.user_ns;
    totals->cpu.sys_ns += group->cpu.sys_ns;
}

static void add_disk(struct fs_totals *totals, int fd, const struct disk_counters *before)
{
    struct disk_counters after;
    if (before && descriptor_counters(fd, &after) && disk_counters_since(&after, before))
        disk_counters_add(&totals->disk, &after, 1);
    else
        totals->disk_unknown = true;
}

bool fs_pass_run(struct fs_run *run, struct fs_pass pass, struct error *error)
{
    struct fs_totals *totals = fs_totals_of(run, pass.test);
    size_t size = sizeof(struct pass_shared) + pass.workers * sizeof(struct fs_slot);
    struct pass_state state = {
        .run = run, .pass = &pass, .shared = process_map_shared(size, error)};
    if (!state.shared)
        return false;
    pass.number = totals->passes;
    pass.first_io = fs_work_done(&totals->work, pass.test).ios;
    struct worker_group group = {.name = run->target->path,
                                 .workers = pass.workers,
                                 .io_slots = 1,
                                 .stall_ns = run->plan->stall_ns,
                                 .flush_stall_ns = run->plan->flush_stall_ns,
                                 .hung = &run->hung};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .start_at_unix_us = run->start_at_unix_us,
                             .context = &state,
                             .body = body,
                             .watch = show_progress};
    struct pool_outcome outcome;
    struct disk_counters before;
    bool counted = descriptor_counters(run->target->fd, &before);
    bool ok = worker_pool_run(&task, &outcome, error);
    run->start_at_unix_us = 0;
    run->began |= outcome.started;
    if (outcome.started) {
        add_pass(totals, &state, &outcome, &group);
        add_disk(totals, run->target->fd, counted && !run->hung ? &before : NULL);
    }
    process_unmap(state.shared, size);
    return ok;
}
