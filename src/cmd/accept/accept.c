/* A set of disks: opens them all, and gives each a supervisor. */
#include "cmd/accept/accept.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "cmd/accept/bad_blocks.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/disk/steps.h"
#include "cmd/accept/disk_set.h"
#include "cmd/accept/estimate.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/options.h"
#include "cmd/accept/state/resume_command.h"
#include "session/session.h"

static bool add_disk(struct disk_set *set, struct error *error)
{
    size_t index = set->disks.count;
    struct disk_run *disk = LIST_ADD(set->disks);
    disk->request = set->request;
    disk->path = set->request->targets.items[index];
    session_target_id(set->request, index, disk->id);
    disk->shared = process_map_shared(sizeof *disk->shared, error);
    if (!disk->shared)
        return false;
    disk->shared->scratch.items = disk->shared->scratch_room;
    disk->state = &disk->shared->bound.state;
    return true;
}

static bool check_disk(struct disk_set *set, struct disk_run *disk, struct error *error)
{
    const struct request *request = set->request;
    if (disk->target.facts.in_use[0])
        message_add_on(&set->document->notes, disk->id,
                       "%s is in use (%s). It is only read, but that loads it.", disk->path,
                       disk->target.facts.in_use);
    if (disk->has_data && disk->state->mode != set->mode && !disk->target.facts.in_use[0])
        message_add_on(&set->document->notes, disk->id, "%s may hold data, so it is only read.",
                       disk->path);
    return (!accept_options_of(request)->bad_blocks ||
            bad_blocks_check(disk->state, request, error)) &&
           (disk->state->mode != ACCEPT_FULL || speed_tests(disk, false, error)) &&
           finish_check(disk, error);
}

/* A disk that is merely missing or in use gives a refusal; one that has failed, its verdict. */
static bool has_something_to_say(const struct disk_set *set, struct error *error)
{
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->open || disk->shared->incident ||
            (!disk->earlier && verdict_is_settled(disk->state) && !disk->elsewhere &&
             !disk->target.facts.in_use[0]))
            return true;
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (error->class == ERROR_NONE)
            *error = disk->shared->error;
    return false;
}

/* All at once, so that one more command is enough. */
static bool list_refusals(const struct disk_set *set, struct error *error)
{
    size_t refused = 0;
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->refused) {
            *error = disk->shared->error;
            document_fail(set->document, error);
            refused++;
        }
    if (refused == 0 || set->disks.count == 1)
        return refused == 0;
    struct buffer command = {0};
    error_set(error, ERROR_REFUSED, 0, "%zu of %zu disks %s refused, and none was tested", refused,
              set->disks.count, refused == 1 ? "was" : "were");
    if (resume_past_refusals(set->disks.items, set->disks.count, &command) &&
        command.length < ERROR_MESSAGE_MAX - 200)
        error_append(error, "; this goes on, and writes to no disk that is refused: %s",
                     command.data);
    buffer_free(&command);
    return false;
}

static bool match_all(struct disk_set *set, struct error *error)
{
    while (set->disks.count < set->request->targets.count)
        if (!add_disk(set, error))
            return false;
    if (set->mode != ACCEPT_VERIFY &&
        (!store_load(&set->store, set->request, error) ||
         !match_states(&set->disks, set->mode, &set->store, set->observer, error) ||
         !list_refusals(set, error)))
        return false;
    FOR_EACH (struct disk_run, disk, set->disks)
        if ((set->mode == ACCEPT_VERIFY && !match_data(disk, set->observer, error)) ||
            (disk->open && !check_disk(set, disk, error)))
            return false;
    FOR_EACH (const struct entry, entry, set->store.entries)
        if (entry->damage[0] && !entry->obsolete)
            observer_note(set->observer, "%s; it is passed over", entry->damage);
    return has_something_to_say(set, error);
}

/* Disks that join a resumed run become part of its set. rawio 1.0's runs are all of set 0. */
static void join_set(struct disk_set *set)
{
    struct buffer command = {0};
    set->id = random_fresh();
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->state->updated[0])
            set->id = disk->state->set;
    bool whole = resume_set(set->disks.items, set->disks.count, &command);
    FOR_EACH (struct disk_run, disk, set->disks) {
        disk->state->set = set->id;
        TEXT_COPY(disk->state->command, whole ? command.data : "");
    }
    buffer_free(&command);
}

/* A scan risks nothing by keeping no state, so it goes on without. */
static bool prepare_store(struct disk_set *set, struct error *error)
{
    bool keeps_state = set->mode == ACCEPT_FULL || set->mode == ACCEPT_READ_ONLY;
    /* Under --quick too, a disk that may not be written is scanned. */
    FOR_EACH (const struct disk_run, disk, set->disks)
        keeps_state |= disk->state->mode == ACCEPT_READ_ONLY;
    if (keeps_state && !store_prepare(&set->store, error)) {
        if (set->mode == ACCEPT_FULL)
            return false;
        observer_note(set->observer, "%s", error->message);
        FOR_EACH (struct disk_run, disk, set->disks)
            disk->state_path[0] = '\0';
    }
    if (set->store.in_memory)
        observer_note(set->observer,
                      "warning: %s lies on tmpfs or the like, so the run could not resume after a "
                      "reboot; name a place on a disk with --state DIR",
                      set->store.directory);
    FOR_EACH (const struct entry, entry, set->store.entries)
        if (entry->obsolete && !store_remove(entry->path, error))
            return false;
    return true;
}

