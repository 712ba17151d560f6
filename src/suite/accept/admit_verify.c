/* `rawio verify` has no state: the disk itself says what was written on it. */
#include "suite/accept/admit.h"

static const struct sighting *commonest(const struct survey *survey)
{
    const struct sighting *best = NULL;
    for (size_t i = 0; i < survey->sighting_count; i++)
        if (!best || survey->sightings[i].samples > best->samples)
            best = &survey->sightings[i];
    return best;
}

bool admit_to_verify(struct trial *trial, const struct observer *observer, struct error *error)
{
    const struct request *request = trial->request;
    struct target_access access = trial_access(trial, observer, false);
    struct survey survey;
    if (!trial_open(trial, &access, request->max_latency_ns, error))
        return false;
    struct ledger ledger = trial_new_ledger(trial, ACCEPT_VERIFY);
    ledger.max_latency_ns = request->max_latency_ns;
    ledger_bind(&trial->board->bound, &ledger);
    if (!trial_survey(trial, &ledger, &survey, error))
        return false;
    const struct sighting *found = commonest(&survey);
    if (!found || stamp_pass(&found->stamp) == 0)
        return FAIL(error, ERROR_REFUSED,
                    "cannot verify %s: %s; run a full rawio accept on it first", trial->path,
                    found ? "it holds only the samples of a quick or unfinished run"
                          : "none of what rawio accept writes was found on it");
    bool range_given = trial->target.offset > 0 || request->size.bytes || request->size.percent > 0;
    if (!range_given && !stamp_fits_range(&found->stamp, ledger.range))
        return FAIL(error, ERROR_REFUSED,
                    "cannot verify all of %s: the run that wrote it covered another range, or the "
                    "disk's size has changed; give that run's --offset and -s",
                    trial->path);
    trial_heed(trial, &survey);
    trial->found = found->stamp;
    return true;
}
