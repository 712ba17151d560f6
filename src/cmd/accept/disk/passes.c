#include "cmd/accept/disk/passes.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/checkpoint.h"
#include "cmd/accept/disk/incidents.h"
#include "cmd/accept/disk/read_ahead.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/judge/read_latency.h"

/* Few, since a disk may empty its write cache during each; a resume repeats at most one. */
#define STRETCHES 16
#define LEAST_STRETCH (64 * MIB)

#define WEAK_CHUNK (16 * KIB)
#define MOST_NS_FOR_READ (60 * NS_PER_S)
#define MOST_NS_IN_ALL (600 * NS_PER_S)

struct pass disk_pass(struct disk_run *disk, enum pass_kind kind, struct layout layout,
                      struct data_stamp stamp)
{
    struct accept_state *state = disk->state;
    return (struct pass){.kind = kind,
                         .job = &disk->job,
                         .layout = layout,
                         .end = layout.count,
                         .stamp = stamp,
                         .max_rate = disk->request->spec.max_rate,
                         .counts = &disk->shared->counts,
                         .faults = &state->faults,
                         .moved = &disk->shared->moved,
                         .max_latency_ns = state->max_latency_ns,
                         .slow = &state->slow,
                         .spares_disk = true,
                         .break_end = disk->part_flushed ? UINT64_MAX : 0};
}

/* What the verify step has read need not be read again before it is written. */
static void note_as_read(struct disk_run *disk, const struct pass *pass)
{
    if (pass->counts->reached == pass->first)
        return;
    uint64_t from = layout_piece(&pass->layout, pass->first).offset;
    uint64_t to = span_end(layout_piece(&pass->layout, pass->counts->reached - 1));
    read_ahead_note(disk, (struct span){from, to - from});
}

static bool run_and_charge(struct disk_run *disk, const struct pass *pass, struct error *error)
{
    struct accept_state *state = disk->state;
    struct pass_counts *counts = pass->counts;
    disk_show(disk, pass->kind == PASS_READ && pass->finds_foreign);
    bool ok = pass_run(pass, &disk->target, error);
    struct series_point done = io_stats_done(&counts->stats);
    if (pass->regions && pass->kind != PASS_WRITE)
        read_latency_add(&state->read_latency, &counts->stats.of[IO_READ].latency);
    disk->taking->bytes += done.bytes;
    disk->taking->ios += done.ios;
    disk->taking->user_seconds += seconds_from_ns(counts->cpu.user_ns);
    disk->taking->sys_seconds += seconds_from_ns(counts->cpu.sys_ns);
    struct error flush;
    if (counts->flush_failed && !io_fail(&counts->failure, disk->target.facts.path, &flush))
        TEXT_COPY(state->failure, flush.message);
    state->worst_ns = max_u64(state->worst_ns, counts->transfer.worst_ns);
    /* Each step may meet the same unlisted faults again, so the steps' counts cannot be added. */
    if (pass->faults == &state->faults)
        state->unlisted_in_step += counts->unlisted;
    else
        disk_note_early_error(disk, &counts->failure);
    state->unlisted = max_u64(state->unlisted, state->unlisted_in_step);
    if (counts->foreign && !disk->target.hung && !counts->dead)
        return read_ahead_refuse(
            disk, (struct contents){.foreign = true, .foreign_at = disk->shared->foreign_at},
            error);
    if (ok && pass->regions && pass->finds_foreign && counts->failure.length == 0 &&
        !counts->skipped)
        note_as_read(disk, pass);
    return ok;
}

/* The probe's faults may turn out to be a counterfeit's one. */
static uint64_t fault_limit(const struct accept_state *state)
{
    return state->step == STEP_PROBE ? 0 : state->max_faults;
}

/* The length of the state's list at which a pass should pause; 0 if at none. */
static size_t next_pause(const struct accept_state *state)
{
    uint64_t most = fault_limit(state);
    if (state->faults.count == 0)
        return 1;
    return most
               ? state->faults.count + (size_t)(most - min_u64(most, faults_ranges(&state->faults)))
               : 0;
}

