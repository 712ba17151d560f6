/* What every step of a run is made of: passes and checkpoints. */
#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/disk_run.h"
#include "cmd/accept/judge/read_latency.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/smart/monitor.h"
#include "platform/files/files.h"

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
                         .break_end = disk->part_flushed ? UINT64_MAX : 0};
}

/* Keeps word of a failed read, if there was one, that is not held against the disk. */
static void note_early_error(struct disk_run *disk, const struct io *failure)
{
    struct error error;
    if (failure->length > 0 && !io_fail(failure, disk->id, &error))
        TEXT_COPY(disk->state->excused, error.message);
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
    disk->phase->bytes += done.bytes;
    disk->phase->ios += done.ios;
    disk->phase->user_seconds += seconds_from_ns(counts->cpu.user_ns);
    disk->phase->sys_seconds += seconds_from_ns(counts->cpu.sys_ns);
    struct error flush;
    if (counts->flush_failed && !io_fail(&counts->failure, disk->target.facts.path, &flush))
        TEXT_COPY(state->failure, flush.message);
    state->worst_ns = max_u64(state->worst_ns, counts->transfer.worst_ns);
    /* Each step may meet the same unlisted faults again, so the steps' counts cannot be added. */
    if (pass->faults == &state->faults)
        state->unlisted_in_step += counts->unlisted;
    else
        note_early_error(disk, &counts->failure);
    state->unlisted = max_u64(state->unlisted, state->unlisted_in_step);
    if (counts->foreign && !disk->target.hung && !counts->dead)
        return read_ahead_refuse(disk, error);
    if (ok && pass->regions && pass->finds_foreign && counts->failure.length == 0)
        note_as_read(disk, pass);
    return ok;
}

/* It pauses at the run's first fault to save it, so that no break can lose the verdict. */
bool disk_run_pass(struct disk_run *disk, const struct pass *pass, struct error *error)
{
    struct pass rest = *pass;
    if (pass->kind == PASS_WRITE && !read_ahead(disk, pass, error)) {
        pass->counts->reached = pass->first;
        return false;
    }
    disk->shared->wrote |= pass->kind == PASS_WRITE;
    if (pass->kind == PASS_CHECK)
        read_ahead_watch(disk, &rest);
    rest.stop_at_fault = pass->faults == &disk->state->faults && pass->faults->count == 0;
    if (!run_and_charge(disk, &rest, error))
        return false;
    if (!rest.stop_at_fault || pass->faults->count == 0)
        return true;
    disk_checkpoint(disk);
    struct transfer first = pass->counts->transfer;
    rest.stop_at_fault = false;
    rest.first = pass->counts->reached;
    bool ok = run_and_charge(disk, &rest, error);
    transfer_add(&pass->counts->transfer, &first);
    return ok;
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

static bool overlap(struct span a, struct span b)
{
    return a.offset < span_end(b) && b.offset < span_end(a);
}

bool disk_may_be_torn(const struct accept_state *state, struct span span)
{
    if (state_writes(state) && state->step <= STEP_WRITE)
        return span.offset >= state->range.offset + state->position;
    if (state->step == STEP_SPEED || state->step == STEP_RESTORE)
        return overlap(span, state_window(state));
    if (state->step != STEP_RANDOM && state->step != STEP_PUT_BACK)
        return state->step == STEP_FINISH;
    struct layout slots = disk_random_slots(state, state->slots_dirty);
    for (uint64_t i = state->flushed / state->slot; i < slots.count; i++)
        if (overlap(span, layout_piece(&slots, i)))
            return true;
    return false;
}

/* A run that writes holds against the disk only what it has flushed: writing may heal the rest. */
void disk_record_unreadable(struct disk_run *disk, const struct survey *survey)
{
    struct accept_state *state = disk->state;
    bool writes = state_writes(state);
    struct span answerable = state->range;
    if (writes && state->step <= STEP_WRITE)
        answerable.length = state->position;
    for (size_t i = 0; i < survey->unreadable_count && state->step != STEP_DONE; i++) {
        struct fault fault = survey->unreadable[i];
        uint64_t from = max_u64(fault.offset, answerable.offset);
        uint64_t to = min_u64(fault_end(&fault), span_end(answerable));
        if (from >= to || disk_may_be_torn(state, (struct span){from, to - from}))
            from = to = fault.offset;
        if (to - from < fault.length)
            note_early_error(disk, &survey->counts.failure);
        fault.offset = from;
        fault.length = to - from;
        fault.after_break = writes;
        faults_add(&state->faults, fault);
    }
}

static bool write_state_file(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    struct buffer text = {0};
    TEXT_COPY(state->updated, date_label(clock_unix_ns() / NS_PER_S).text);
    state->seconds_left = (double)disk->shared->ms_left / 1000;
    state_encode(&(struct saved_run){*state, disk->results}, &text);
    bool ok = file_save(disk->state_path, text.data, text.length, error);
    buffer_free(&text);
    return ok;
}

bool disk_save_state(struct disk_run *disk, struct error *error)
{
    uint64_t now = clock_now();
    if (disk->phase)
        disk->phase->seconds += seconds_from_ns(now - disk->accounted_to);
    disk->accounted_to = now;
    bool ok = !disk->state_path[0] || write_state_file(disk, error);
    disk->view.failed = verdict_is_settled(disk->state);
    disk_show(disk, disk->view.reading_ahead);
    return ok;
}

/* SMART is read between passes, since a disk may hold up its I/O to answer. */
void disk_checkpoint(struct disk_run *disk)
{
    struct error error = {0};
    disk_read_smart_if_due(disk);
    if (!disk_save_state(disk, &error))
        TEXT_COPY(disk->shared->save_error, error.message);
    disk_pause_if_hot(disk);
}
