/* A set of disks: opens them all, gives each a supervisor, and gathers the verdicts. */
#include "cmd/accept/accept.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/units.h"
#include "cmd/accept/bad_blocks.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/disk/steps.h"
#include "cmd/accept/estimate.h"
#include "cmd/accept/fault_places.h"
#include "cmd/accept/judge/fail_on.h"
#include "cmd/accept/judge/speeds.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/match/match_state.h"
#include "cmd/accept/options.h"
#include "cmd/accept/progress.h"
#include "cmd/accept/state/resume_command.h"
#include "result/document_part.h"
#include "session/session.h"

struct disk_set {
    const struct request *request;
    enum accept_mode mode;
    const struct observer *observer;
    struct document *document;
    struct store store;
    uint64_t id;
    disk_list disks;
    struct rate_meter *meters;
    struct progress *lines;
    struct disk_log *logs;
};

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

static void announce_ended(struct disk_set *set);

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
    announce_ended(set);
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

static void set_resume_command(const struct accept_state *state, const struct request *request,
                               struct acceptance *acceptance)
{
    struct buffer command = {0};
    resume_options(state, request, &command);
    resume_target(state, &command);
    TEXT_COPY(acceptance->resume_command, state->command[0] ? state->command : command.data);
    acceptance->needs_consent = state->needs_consent;
    buffer_free(&command);
}

/* Its figures are held to this command's limits, but nothing more is done to it. */
static void note_left_undone(const struct disk_run *disk, message_list *notes)
{
    const struct request *request = disk->request;
    if (accept_options_of(request)->finish &&
        !text_equal(accept_options_of(request)->finish, finish_names[FINISH_KEEP]) &&
        !text_equal(accept_options_of(request)->finish, finish_names[disk->state->finish]))
        message_add_on(notes, disk->id, "%s had already finished, so it did not get --finish %s.",
                       disk->id, accept_options_of(request)->finish);
    if (accept_options_of(request)->self_test &&
        accept_options_of(request)->self_test != disk->state->smart.self_test)
        message_add_on(notes, disk->id,
                       "%s had already finished, so it did not get --self-test %s.", disk->id,
                       self_test_kind_names[accept_options_of(request)->self_test]);
}

static void add_warnings(const struct disk_run *disk, struct acceptance *acceptance)
{
    if (disk->shared->save_error[0])
        warning_add(&acceptance->warnings, "state", "progress could not always be saved: %s",
                    disk->shared->save_error);
    if (disk->job.fallback[0])
        warning_add(&acceptance->warnings, "engine-fallback", "%s", disk->job.fallback);
}

static void note_windows(const struct disk_set *set)
{
    uint64_t widest = 0;
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->results.count == SPEED_TESTS)
            widest = max_u64(widest, state_window(disk->state).length);
    if (widest > 0 && set->disks.count == 1)
        message_add_on(&set->document->notes, set->disks.items[0].id,
                       "%s: RW and SW kept to %s of the range, which was put back.",
                       set->disks.items[0].id, size_label(widest).text);
    else if (widest > 0)
        message_add(&set->document->notes,
                    "RW and SW kept to at most %s of each disk, which was put back.",
                    size_label(widest).text);
}

static void report_disk(struct disk_set *set, struct disk_run *disk, struct document *document)
{
    const struct disk_shared *shared = disk->shared;
    struct acceptance *acceptance = document_add(document, &acceptance_section);
    bool stopped = shared->error.class != ERROR_NONE;
    struct ending ending = {.cause = stopped ? shared->error.message : NULL,
                            .incident = shared->incident,
                            .failure = shared->failure};
    verdict_judge(disk->state, ending, acceptance);
    TEXT_COPY(acceptance->id, disk->id);
    acceptance->resumed = disk->resumed;
    if (disk->earlier) {
        TEXT_COPY(acceptance->earlier_result, disk->state->updated);
        note_left_undone(disk, &document->notes);
    }
    if (!acceptance->finished && disk->state->updated[0] && disk->state->step != STEP_PROBE)
        set_resume_command(disk->state, set->request, acceptance);
    struct error lost = {0};
    if (!disk_take_results(disk, &lost))
        document_fail_on(document, disk->id, &lost);
    add_warnings(disk, acceptance);
    fault_places_find(acceptance, disk->open && !shared->hung ? &disk->target : NULL);
    FOR_EACH (struct result, result, disk->results) {
        TEXT_COPY(result->id, disk->id);
        document_take_result(document, result);
    }
    if (stopped)
        document_fail_on(document, disk->id, &shared->error);
}

