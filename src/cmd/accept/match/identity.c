/* Which saved run a disk belongs to. Its contents decide: docks give every disk one serial. */
#include <stdlib.h>
#include <string.h>

#include "cmd/accept/match/match_context.h"
#include "cmd/accept/options.h"

static bool is_named(const struct accept_state *state, const char *path)
{
    FOR_EACH (const struct known_name, name, state->names)
        if (text_equal(name->path, path))
            return true;
    return false;
}

bool match_knows_path(const struct match *match, const struct entry *entry)
{
    return !entry->damage[0] && (is_named(&entry->saved.state, match->name) ||
                                 is_named(&entry->saved.state, match->resolved));
}

static void add_name(struct accept_state *state, const char *path)
{
    if (!path[0] || is_named(state, path))
        return;
    state->names.count += state->names.count < MOST_NAMES;
    TEXT_COPY(state->names.items[state->names.count - 1].path, path);
}

void match_add_names(const struct match *match, struct accept_state *state)
{
    add_name(state, match->name);
    add_name(state, match->resolved);
    add_name(state, state->target.stable_path);
}

/* A file's serial is that of the disk that it lies on. */
bool facts_have_serial(const struct target_facts *facts)
{
    return facts->kind != TARGET_FILE && (facts->serial[0] || facts->wwid[0]);
}

bool facts_could_be_same(const struct target_facts *a, const struct target_facts *b)
{
    return a->size_bytes == b->size_bytes && a->logical_block == b->logical_block &&
           (!facts_have_serial(a) || !facts_have_serial(b) ||
            (text_equal(a->serial, b->serial) && text_equal(a->wwid, b->wwid)));
}

bool match_names_serial(const struct match *match)
{
    const struct target_facts *facts = &match->disk->target.facts;
    FOR_EACH (const char *const, serial, match->disk->request->overwrite_serials)
        if (facts_have_serial(facts) && text_equal(*serial, facts->serial))
            return true;
    return false;
}

static bool is_candidate(const struct match *match, const struct entry *entry)
{
    const struct accept_state *state = &entry->saved.state;
    return !entry->damage[0] && !entry->claimed &&
           state_writes(state) == (match->mode != ACCEPT_READ_ONLY) &&
           facts_could_be_same(&match->disk->target.facts, &state->target);
}

static bool is_at_same_path(const struct match *match, const struct entry *entry)
{
    return match_knows_path(match, entry) ||
           is_named(&entry->saved.state, match->disk->target.facts.stable_path);
}

/* A scan leaves no mark, so the contents must tell: one blank disk is like any other. */
static bool has_same_contents(const struct survey *survey, const struct accept_state *state)
{
    return survey->fingerprint == state->fingerprint &&
           (state->sample_fingerprint ? survey->sample_fingerprint == state->sample_fingerprint
                                      : state->fingerprint != 0);
}

static bool both_are_blank(const struct survey *survey, const struct accept_state *state)
{
    return !survey->fingerprint && !survey->sample_fingerprint && !state->fingerprint &&
           !state->sample_fingerprint;
}

static bool try_entry(struct match *match, struct entry *entry)
{
    const struct accept_state *state = &entry->saved.state;
    if (!disk_survey(match->disk, survey_take, state, &match->survey, &match->error))
        return false;
    bool known =
        state_writes(state) ? match->survey.marked : has_same_contents(&match->survey, state);
    /* Two blank disks are not unreadable at the same sector. */
    if (!state_writes(state) && state->faults.count > 0 && both_are_blank(&match->survey, state)) {
        struct survey faults;
        if (!disk_survey(match->disk, survey_faults, state, &faults, &match->error))
            return false;
        known = faults.unreadable_count > 0;
    }
    if (known) {
        match->own = entry;
        entry->claimed = true;
    }
    return true;
}

struct range_survey {
    struct span range;
    struct survey survey;
};

/* One survey of a range shows every run that has written there, however many are saved. */
static bool find_under_other_name(struct match *match)
{
    LIST(struct range_survey) seen = {0};
    bool ok = true;
    FOR_EACH (struct entry, entry, match->store->entries) {
        const struct accept_state *state = &entry->saved.state;
        if (!ok || match->own || !is_candidate(match, entry) || is_at_same_path(match, entry))
            continue;
        size_t i = 0;
        while (i < seen.count &&
               memcmp(&seen.items[i].range, &state->range, sizeof state->range) != 0)
            i++;
        if (i == seen.count) {
            LIST_ADD(seen)->range = state->range;
            ok = disk_survey(match->disk, survey_take, state, &seen.items[i].survey, &match->error);
        }
        if (ok && survey_saw_run(&seen.items[i].survey, state->run))
            ok = try_entry(match, entry);
    }
    free(seen.items);
    return ok;
}

bool match_identify(struct match *match)
{
    struct disk_run *disk = match->disk;
    struct target_access access = disk_access(disk, match->observer, false);
    if (!disk_open(disk, &access, 0, &match->error))
        return false;
    FOR_EACH (struct entry, entry, match->store->entries)
        if (!match->own && is_candidate(match, entry) && is_at_same_path(match, entry) &&
            !try_entry(match, entry))
            return false;
    return match->mode == ACCEPT_READ_ONLY || find_under_other_name(match);
}

/* The latest run at this path that no other target has shown to be its own. */
void match_by_path(struct match *match)
{
    const struct target_facts *facts = &match->disk->target.facts;
    if (match->own)
        return;
    FOR_EACH (struct entry, entry, match->store->entries) {
        const struct accept_state *state = &entry->saved.state;
        if (!entry->claimed && match_knows_path(match, entry) &&
            (state->mode == match->mode || accept_options_of(match->disk->request)->keep_data) &&
            (facts->size_bytes == 0 || facts_could_be_same(facts, &state->target)) &&
            (!match->own || strcmp(state->updated, match->own->saved.state.updated) > 0))
            match->own = entry;
    }
    if (match->own)
        match->own->claimed = true;
}
