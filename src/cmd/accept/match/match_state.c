#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/accept/disk/incidents.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/match/match_context.h"
#include "cmd/accept/options.h"
#include "cmd/accept/state/resume_command.h"
#include "process/interrupt.h"
#include "target/contents.h"

typedef LIST(struct match) match_list;

static bool asks_the_same(const struct match *match, const struct accept_state *state)
{
    const struct disk_run *disk = match->disk;
    return match->mode == state->mode && disk->target.offset == state->range.offset &&
           disk->target.size == state->range.length &&
           (!disk->request->spec.load.passes || !state_writes(state) ||
            disk->request->spec.load.passes == state->passes);
}

static bool refuse_other_settings(struct match *match)
{
    const struct accept_state *state = &match->own->saved.state;
    struct buffer command = {0};
    resume_options(state, match->disk->request, &command);
    buffer_add(&command, " ");
    buffer_add_shell_word(&command, match->disk->path);
    error_set(&match->error, ERROR_REFUSED, 0,
              "%s has an unfinished run with other settings; add --restart to drop it, or go on "
              "with it: %s",
              match->disk->path, command.data);
    buffer_free(&command);
    match->refused = true;
    return false;
}

static void close_disk(struct disk_run *disk)
{
    if (disk->open)
        target_close(&disk->target);
    disk->open = false;
}

static void bind_state(const struct match *match, const struct accept_state *from)
{
    struct disk_run *disk = match->disk;
    state_bind(&disk->shared->bound, from);
    if (from->mode == ACCEPT_FULL || from->mode == ACCEPT_READ_ONLY)
        store_path(match->store, from->run, disk->state_path);
}

static void take_over_run(struct match *match)
{
    struct saved_run *saved = &match->own->saved;
    bind_state(match, &saved->state);
    verdict_keep_failure(&saved->state, match->disk->state);
    match->disk->results = saved->results;
    saved->results = (result_list){0};
}

static void apply_limits(struct disk_run *disk)
{
    struct accept_state *state = disk->state;
    if (disk->request->spec.min_rate)
        state->min_rate = disk->request->spec.min_rate;
    if (accept_options_of(disk->request)->max_latency_ns)
        state->max_latency_ns = accept_options_of(disk->request)->max_latency_ns;
    if (accept_options_of(disk->request)->max_faults)
        state->max_faults = accept_options_of(disk->request)->max_faults;
    if (accept_options_of(disk->request)->max_hours)
        state->max_hours = accept_options_of(disk->request)->max_hours;
    if (accept_options_of(disk->request)->note)
        TEXT_COPY(state->note, accept_options_of(disk->request)->note);
    if (accept_options_of(disk->request)->fail_on)
        TEXT_COPY(state->fail_on, accept_options_of(disk->request)->fail_on);
}

/* Fits the state to this command, and to the disk as it is now known. */
static void apply_request(const struct match *match)
{
    struct disk_run *disk = match->disk;
    struct accept_state *state = disk->state;
    apply_limits(disk);
    if (accept_options_of(disk->request)->finish && state->step != STEP_FINISH &&
        state_writes(state))
        state->finish =
            (enum finish)text_index(finish_names, accept_options_of(disk->request)->finish);
    if (match->unreadable[0] && !state->failure[0])
        TEXT_COPY(state->failure, match->unreadable);
    state->target = disk->target.facts;
    TEXT_COPY(state->target.path, match->name);
    match_add_names(match, state);
    disk->job.record_max = (uint32_t)max_u64(disk->record, state->slot);
}

static void bind_new_state(const struct match *match)
{
    struct accept_state state = disk_new_state(match->disk, match->mode);
    bind_state(match, &state);
    apply_request(match);
}

static void note_data(const struct match *match)
{
    const struct target_facts *facts = &match->disk->target.facts;
    match->disk->has_data = match->mode != ACCEPT_READ_ONLY &&
                            match->error.class == ERROR_REFUSED &&
                            (facts->contents[0] || facts->in_use[0]);
}

static bool resume(struct match *match)
{
    if (!resume_open(match)) {
        note_data(match);
        return false;
    }
    take_over_run(match);
    apply_request(match);
    disk_record_unreadable(match->disk, &match->survey);
    match->disk->resumed = true;
    return true;
}

