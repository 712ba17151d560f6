/*
 * Without consent, a run overwrites only what this very command has read and found blank or rawio's
 * own. Each sector is read by the address that will be written, so on a counterfeit that wraps, the
 * read shows whatever the write would destroy.
 */
#include "cmd/accept/disk/read_ahead.h"

#include <stdlib.h>

#include "target/guard.h"

bool read_ahead_is_needed(const struct disk_run *disk)
{
    return state_writes(disk->state) && !disk->target.given_up && !disk->target.all_read &&
           guard_reads_first(disk->request->guard, true);
}

void read_ahead_add_gaps(const struct disk_run *disk, struct span span, span_list *gaps)
{
    uint64_t from = span.offset, end = span_end(span);
    FOR_EACH (const struct span, part, disk->read_ahead.spans) {
        if (from < min_u64(part->offset, end))
            *LIST_ADD(*gaps) = (struct span){from, min_u64(part->offset, end) - from};
        from = max_u64(from, span_end(*part));
    }
    if (from < end)
        *LIST_ADD(*gaps) = (struct span){from, end - from};
}

bool read_ahead_covers(const struct disk_run *disk, struct span span)
{
    FOR_EACH (const struct span, part, disk->read_ahead.spans)
        if (part->offset <= span.offset && span_end(span) <= span_end(*part))
            return true;
    return !read_ahead_is_needed(disk);
}

void read_ahead_note(struct disk_run *disk, struct span span)
{
    span_list *known = &disk->read_ahead.spans, joined = {0};
    FOR_EACH (const struct span, part, *known)
        if (span_end(*part) < span.offset) {
            *LIST_ADD(joined) = *part;
        } else if (part->offset <= span_end(span)) {
            uint64_t from = min_u64(part->offset, span.offset);
            span = (struct span){from, max_u64(span_end(*part), span_end(span)) - from};
        }
    *LIST_ADD(joined) = span;
    FOR_EACH (const struct span, part, *known)
        if (part->offset > span_end(span))
            *LIST_ADD(joined) = *part;
    free(known->items);
    *known = joined;
}

static bool is_blank_or_own(const unsigned char *data, struct span span)
{
    struct contents contents = {0};
    contents_add(&contents, data, span);
    contents_conclude(&contents);
    return !contents.foreign;
}

/* Runs in the pass's worker. */
static bool finds_foreign(void *context, const unsigned char *data, struct span span)
{
    const struct disk_run *disk = context;
    if (is_blank_or_own(data, span))
        return false;
    for (struct span sector = {span.offset, DATA_SECTOR}; sector.offset < span_end(span);
         sector.offset += DATA_SECTOR, data += DATA_SECTOR)
        if (!is_blank_or_own(data, sector) && !read_ahead_covers(disk, sector) &&
            !sector_is_damaged_own(disk->state, data, sector.offset)) {
            disk->shared->foreign_at = sector.offset;
            return true;
        }
    return false;
}

void read_ahead_watch(struct disk_run *disk, struct pass *pass)
{
    bool slots_are_read = pass->layout.shuffled && pass->end <= disk->read_ahead.slots;
    if (!slots_are_read && !read_ahead_covers(disk, disk->state->range)) {
        pass->finds_foreign = finds_foreign;
        pass->foreign_context = disk;
    }
}

bool read_ahead_refuse(struct disk_run *disk, struct contents found, struct error *error)
{
    struct target_access access = disk_access(disk, NULL, true);
    access.overwrite_serials = NULL;
    guard_judge(&disk->target, &access, &found, error);
    disk->shared->refused = disk->state->needs_consent = true;
    if (found.foreign && state_has_written(disk->state, found.foreign_at))
        error_append(error, "; the run had written there, so add --restart too if that data is "
                            "yours, or it may count against the disk");
    return false;
}

uint64_t read_ahead_bytes_due(const struct disk_run *disk)
{
    const struct accept_state *state = disk->state;
    bool writes_all_again = state->pass < state->passes || state->finish > FINISH_KEEP;
    struct span due = state->range;
    span_list gaps = {0};
    uint64_t bytes = 0;
    if (state->mode != ACCEPT_FULL || read_ahead_covers(disk, due))
        return 0;
    /* The verify step reads what lies ahead of it anyway. */
    if (state->step <= STEP_WRITE || (state->step == STEP_FINISH && state->part == 0))
        due = (struct span){due.offset + state->position, due.length - state->position};
    else if (!writes_all_again || state->step == STEP_FINISH)
        due.length = 0;
    else if (state->step == STEP_VERIFY)
        due.length = state->position;
    read_ahead_add_gaps(disk, due, &gaps);
    FOR_EACH (const struct span, gap, gaps)
        bytes += gap->length;
    free(gaps.items);
    return bytes;
}