/* It pauses at the run's first fault to save it, so that no break can lose the verdict. */
static bool run_pass(struct disk_run *disk, const struct pass *pass, struct error *error)
{
    const struct accept_state *state = disk->state;
    struct pass rest = *pass;
    struct transfer earlier = {0};
    if (pass->kind == PASS_CHECK)
        read_ahead_watch(disk, &rest);
    for (;; rest.first = pass->counts->reached) {
        rest.most_faults = pass->faults == &state->faults ? next_pause(state) : 0;
        bool ok = run_and_charge(disk, &rest, error);
        transfer_add(&pass->counts->transfer, &earlier);
        if (!ok || rest.most_faults == 0 || state->faults.count < rest.most_faults)
            return ok;
        disk->giving_up = fault_limit(state) && faults_ranges(&state->faults) >= fault_limit(state);
        if (disk->giving_up)
            return FAIL(error, ERROR_FAILED, "%s has too many faults", disk->path);
        earlier = pass->counts->transfer;
        disk_checkpoint(disk);
    }
}

/* Adds the slow pieces to `slow`; the whole read, if there are too many to wait for. */
static bool read_in_pieces(struct disk_run *disk, const struct fault *late, uint64_t piece,
                           fault_list *slow, struct error *error)
{
    fault_array *found = &disk->shared->scratch;
    struct job one_at_a_time = disk->job;
    struct layout layout = layout_whole((struct span){late->offset, late->length}, piece);
    struct pass pass = disk_pass(disk, PASS_READ, layout, (struct data_stamp){0});
    one_at_a_time.load.depth = 1;
    pass.job = &one_at_a_time;
    pass.max_latency_ns = 0;
    pass.time_ns = MOST_NS_FOR_READ;
    pass.late = found;
    pass.late_ns = read_latency_limit(&disk->state->read_latency);
    for (found->count = 0; pass.first < pass.end && found->count == 0;
         pass.first = pass.counts->reached)
        if (!run_pass(disk, &pass, error))
            return false;
    if (pass.first < pass.end)
        *LIST_ADD(*slow) = *late;
    for (size_t i = 0; pass.first == pass.end && i < found->count; i++)
        *LIST_ADD(*slow) = found->items[i];
    return true;
}

/* A disk that has the chunk in its cache by now shows no slow sector, so the chunk is listed. */
static bool narrow(struct disk_run *disk, const struct fault *late, struct error *error)
{
    struct accept_state *state = disk->state;
    uint64_t block = state->target.logical_block;
    fault_list chunks = {0}, sectors = {0};
    bool ok = read_in_pieces(disk, late, min_u64(round_up(WEAK_CHUNK, block), disk->record),
                             &chunks, error);
    for (size_t i = 0; ok && i < chunks.count; i++) {
        sectors.count = 0;
        ok = read_in_pieces(disk, &chunks.items[i], block, &sectors, error);
        if (ok && sectors.count == 0)
            faults_add(&state->weak, chunks.items[i]);
        FOR_EACH (const struct fault, sector, sectors)
            faults_add(&state->weak, *sector);
    }
    free(chunks.items);
    free(sectors.items);
    return ok;
}

/*
 * A read that was late is read again once the pass is over, when the disk's cache has forgotten it:
 * a spin-up or a pause of the host does not come again. Small reads meet the delay only once each.
 */
bool weak_sectors_find(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    uint64_t limit = read_latency_limit(&state->read_latency), start = clock_now();
    FOR_EACH (const struct fault, late, state->late_reads) {
        if (late->latency_ns <= limit)
            continue;
        if (state->weak.count > 0 && clock_now() - start > MOST_NS_IN_ALL)
            faults_add(&state->weak, *late);
        else if (!narrow(disk, late, error))
            return false;
    }
    state->late_reads.count = 0;
    return true;
}

/* As in a scan, they are faults, unless a break may have torn them. */
static void list_unreadable(struct disk_run *disk, const fault_array *unreadable)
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
        bool ok = run_pass(disk, pass, error);
        list_unreadable(disk, pass->faults);
        if (!ok)
            return false;
        if (pass->faults->count > 0) {
            bool has_errno = failure->result < 0 && failure->result > IO_DEVICE_STATUS;
            struct contents found = {.unreadable = true,
                                     .unreadable_at = pass->faults->items[0].offset,
                                     .code = has_errno ? -failure->result : EIO};
            return read_ahead_refuse(disk, found, error);
        }
        pass->first = pass->counts->reached;
        if (pass->first < pass->end)
            disk_checkpoint(disk);
    }
    return true;
}