static bool supervise(struct worker *worker, void *context, struct error *error)
{
    struct disk_set *set = context;
    struct disk_run *own = &set->disks.items[worker->index];
    /* A worker that is left hung must not keep the other disks locked. */
    FOR_EACH (struct disk_run, disk, set->disks)
        if (disk != own && disk->open)
            target_close(&disk->target);
    (void)error;
    if (worker_start(worker))
        disk_run_execute(own);
    return true;
}

static bool show_progress(uint64_t elapsed_ns, void *context, struct error *error)
{
    struct disk_set *set = context;
    (void)error;
    for (size_t i = 0; i < set->disks.count; i++) {
        struct disk_run *disk = &set->disks.items[i];
        disk_look(disk);
        accept_log(disk, &set->logs[i], set->observer);
        set->lines[i] = accept_progress(disk, &set->meters[i], elapsed_ns);
        if (isfinite(set->lines[i].seconds_left))
            disk->shared->ms_left = (uint64_t)fmin(1000 * set->lines[i].seconds_left, 1e18);
    }
    observer_progress(set->observer, set->lines, set->disks.count);
    disk_set_announce_ended(set);
    return true;
}

static void run_all(struct disk_set *set)
{
    bool left_behind = false;
    struct worker_group group = {
        .name = "the set of disks", .workers = (unsigned)set->disks.count, .hung = &left_behind};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .grace_ns = PASS_GRACE_NS + 2 * NS_PER_S,
                             .independent = true,
                             .context = set,
                             .body = supervise,
                             .watch = show_progress};
    struct pool_outcome outcome;
    struct error error = {0};
    set->meters = memory_zeroed(group.workers, sizeof *set->meters);
    set->lines = memory_zeroed(group.workers, sizeof *set->lines);
    if (group.workers == 1)
        group.name = set->disks.items[0].path;
    set->logs = memory_zeroed(set->disks.count, sizeof *set->logs);
    for (size_t i = 0; i < set->disks.count; i++) {
        disk_show(&set->disks.items[i], false);
        accept_log_begin(&set->disks.items[i], &set->logs[i]);
        if (set->disks.items[i].open)
            store_mark_live(&set->store, set->disks.items[i].state->run);
    }
    worker_pool_run(&task, &outcome, &error);
    for (size_t i = 0; i < set->disks.count; i++) {
        disk_look(&set->disks.items[i]);
        accept_log(&set->disks.items[i], &set->logs[i], set->observer);
    }
    FOR_EACH (struct disk_run, disk, set->disks) {
        if (disk->open && !disk->shared->ended)
            disk->shared->error = error;
        disk->target.hung |= disk->shared->hung || (left_behind && !disk->shared->ended);
    }
}

/* Refusals that come before any write or finding are like the guard's at the start. */
static bool passed_the_guard(const struct disk_set *set, struct error *error)
{
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (!disk->shared->refused || disk->shared->wrote || verdict_is_settled(disk->state))
            return true;
    *error = set->disks.items[0].shared->error;
    return false;
}

/* Its state would only stand in the way of the same command with consent. */
static void forget_refused_runs(const struct disk_set *set)
{
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->shared->refused && !disk->resumed && !disk->shared->wrote && disk->state_path[0])
            store_remove(disk->state_path, &(struct error){0});
}

static bool plan_and_run(struct disk_set *set, struct error *error)
{
    message_list plan = {0};
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->open || disk->earlier)
            accept_plan(disk, &plan);
        else
            message_add(&plan, "%s is left out: %s.", disk->path, disk->shared->error.message);
    if (set->request->dry_run) {
        estimate_times(&set->disks, &plan);
        set->document->plan = plan;
        set->document->complete = true;
        return true;
    }
    bool ready = prepare_store(set, error);
    FOR_EACH (const struct message, line, plan)
        if (ready && !set->request->quiet)
            observer_note(set->observer, "%s", line->message);
    free(plan.items);
    if (!ready)
        return false;
    join_set(set);
    run_all(set);
    forget_refused_runs(set);
    return passed_the_guard(set, error) && disk_set_conclude(set, error);
}

bool accept_disks(const struct request *request, enum accept_mode mode,
                  const struct observer *observer, struct document *document, struct error *error)
{
    struct disk_set set = {
        .request = request, .mode = mode, .observer = observer, .document = document};
    bool ok = match_all(&set, error) && plan_and_run(&set, error);
    FOR_EACH (struct disk_run, disk, set.disks) {
        if (disk->open)
            target_close(&disk->target);
        schema_free(&speed_schema, &(struct saved_run){.results = disk->results});
        process_unmap(disk->shared, sizeof *disk->shared);
    }
    free(set.disks.items);
    free(set.meters);
    free(set.lines);
    free(set.logs);
    store_free(&set.store);
    return ok;
}
