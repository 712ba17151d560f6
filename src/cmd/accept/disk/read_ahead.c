/*
 * Without consent, a run overwrites only what this very command has read and found blank or rawio's
 * own. Each place is read by the address that will be written, so on a counterfeit that wraps, the
 * read shows whatever the write would destroy.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/disk_run.h"
#include "cmd/accept/judge/read_latency.h"
#include "target/guard.h"

/* Few, since a disk may empty its write cache during each; a resume repeats at most one. */
#define STRETCHES 16
#define LEAST_STRETCH (64 * MIB)

bool read_ahead_is_needed(const struct disk_run *disk)
{
    return state_writes(disk->state) && !disk->target.given_up && !disk->target.all_read &&
           guard_reads_first(disk->request->guard, true);
}

static void add_gaps(const span_list *known, struct span span, span_list *gaps)
{
    uint64_t from = span.offset, end = span_end(span);
    FOR_EACH (const struct span, part, *known) {
        if (from < min_u64(part->offset, end))
            *LIST_ADD(*gaps) = (struct span){from, min_u64(part->offset, end) - from};
        from = max_u64(from, span_end(*part));
    }
    if (from < end)
        *LIST_ADD(*gaps) = (struct span){from, end - from};
}

static bool is_read(const struct disk_run *disk, struct span span)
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
        if (!is_blank_or_own(data, sector) && !is_read(disk, sector) &&
            !sector_is_damaged_own(disk->state, data, sector.offset)) {
            disk->shared->foreign_at = sector.offset;
            return true;
        }
    return false;
}

void read_ahead_watch(struct disk_run *disk, struct pass *pass)
{
    bool slots_are_read = pass->layout.shuffled && pass->end <= disk->read_ahead.slots;
    if (!slots_are_read && !is_read(disk, disk->state->range)) {
        pass->finds_foreign = finds_foreign;
        pass->foreign_context = disk;
    }
}

static bool refuse(struct disk_run *disk, struct contents found, struct error *error)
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

bool read_ahead_refuse(struct disk_run *disk, struct error *error)
{
    return refuse(disk, (struct contents){.foreign = true, .foreign_at = disk->shared->foreign_at},
                  error);
}

/* As in a scan, they are faults, unless a break may have torn them. */
static void list_unreadable(struct disk_run *disk, const fault_list *unreadable)
{
    struct accept_state *state = disk->state;
    FOR_EACH (struct fault, fault, *unreadable) {
        fault->after_break = state_has_written(state, fault->offset);
        if (disk->resumed_in != state->step ||
            !disk_may_be_torn(state, (struct span){fault->offset, fault->length}))
            state->unlisted += faults_add(&state->faults, *fault);
    }
}

static struct pass read_pass(struct disk_run *disk, struct layout layout)
{
    struct pass pass = disk_pass(disk, PASS_READ, layout, (struct data_stamp){0});
    pass.faults = &disk->shared->scratch;
    read_ahead_watch(disk, &pass);
    return pass;
}

/*
 * Moves pass->first on: to the end, or as far as it gets by the deadline. A sector that cannot be
 * read may hold anything, so it ends the run as data does.
 */
static bool read_until(struct disk_run *disk, struct pass *pass, uint64_t deadline,
                       struct error *error)
{
    const struct io *failure = &pass->counts->failure;
    for (uint64_t now; pass->first < pass->end && (now = clock_now()) < deadline;) {
        pass->time_ns = min_u64(deadline - now, MOST_INTERVAL_NS);
        pass->faults->count = 0;
        bool ok = disk_run_pass(disk, pass, error);
        list_unreadable(disk, pass->faults);
        if (!ok)
            return false;
        if (pass->faults->count > 0) {
            bool has_errno = failure->result < 0 && failure->result > IO_DEVICE_STATUS;
            struct contents found = {.unreadable = true,
                                     .unreadable_at = pass->faults->items[0].offset,
                                     .code = has_errno ? -failure->result : EIO};
            return refuse(disk, found, error);
        }
        pass->first = pass->counts->reached;
        if (pass->first < pass->end)
            disk_checkpoint(disk);
    }
    return true;
}