/* Of a disk that the guard has refused: is it dead, or unreadable in part? */
static void check_readable(struct match *match)
{
    struct disk_run *disk = match->disk;
    struct target_access access = disk_access(disk, match->observer, false);
    struct error error = {0};
    struct survey survey;
    if (!disk_open(disk, &access, 0, &error))
        return;
    struct accept_state state = disk_new_state(disk, match->mode);
    if (!disk_survey(disk, survey_take, &state, &survey, &error) && survey.counts.dead)
        match->error = error;
    struct contents found;
    if (error.class != ERROR_NONE || !contents_survey(&disk->target, &access, &found, &error))
        return;
    if (found.unreadable && !found.foreign && result_blames_medium(-found.code))
        TEXT_FORMAT(match->unreadable,
                    "it could not be read near offset %" PRIu64 ", so it was not written",
                    found.unreadable_at);
}

/* Its failure is not inherited, since this may be the next disk in the dock, or another range. */
static void mention_failed_scan(const struct match *match)
{
    struct accept_state *state = match->disk->state;
    FOR_EACH (const struct entry, entry, match->store->entries) {
        const struct accept_state *scan = &entry->saved.state;
        char why[sizeof state->failed_before];
        if (!entry->obsolete || state_writes(scan) || scan->step == STEP_DONE ||
            !(entry == match->own || match_knows_path(match, entry)) ||
            !facts_could_be_same(&scan->target, &state->target))
            continue;
        if (verdict_why_failed(scan, why, sizeof why))
            TEXT_FORMAT(state->dropped,
                        "the unfinished scan of %s, of this disk or one like it, could not go on, "
                        "and had failed: %s",
                        scan->updated, why);
        else if (scan->dropped[0])
            TEXT_COPY(state->dropped, scan->dropped);
    }
}

static bool start_afresh(struct match *match)
{
    struct disk_run *disk = match->disk;
    const struct request *request = disk->request;
    match->refused = true;
    if (!match_check_other_runs(match))
        return false;
    struct target_access access =
        disk_access(disk, match->observer, match->mode != ACCEPT_READ_ONLY);
    access.overwrite &= !match->distrust_overwrite;
    access.overwrite_serials = match->distrust_overwrite ? NULL : access.overwrite_serials;
    if (disk_open(disk, &access, accept_options_of(request)->max_latency_ns, &match->error)) {
        if (match->own)
            match->own->obsolete = true;
        bind_new_state(match);
        if (!accept_options_of(request)->restart)
            mention_failed_scan(match);
        return true;
    }
    note_data(match);
    if (match->error.class != ERROR_REFUSED || !disk->target.facts.contents[0])
        return false;
    if (match->distrust_overwrite && (request->overwrite || request->overwrite_serials.count > 0))
        error_append(&match->error, " and --restart, since an unfinished run knew that path, and "
                                    "this disk holds none of its data");
    if (request->targets.count > 1 || accept_options_of(request)->keep_data)
        check_readable(match);
    return false;
}

/* What the dropped run had found still counts. */
static bool start_again(struct match *match)
{
    const char *why = match->change;
    const struct accept_state *dropped = &match->own->saved.state;
    struct accept_state *state = match->disk->state;
    observer_note(match->observer, "%s cannot go on with its unfinished run: %s", match->disk->path,
                  why);
    if (!start_afresh(match))
        return false;
    verdict_keep_failure(dropped, state);
    FOR_EACH (const struct remark, incident, dropped->incidents)
        state->incidents.items[state->incidents.count++] = *incident;
    if (dropped->step != STEP_PROBE)
        TEXT_FORMAT(state->dropped, "the unfinished run of %s was dropped: %s", dropped->updated,
                    why);
    return true;
}

static bool is_beside_unfinished(const struct match *match, const match_list *all)
{
    FOR_EACH (const struct match, other, *all) {
        const struct entry *run = other->own ? other->own : other->scan;
        const struct accept_state *state = run ? &run->saved.state : NULL;
        if (state && state->step != STEP_DONE && state->set == match->own->saved.state.set)
            return true;
    }
    /* A disk that is not to be known by its data may still be the one that never got going. */
    FOR_EACH (const struct entry, entry, match->store->entries)
        FOR_EACH (const struct match, other, *all)
            if (!other->own && entry->saved.state.set == match->own->saved.state.set &&
                entry->saved.state.step == STEP_PROBE && match_knows_path(other, entry))
                return true;
    return false;
}