/* Takes over the list. With `late`, slow reads are listed there. */
static bool read_spans(struct disk_run *disk, span_list spans, fault_array *late,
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
    span_list gaps = {0};
    struct span run = {0};
    if (read_ahead_covers(disk, disk->state->range))
        return true;
    if (write->layout.shuffled)
        return read_slots(disk, write->end, UINT64_MAX, error);
    for (uint64_t i = write->first; i < write->end; i++) {
        struct span piece = layout_piece(&write->layout, i);
        if (piece.offset != span_end(run)) {
            read_ahead_add_gaps(disk, run, &gaps);
            run = (struct span){piece.offset, 0};
        }
        run.length += piece.length;
    }
    read_ahead_add_gaps(disk, run, &gaps);
    return read_spans(disk, gaps, NULL, error);
}

/* Weak sectors are looked for at once, since writing may heal them. */
bool read_ahead_span(struct disk_run *disk, struct span span, struct error *error)
{
    span_list gaps = {0};
    if (read_ahead_covers(disk, span))
        return true;
    read_ahead_add_gaps(disk, span, &gaps);
    return read_spans(disk, gaps, &disk->state->late_reads, error) &&
           weak_sectors_find(disk, error);
}

bool read_ahead_stretch(struct disk_run *disk, uint64_t *end, struct error *error)
{
    const struct accept_state *state = disk->state;
    struct span rest = {state->range.offset + state->position, *end - state->position};
    uint64_t stretch = max_u64(state->range.length / STRETCHES, LEAST_STRETCH);
    if (!read_ahead_covers(disk, rest))
        rest.length = min_u64(rest.length, round_up(stretch, disk->record));
    *end = state->position + rest.length;
    return read_ahead_span(disk, rest, error);
}

bool read_ahead_slots(struct disk_run *disk, uint64_t time_ns, uint64_t *count, struct error *error)
{
    if (read_ahead_covers(disk, disk->state->range))
        return true;
    if (!read_slots(disk, disk->state->slots_dirty, UINT64_MAX, error) ||
        !read_slots(disk, disk->read_ahead.slots + 1, UINT64_MAX, error) ||
        !read_slots(disk, *count, clock_now() + time_ns, error))
        return false;
    *count = disk->read_ahead.slots;
    return true;
}

bool disk_run_pass(struct disk_run *disk, const struct pass *pass, struct error *error)
{
    if (pass->kind == PASS_WRITE && !read_ahead(disk, pass, error)) {
        pass->counts->reached = pass->first;
        return false;
    }
    disk->shared->wrote |= pass->kind == PASS_WRITE;
    return run_pass(disk, pass, error);
}

/* A break costs at most a quarter of this invocation, and never more than one interval. */
bool disk_go_through(struct disk_run *disk, struct pass pass, uint64_t end, struct error *error)
{
    struct accept_state *state = disk->state;
    for (uint64_t stretch_end = 0; state->position < end;) {
        if (state->position >= stretch_end) {
            stretch_end = end;
            if (pass.kind == PASS_WRITE && !read_ahead_stretch(disk, &stretch_end, error))
                return false;
        }
        struct span rest = {state->range.offset + state->position, stretch_end - state->position};
        pass.layout = layout_whole(rest, disk->record);
        pass.end = pass.layout.count;
        pass.time_ns =
            clamp_u64((clock_now() - disk->began) / 4, LEAST_INTERVAL_NS, MOST_INTERVAL_NS);
        pass.late_ns = read_latency_limit(&state->read_latency);
        bool ok = disk_run_pass(disk, &pass, error);
        state->position += min_u64(rest.length, pass.counts->reached * disk->record);
        if (pass.counts->reached > 0 && pass.regions)
            transfer_add(pass.kind == PASS_WRITE ? &state->written : &state->read,
                         &pass.counts->transfer);
        if (!ok)
            return false;
        if (state->position < end)
            disk_checkpoint(disk);
    }
    return true;
}

bool disk_write_part(struct disk_run *disk, uint32_t part, struct pass *pass, struct error *error)
{
    struct accept_state *state = disk->state;
    if (state->part > part)
        return true;
    if (state->part < part)
        state->flushed = 0;
    state->part = part;
    pass->first = min_u64(state->flushed / pass->layout.record, pass->end);
    bool ok = disk_run_pass(disk, pass, error);
    state->flushed = max_u64(state->flushed, pass->counts->reached * pass->layout.record);
    if (ok)
        disk_checkpoint(disk);
    return ok;
}

bool disk_cover(struct disk_run *disk, enum pass_kind kind, struct layout layout,
                struct data_stamp stamp, struct error *error)
{
    struct pass pass = disk_pass(disk, kind, layout, stamp);
    return disk_run_pass(disk, &pass, error);
}
