/* The verdicts of a set of disks: as each ends, when all have, and for --status. */
#include "base/units.h"
#include "cmd/accept/accept.h"
#include "cmd/accept/bad_blocks.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/disk_set.h"
#include "cmd/accept/fault_places.h"
#include "cmd/accept/judge/fail_on.h"
#include "cmd/accept/judge/speeds.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/options.h"
#include "cmd/accept/state/resume_command.h"
#include "result/document_part.h"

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

void disk_set_announce_ended(struct disk_set *set)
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

bool disk_set_conclude(struct disk_set *set, struct error *error)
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