/* The other disks are there only by name, since a file's name may depend on theirs. */
static void announce(struct disk_set *set, struct disk_run *disk)
{
    struct document part;
    document_part(set->document, disk->id, &part);
    report_disk(set, disk, &part);
    struct acceptance *own = &acceptances_of(&part).items[0];
    fail_on_apply(disk->state->fail_on, own);
    part.complete &= own->finished;
    message_add(&part.notes, "Other disks were still being tested, so the speed of this one has "
                             "not yet been compared with theirs.");
    FOR_EACH (const struct disk_run, other, set->disks)
        if (other != disk) {
            struct acceptance *named = document_add(&part, &acceptance_section);
            TEXT_COPY(named->id, other->id);
            TEXT_COPY(named->target.serial, other->state->target.serial);
        }
    set->observer->disk_ended(&part, disk->id);
    document_free(&part);
}

static void announce_ended(struct disk_set *set)
{
    bool more_to_come = false;
    FOR_EACH (const struct disk_run, disk, set->disks)
        more_to_come |= !disk->view.ended;
    FOR_EACH (struct disk_run, disk, set->disks)
        if (more_to_come && disk->view.ended && !disk->announced && !disk->shared->refused &&
            set->observer->disk_ended) {
            announce(set, disk);
            disk->announced = true;
        }
}

static bool is_elsewhere_in_set(const struct disk_set *set, const struct entry *entry)
{
    return set->id != 0 && !entry->claimed && !entry->obsolete && entry->saved.state.set == set->id;
}

static bool was_dead_from_the_start(const struct accept_state *state)
{
    return state->steps.count == 0 && state->failure[0];
}

/* Finished runs are kept until the whole set is, so that the same command will not redo them. */
static bool remove_finished_states(const struct disk_set *set, struct error *error)
{
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->state->step != STEP_DONE && !was_dead_from_the_start(disk->state))
            return true;
    FOR_EACH (const struct entry, entry, set->store.entries)
        if (is_elsewhere_in_set(set, entry) && entry->saved.state.step != STEP_DONE)
            return true;
    FOR_EACH (const struct entry, entry, set->store.entries)
        if (is_elsewhere_in_set(set, entry) && !store_remove(entry->path, error))
            return false;
    FOR_EACH (const struct disk_run, disk, set->disks)
        if (disk->state_path[0] && !store_remove(disk->state_path, error))
            return false;
    return true;
}

static bool conclude(struct disk_set *set, struct error *error)
{
    struct document *document = set->document;
    struct error trouble = {0};
    document->complete = true;
    FOR_EACH (struct disk_run, disk, set->disks)
        report_disk(set, disk, document);
    note_windows(set);
    speeds_flag_outliers(document);
    for (size_t i = 0; i < set->disks.count; i++)
        fail_on_apply(set->disks.items[i].state->fail_on, &acceptances_of(document).items[i]);
    struct acceptance *first = &acceptances_of(document).items[0];
    /* The state stays if the list is lost, so that --status still shows the faults. */
    if ((accept_options_of(set->request)->bad_blocks && first->finished &&
         !bad_blocks_save(first, set->request, &trouble) && bad_blocks_are_known(first)) ||
        !remove_finished_states(set, &trouble) || trouble.class != ERROR_NONE)
        document_fail(document, &trouble);
    *error = (struct error){.class = document->complete ? ERROR_NONE : ERROR_FAILED};
    FOR_EACH (const struct acceptance, disk, acceptances_of(document)) {
        document->complete &= disk->finished;
        if (disk->verdict == VERDICT_FAIL)
            error->class = ERROR_VERDICT;
        else if (disk->verdict == VERDICT_INCOMPLETE && error->class == ERROR_NONE)
            error->class = ERROR_FAILED;
    }
    return error->class == ERROR_NONE;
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
    return passed_the_guard(set, error) && conclude(set, error);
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

bool accept_status(const struct request *request, struct document *document, struct error *error)
{
    struct store store;
    document->complete = store_load(&store, request, error);
    FOR_EACH (const struct entry, entry, store.entries) {
        const struct accept_state *state = &entry->saved.state;
        if (entry->damage[0]) {
            error_set(error, ERROR_FAILED, 0, "a run may be missing from the list: %s",
                      entry->damage);
            document_fail(document, error);
            continue;
        }
        struct acceptance *acceptance = document_add(document, &acceptance_section);
        verdict_judge(state, (struct ending){0}, acceptance);
        fail_on_apply(state->fail_on, acceptance);
        target_default_id(state->target.path, acceptance->id);
        acceptance->pid = acceptance->finished ? 0 : (uint32_t)entry->pid;
        acceptance->seconds_left = acceptance->pid ? state->seconds_left : 0;
        if (acceptance->finished)
            TEXT_COPY(acceptance->earlier_result, state->updated);
        else if (!acceptance->pid)
            set_resume_command(state, request, acceptance);
    }
    if (document->complete && store.entries.count == 0)
        message_add(&document->notes, "There is no unfinished run in %s.", store.directory);
    store_free(&store);
    return document->complete;
}