static bool report_again(struct match *match)
{
    take_over_run(match);
    apply_limits(match->disk);
    match->disk->earlier = true;
    return true;
}

/* A disk that cannot be read may not be the run's. It fails all the same, and the error says so. */
static void record_stop(const struct match *match, bool by_name)
{
    struct disk_run *disk = match->disk;
    bool in_doubt = by_name && (!verdict_is_settled(disk->state) || disk->state->failure_in_doubt);
    if (in_doubt)
        error_append(&disk->shared->error,
                     "; it was known only by the run's name and size, so if that was another disk, "
                     "test the run's own with --restart");
    disk_record_stop(disk);
    disk->state->failure_in_doubt |= in_doubt && disk->shared->failure;
}

/* The other disks of a set go on without this one. */
static bool leave_out(struct match *match)
{
    struct disk_run *disk = match->disk;
    bool broken = disk->shared->counts.dead || disk->target.hung;
    bool unfinished = match->own && match->own->saved.state.step != STEP_DONE;
    bool goes_on = unfinished && !accept_options_of(disk->request)->restart;
    bool kept = goes_on && disk->has_data && accept_options_of(disk->request)->keep_data;
    if (interrupt_pending() || (match->refused && !broken && !kept))
        return false;
    if (goes_on) {
        take_over_run(match);
    } else if (disk->shared->counts.dead || (broken && disk->request->targets.count > 1)) {
        if (match->own)
            match->own->obsolete = true;
        bind_new_state(match);
        unfinished = disk->request->targets.count > 1;
    } else {
        return false;
    }
    if (kept && !broken)
        error_append(&match->error,
                     ", or add --restart to drop its unfinished run and only read it");
    disk->shared->error = match->error;
    if (broken)
        record_stop(match, goes_on && match->unreachable);
    disk->elsewhere = match->own && match->own->pid != 0;
    disk->unsaved = broken && unfinished && !disk->elsewhere;
    close_disk(disk);
    return true;
}

static bool refuse_live_run(struct match *match)
{
    return FAIL(&match->error, ERROR_REFUSED, "%s is in use: process %ld is testing it",
                match->disk->path, (long)match->own->pid);
}

/* What is known of a disk, and of the saved run that it was in. */
enum match_fact {
    UNREACHABLE = 1 << 0,
    BROKEN = 1 << 1, /* dead or hung */
    NO_RUN = 1 << 2, /* there is none, or --restart drops it */
    LIVE = 1 << 3,   /* another process has the run */
    FINISHED = 1 << 4,
    SET_GOES_ON = 1 << 5, /* the command is repeated for the sake of another disk */
    SCAN = 1 << 6,
    SAME_ASKED = 1 << 7,
    CHANGED = 1 << 8 /* something else has written where the run had */
};

/* The first that fits is taken. With no action, the error of reaching the disk stands. */
static const struct match_case {
    unsigned with, without;
    bool (*action)(struct match *match);
} cases[] = {
    {LIVE, 0, refuse_live_run},
    {UNREACHABLE | FINISHED | SET_GOES_ON, BROKEN | NO_RUN, report_again},
    {UNREACHABLE, 0, NULL},
    {NO_RUN, 0, start_afresh},
    {FINISHED | SET_GOES_ON | SAME_ASKED, 0, report_again},
    {FINISHED, 0, start_afresh},
    {CHANGED, 0, start_again},
    {SAME_ASKED, 0, resume},
    {SCAN, 0, start_afresh},
    {0, 0, refuse_other_settings},
};

static unsigned facts_of(const struct match *match, const match_list *all)
{
    const struct disk_run *disk = match->disk;
    unsigned facts = (match->unreachable ? UNREACHABLE : 0) |
                     (disk->shared->counts.dead || disk->target.hung ? BROKEN : 0) |
                     (!match->own || accept_options_of(disk->request)->restart ? NO_RUN : 0);
    if (!match->own)
        return facts;
    const struct accept_state *state = &match->own->saved.state;
    return facts | (match->own->pid != 0 ? LIVE : 0) | (state->step == STEP_DONE ? FINISHED : 0) |
           (is_beside_unfinished(match, all) ? SET_GOES_ON : 0) | (state_writes(state) ? 0 : SCAN) |
           (asks_the_same(match, state) ? SAME_ASKED : 0);
}

