/* `rawio verify` has no state: the disk itself says what was written on it. */
#include "cmd/accept/match/match_state.h"

#include "cmd/accept/disk/incidents.h"
#include "cmd/accept/options.h"
#include "process/interrupt.h"

/* A run writes the start of its range first, so that shows the latest, however soon it stopped. */
static const struct seen_stamp *latest_run(const struct survey *survey)
{
    const struct seen_stamp *best = NULL;
    for (const struct seen_stamp *seen = survey->stamps;
         seen < survey->stamps + survey->stamp_count; seen++)
        if (!best || seen->at_start > best->at_start ||
            (seen->at_start == best->at_start && seen->samples > best->samples))
            best = seen;
    return best;
}

static const struct seen_stamp *latest_pass(const struct survey *survey)
{
    const struct seen_stamp *best = latest_run(survey);
    for (size_t i = 0; i < survey->stamp_count; i++)
        if (survey->stamps[i].stamp.run == best->stamp.run &&
            stamp_pass(&survey->stamps[i].stamp) > stamp_pass(&best->stamp))
            best = &survey->stamps[i];
    return best;
}

/* The end of the range still holds what the probe, or the pass before, put there. */
static bool stopped_in_pass(const struct survey *survey, const struct seen_stamp *found)
{
    for (const struct seen_stamp *seen = survey->stamps;
         seen < survey->stamps + survey->stamp_count; seen++)
        if (seen != found && seen->stamp.run == found->stamp.run && seen->at_end > 0)
            return true;
    return false;
}

/* A power cut can leave holes and no other sign, but this machine may still have the state. */
static bool is_saved_as_writing(const struct disk_run *disk)
{
    struct store store;
    struct error error = {0};
    bool writing = false;
    store_load(&store, disk->request, &error);
    FOR_EACH (const struct entry, entry, store.entries)
        writing |= entry->run == disk->found.run && entry->saved.state.step != STEP_VERIFY &&
                   entry->saved.state.step != STEP_DONE;
    store_free(&store);
    return writing;
}

/* A disk that is dead or hung gets its verdict, and the others go on without it. */
static bool leave_out_if_broken(struct disk_run *disk, struct error *error)
{
    if (interrupt_pending() || !(disk->shared->counts.dead || disk->target.hung))
        return false;
    disk->shared->error = *error;
    *error = (struct error){0};
    disk_record_stop(disk);
    target_close(&disk->target);
    disk->open = false;
    return true;
}

bool match_data(struct disk_run *disk, const struct observer *observer, struct error *error)
{
    const struct request *request = disk->request;
    struct target_access access = disk_access(disk, observer, false);
    struct survey survey;
    if (!disk_open(disk, &access, accept_options_of(request)->max_latency_ns, error))
        return false;
    struct accept_state state = disk_new_state(disk, ACCEPT_VERIFY);
    state.max_latency_ns = accept_options_of(request)->max_latency_ns;
    state_bind(&disk->shared->bound, &state);
    if (!disk_survey(disk, survey_take, &state, &survey, error))
        return leave_out_if_broken(disk, error);
    const struct seen_stamp *found = latest_pass(&survey);
    if (!found || stamp_pass(&found->stamp) == 0)
        return FAIL(error, ERROR_REFUSED,
                    "cannot verify %s: %s; run a full rawio accept on it first", disk->path,
                    found ? "it holds only the samples of a quick or unfinished run"
                          : "none of what rawio accept writes was found on it");
    bool range_given =
        disk->target.offset > 0 || request->spec.size.bytes || request->spec.size.percent > 0;
    if (!range_given && !stamp_fits_range(&found->stamp, state.range))
        return FAIL(error, ERROR_REFUSED,
                    "cannot verify all of %s: the run that wrote it covered another range, or the "
                    "disk's size has changed; give that run's --offset and -s",
                    disk->path);
    if (state_end_size(&state) > 0 && !survey.data_at_ends && survey.unreadable_count == 0)
        return FAIL(error, ERROR_REFUSED,
                    "cannot verify %s: both its ends are blank, as --finish leaves a disk that "
                    "ignores trims; run a full rawio accept on it first",
                    disk->path);
    disk_record_unreadable(disk, &survey);
    disk->found = found->stamp;
    disk->state->half_written = stopped_in_pass(&survey, found) || is_saved_as_writing(disk);
    return true;
}
