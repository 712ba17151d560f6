/* Whether a disk is as its run left it, and its way through the guard. No consent is inherited. */
#include <inttypes.h>

#include "cmd/accept/match/match_context.h"
#include "cmd/accept/options.h"
#include "target/contents.h"

/* Only where the run has written can other data be a change. */
static bool is_no_change(const void *context, uint64_t offset, const unsigned char *sector)
{
    const struct accept_state *state = context;
    return !sector || offset - state->range.offset >= state->range.length ||
           survey_explains(state, sector, offset) ||
           (state->step != STEP_PROBE && !state_has_written(state, offset));
}

static bool is_left_by_run(const void *context, uint64_t offset, const unsigned char *sector)
{
    const struct accept_state *state = context;
    return sector && offset - state->range.offset < state->range.length &&
           sector_is_damaged_own(state, sector, offset);
}

/* A run that reads ahead will not overwrite an unreadable sector, and will judge it. */
static bool is_left_by_run_or_unreadable(const void *context, uint64_t offset,
                                         const unsigned char *sector)
{
    return !sector || is_left_by_run(context, offset, sector);
}

static bool has_consent(const struct match *match)
{
    return match->disk->request->overwrite || match_names_serial(match);
}

/* The guard's next samples might miss what has just been seen, so this refusal cannot wait. */
static bool need_consent(struct match *match, uint64_t offset)
{
    const struct target_facts *facts = &match->disk->target.facts;
    bool serial = facts_have_serial(facts) && facts->serial[0];
    match->refused = !has_consent(match);
    return !match->refused ||
           FAIL(&match->error, ERROR_REFUSED,
                "refusing to write to %s: it holds data near offset %" PRIu64 " that its "
                "unfinished run does not account for; to destroy what is on it, add "
                "--overwrite%s%s",
                facts->path, offset, serial ? "=" : "", serial ? facts->serial : "");
}

/* Until the first pass is checked, a write that the disk dropped may show what was there before. */
static bool may_show_old_data(const struct accept_state *state)
{
    return !state->was_blank && state->pass <= 1 && state->step <= STEP_RETEST;
}

static bool ends_have_changed(const struct survey *survey, const struct accept_state *state)
{
    return survey->foreign_at_ends || survey->fingerprint != state->fingerprint;
}

bool resume_find_changes(struct match *match, char *why, size_t size)
{
    const struct accept_state *state = &match->own->saved.state;
    struct target_access access = disk_access(match->disk, match->observer, false);
    struct contents contents = {0};
    access.excuses = is_no_change;
    access.excuses_context = state;
    if (state->step == STEP_PROBE && !state->was_blank)
        return text_copy(why, size, "it had hardly begun");
    if (ends_have_changed(&match->survey, state))
        return text_copy(why, size, "the disk has been formatted or written to since");
    if (may_show_old_data(state))
        return true;
    if (!disk_open(match->disk, &access, 0, &match->error) ||
        !contents_survey(&match->disk->target, &access, &contents, &match->error))
        return false;
    if (contents.foreign)
        text_format(why, size, "other data has replaced its own at offset %" PRIu64,
                    contents.foreign_at);
    return !contents.foreign || need_consent(match, contents.foreign_at);
}

bool resume_open(struct match *match)
{
    struct disk_run *disk = match->disk;
    const struct accept_state *state = &match->own->saved.state;
    struct target_access access = disk_access(disk, match->observer, state_writes(state));
    struct survey survey;
    access.excuses = guard_reads_first(disk->request->guard, true) ? is_left_by_run_or_unreadable
                                                                   : is_left_by_run;
    access.excuses_context = state;
    if (!disk_open(disk, &access,
                   accept_options_of(disk->request)->max_latency_ns | state->max_latency_ns,
                   &match->error)) {
        match->refused = match->error.class == ERROR_REFUSED && disk->target.facts.contents[0];
        return false;
    }
    if (!state_writes(state))
        return true;
    /* The excuses are ours and not the user's, so they must hold for this very descriptor. */
    if (!disk_survey(disk, survey_take, state, &survey, &match->error))
        return false;
    if (!survey.marked || ends_have_changed(&survey, state) ||
        !facts_could_be_same(&disk->target.facts, &state->target))
        return FAIL(&match->error, ERROR_REFUSED,
                    "refusing to write to %s: it changed while it was being checked", disk->path);
    for (size_t i = 0; i < survey.unreadable_count; i++)
        if (match->survey.unreadable_count < SURVEY_MOST_UNREADABLE)
            match->survey.unreadable[match->survey.unreadable_count++] = survey.unreadable[i];
    /* The guard has passed over what it could not read. */
    disk->target.all_read = false;
    return true;
}