static bool decide(struct match *match, const match_list *all)
{
    unsigned facts = facts_of(match, all);
    /* This one takes reading, so it is sought only of a run that could go on writing. */
    if (!(facts & (UNREACHABLE | NO_RUN | LIVE | FINISHED | SCAN)) &&
        !resume_find_changes(match, match->change, sizeof match->change)) {
        match->disk->has_data = match->refused;
        return false;
    }
    facts |= match->change[0] ? CHANGED : 0;
    const struct match_case *fits = cases;
    while ((facts & (fits->with | fits->without)) != fits->with)
        fits++;
    return fits->action && fits->action(match);
}

/* An unfinished run that writes is never traded for a scan, which could hide what it would find. */
static bool is_read_instead(const struct match *match)
{
    const struct disk_run *disk = match->disk;
    const struct accept_options *options = accept_options_of(disk->request);
    bool unfinished = match->own && match->own->saved.state.step != STEP_DONE && !options->restart;
    return disk->has_data && (options->keep_data || match->unreadable[0]) && !unfinished &&
           !disk->shared->counts.dead && !disk->target.hung && !interrupt_pending();
}

static bool read_instead(struct match *match, const match_list *all)
{
    struct entry *ended = match->own;
    match->mode = ACCEPT_READ_ONLY;
    match->own = match->scan;
    match->refused = false;
    match->error = (struct error){0};
    if (ended)
        ended->obsolete = true;
    /* The refusal left it with no range to hold against the scan's. */
    struct target_access access = disk_access(match->disk, match->observer, false);
    if (!disk_open(match->disk, &access, 0, &match->error))
        return false;
    bool ok = decide(match, all);
    match->disk->has_data = !match->unreadable[0];
    return ok;
}

static bool match_one(struct match *match, const match_list *all)
{
    if (decide(match, all)) {
        if (match->scan)
            match->scan->obsolete = true;
        return true;
    }
    return (is_read_instead(match) && read_instead(match, all)) || leave_out(match);
}

static void identify_scan(struct match *match)
{
    const struct request *request = match->disk->request;
    enum accept_mode mode = match->mode;
    if (match->own || mode == ACCEPT_READ_ONLY || match->store->entries.count == 0 ||
        (request->targets.count == 1 && !accept_options_of(request)->keep_data))
        return;
    match->mode = ACCEPT_READ_ONLY;
    match->unreachable = !match_identify(match);
    match->mode = mode;
    match->scan = match->own;
    match->own = NULL;
}

static void identify(struct match *match)
{
    struct disk_run *disk = match->disk;
    char *resolved = realpath(disk->path, NULL);
    absolute_path(disk->path, match->name);
    TEXT_COPY(match->resolved, resolved ? resolved : match->name);
    free(resolved);
    match->unreachable = match->store->entries.count > 0 && !match_identify(match);
    if (!match->unreachable)
        identify_scan(match);
    if (!match->unreachable)
        close_disk(disk);
}

bool match_states(const disk_list *disks, enum accept_mode mode, struct store *store,
                  const struct observer *observer, struct error *error)
{
    match_list all = {memory_zeroed(disks->count, sizeof *all.items), 0};
    bool ok = true;
    struct observer asking = *observer;
    FOR_EACH (struct disk_run, disk, *disks) {
        if (accept_options_of(disk->request)->keep_data)
            asking.ask = NULL;
        struct match *match = &all.items[all.count++];
        *match = (struct match){.disk = disk, .store = store, .observer = &asking, .mode = mode};
        identify(match);
    }
    FOR_EACH (struct match, match, all)
        if (match->unreachable)
            match_by_path(match);
    FOR_EACH (struct match, match, all) {
        if (ok && !match_one(match, &all)) {
            match->disk->refused = true;
            match->disk->shared->error = match->error;
            asking.ask = NULL; /* nothing will be tested */
            ok = match->error.class == ERROR_REFUSED && !interrupt_pending();
            if (!ok)
                *error = match->error;
        }
        if (match->disk->earlier)
            close_disk(match->disk);
    }
    free(all.items);
    return ok;
}
