/* Whether the saved runs that are not a disk's own let it begin a new one. */
#include "base/units.h"
#include "cmd/accept/match/match_context.h"
#include "cmd/accept/options.h"

static bool refuse_other_disk(struct match *match, const struct entry *entry)
{
    const struct target_facts *now = &match->disk->target.facts;
    const struct target_facts *then = &entry->saved.state.target;
    bool serial = facts_have_serial(then) && then->serial[0];
    error_set(&match->error, ERROR_REFUSED, 0,
              "refusing to write to %s: an unfinished run knew that path as another disk (%s%s%s), "
              "and this one holds none of that run's data; device names may have moved. Resume "
              "the run under its disk's present name, or add --restart to drop it",
              now->path, size_label(then->size_bytes).text, serial ? ", serial " : "",
              serial ? then->serial : "");
    if (facts_have_serial(now) && now->serial[0])
        error_append(&match->error, ", or name this disk with --overwrite=%s", now->serial);
    return false;
}

/* It was saved only for the sake of its set. */
static bool never_got_going(const struct accept_state *state)
{
    return state->steps.count == 0 && (state->failure[0] || state->incidents.count > 0);
}

static bool may_have_left_no_mark(const struct accept_state *state)
{
    return (state->step == STEP_PROBE && state->was_blank) || state->step == STEP_FINISH ||
           state->finish_done;
}

static bool check_path(struct match *match, struct entry *entry)
{
    const struct accept_state *state = &entry->saved.state;
    const struct target_facts *facts = &match->disk->target.facts;
    bool alike = facts_could_be_same(&state->target, facts);
    if (entry == match->own || !state_writes(state) || !match_knows_path(match, entry))
        return true;
    if (accept_options_of(match->disk->request)->restart || (alike && never_got_going(state))) {
        entry->obsolete = !entry->claimed;
    } else if (alike && may_have_left_no_mark(state)) {
        /* A disk that is blank will do. */
        match->distrust_overwrite = true;
        entry->obsolete = !entry->claimed;
    } else if (facts_have_serial(facts) && text_equal(facts->serial, state->target.serial)) {
        /* The same disk wiped, or another in the same dock: no serial can give consent. */
        match->distrust_overwrite = true;
    } else if (!match_names_serial(match)) {
        return refuse_other_disk(match, entry);
    }
    return true;
}

/* What paths it knew is lost with it, so plain --overwrite is not enough while it lies there. */
static bool check_damage(struct match *match, struct entry *entry)
{
    struct disk_run *disk = match->disk;
    struct target_access access = disk_access(disk, match->observer, false);
    struct survey survey;
    if (!disk_open(disk, &access, 0, &match->error))
        return false;
    struct accept_state probe = disk_new_state(disk, ACCEPT_FULL);
    probe.run = entry->run;
    if (!disk_survey(disk, survey_take, &probe, &survey, &match->error))
        return false;
    if (accept_options_of(disk->request)->restart) {
        entry->obsolete |= survey.marked;
        return true;
    }
    if (survey.marked)
        return FAIL(&match->error, ERROR_REFUSED,
                    "cannot go on with the run on %s: %s; add --restart to begin again", disk->path,
                    entry->damage);
    return !disk->request->overwrite ||
           FAIL(&match->error, ERROR_REFUSED,
                "refusing to overwrite %s: %s, and its run may have known this path as another "
                "disk; remove that file, or add --restart",
                disk->path, entry->damage);
}

bool match_check_other_runs(struct match *match)
{
    FOR_EACH (struct entry, entry, match->store->entries)
        if (match->mode == ACCEPT_READ_ONLY)
            entry->obsolete |= !entry->claimed && match_knows_path(match, entry) &&
                               !state_writes(&entry->saved.state);
        else if (!(entry->damage[0] ? check_damage(match, entry) : check_path(match, entry)))
            return false;
    return true;
}