/* Takes over the list. With `late`, slow reads are listed there. */
static bool read_spans(struct disk_run *disk, span_list spans, fault_list *late,
                       struct error *error)
{
    struct pass pass = read_pass(disk, layout_listed(&spans, disk->record));
    pass.late = late;
    pass.late_ns = read_latency_limit(&disk->state->read_latency);
    bool ok = read_until(disk, &pass, UINT64_MAX, error);
    for (size_t i = 0; ok && i < spans.count; i++)
        read_ahead_note(disk, spans.items[i]);
    free(spans.items);
    return ok;
}

static bool read_slots(struct disk_run *disk, uint64_t most, uint64_t deadline, struct error *error)
{
    struct pass pass = read_pass(disk, disk_random_slots(disk->state, most));
    pass.first = disk->read_ahead.slots;
    if (!read_until(disk, &pass, deadline, error))
        return false;
    disk->read_ahead.slots = pass.first;
    return true;
}

bool read_ahead(struct disk_run *disk, const struct pass *write, struct error *error)
{
    const span_list *known = &disk->read_ahead.spans;
    span_list gaps = {0};
    struct span run = {0};
    if (is_read(disk, disk->state->range))
        return true;
    if (write->layout.shuffled)
        return read_slots(disk, write->end, UINT64_MAX, error);
    for (uint64_t i = write->first; i < write->end; i++) {
        struct span piece = layout_piece(&write->layout, i);
        if (piece.offset != span_end(run)) {
            add_gaps(known, run, &gaps);
            run = (struct span){piece.offset, 0};
        }
        run.length += piece.length;
    }
    add_gaps(known, run, &gaps);
    return read_spans(disk, gaps, NULL, error);
}

/* Weak sectors are looked for at once, since writing may heal them. */
bool read_ahead_span(struct disk_run *disk, struct span span, struct error *error)
{
    span_list gaps = {0};
    if (is_read(disk, span))
        return true;
    add_gaps(&disk->read_ahead.spans, span, &gaps);
    return read_spans(disk, gaps, &disk->state->late_reads, error) &&
           weak_sectors_find(disk, error);
}

bool read_ahead_stretch(struct disk_run *disk, uint64_t *end, struct error *error)
{
    const struct accept_state *state = disk->state;
    struct span rest = {state->range.offset + state->position, *end - state->position};
    uint64_t stretch = max_u64(state->range.length / STRETCHES, LEAST_STRETCH);
    if (!is_read(disk, rest))
        rest.length = min_u64(rest.length, round_up(stretch, disk->record));
    *end = state->position + rest.length;
    return read_ahead_span(disk, rest, error);
}

bool read_ahead_slots(struct disk_run *disk, uint64_t time_ns, uint64_t *count, struct error *error)
{
    if (is_read(disk, disk->state->range))
        return true;
    if (!read_slots(disk, disk->state->slots_dirty, UINT64_MAX, error) ||
        !read_slots(disk, disk->read_ahead.slots + 1, UINT64_MAX, error) ||
        !read_slots(disk, *count, clock_now() + time_ns, error))
        return false;
    *count = disk->read_ahead.slots;
    return true;
}

uint64_t read_ahead_bytes_due(const struct disk_run *disk)
{
    const struct accept_state *state = disk->state;
    bool writes_all_again = state->pass < state->passes || state->finish > FINISH_KEEP;
    struct span due = state->range;
    span_list gaps = {0};
    uint64_t bytes = 0;
    if (state->mode != ACCEPT_FULL || is_read(disk, due))
        return 0;
    /* The verify step reads what lies ahead of it anyway. */
    if (state->step <= STEP_WRITE || (state->step == STEP_FINISH && state->part == 0))
        due = (struct span){due.offset + state->position, due.length - state->position};
    else if (!writes_all_again || state->step == STEP_FINISH)
        due.length = 0;
    else if (state->step == STEP_VERIFY)
        due.length = state->position;
    add_gaps(&disk->read_ahead.spans, due, &gaps);
    FOR_EACH (const struct span, gap, gaps)
        bytes += gap->length;
    free(gaps.items);
    return bytes;
}
