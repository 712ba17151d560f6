/* --finish. The end of the range goes last, since its data is how a resume knows the disk. */
#include "base/units.h"
#include "cmd/accept/disk/checkpoint.h"
#include "cmd/accept/disk/passes.h"
#include "cmd/accept/disk/steps.h"
#include "target/trim.h"

#define TRIM_PIECE GIB

enum part { CLEAR_BODY, CHECK_BODY, CLEAR_END, CHECK_END, PARTS };

bool finish_check(const struct disk_run *disk, struct error *error)
{
    return disk->state->finish != FINISH_TRIM || target_check_trim(&disk->target, error);
}

struct trim_context {
    struct disk_run *disk;
    uint64_t end;
};

static bool trim_in_pieces(struct worker *worker, void *context, struct error *error)
{
    const struct trim_context *trim = context;
    struct accept_state *state = trim->disk->state;
    bool started = worker_start(worker);
    while (started && state->position < trim->end && !worker_stopping(worker)) {
        uint64_t offset = state->range.offset + state->position;
        uint64_t length = min_u64(trim->end - state->position,
                                  round_down(TRIM_PIECE, state->target.logical_block));
        worker_begin_call(worker, IO_OTHER, offset);
        bool ok = target_trim(&trim->disk->target, offset, length, error);
        worker_end_call(worker);
        if (!ok)
            return false;
        state->position += length;
    }
    return true;
}

static bool trim_stretch(struct disk_run *disk, uint64_t end, struct error *error)
{
    struct worker_group group = {.name = disk->target.facts.path,
                                 .workers = 1,
                                 .io_slots = 1,
                                 .stall_ns = disk->job.stall_ns,
                                 .hung = &disk->target.hung};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .grace_ns = PASS_GRACE_NS,
                             .context = &(struct trim_context){disk, end},
                             .body = trim_in_pieces};
    struct pool_outcome outcome;
    return worker_pool_run(&task, &outcome, error) &&
           (disk->state->position == end ||
            FAIL(error, ERROR_FAILED, "the worker on %s was stopped", disk->target.facts.path));
}

static bool trim_to(struct disk_run *disk, uint64_t end, struct error *error)
{
    while (disk->state->position < end) {
        uint64_t stretch_end = end;
        if (!read_ahead_stretch(disk, &stretch_end, error))
            return false;
        disk->shared->wrote = true;
        if (!trim_stretch(disk, stretch_end, error))
            return false;
        disk_checkpoint(disk);
    }
    return true;
}

static void count_not_blank(void *context, const unsigned char *data, struct span span)
{
    struct accept_state *state = context;
    for (size_t at = 0; at < span.length; at += DATA_SECTOR)
        state->not_blank += sector_is_blank(data + at) ? 0 : DATA_SECTOR;
}

static struct pass zero_pass(struct disk_run *disk, enum pass_kind kind, struct layout layout)
{
    struct pass pass = disk_pass(disk, kind, layout, (struct data_stamp){0});
    pass.zeros = true;
    return pass;
}

static bool take_part(struct disk_run *disk, uint64_t end, struct error *error)
{
    struct accept_state *state = disk->state;
    bool clears = state->part == CLEAR_BODY || state->part == CLEAR_END;
    struct pass pass = zero_pass(disk, clears ? PASS_WRITE : PASS_CHECK, (struct layout){0});
    if (state->finish == FINISH_TRIM && clears)
        return trim_to(disk, end, error);
    if (state->finish == FINISH_TRIM) {
        pass.kind = PASS_READ;
        pass.inspect = count_not_blank;
        pass.context = state;
    }
    return disk_go_through(disk, pass, end, error);
}

/* Partition tables and superblocks are looked for at the ends. */
static bool zero_ends(struct disk_run *disk, uint64_t body, struct error *error)
{
    struct span range = disk->state->range;
    struct span ends[] = {{range.offset, state_end_size(disk->state)},
                          {range.offset + body, range.length - body}};
    span_list spans = {ends, COUNT_OF(ends)};
    struct pass write = zero_pass(disk, PASS_WRITE, layout_listed(&spans, disk->record));
    struct pass check = zero_pass(disk, PASS_CHECK, write.layout);
    return disk_run_pass(disk, &write, error) && disk_run_pass(disk, &check, error);
}

bool finish_take(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    uint64_t length = state->range.length, end_size = state_end_size(state);
    /* On a round boundary, since a disk may ignore a trim of part of its own blocks. */
    uint64_t body = end_size > 0 ? round_down(length - end_size, end_size) : 0;
    while (state->part < PARTS) {
        /* A disk that has failed keeps its end, so that it is known again as the one that did. */
        if (state->part == CLEAR_END && state->position == body && state->faults.count > 0)
            return true;
        if (!take_part(disk, state->part < CLEAR_END ? body : length, error))
            return false;
        state->part++;
        state->position = state->part < CLEAR_END ? 0 : body;
        disk_checkpoint(disk);
    }
    state->finish_done = state->not_blank == 0 || zero_ends(disk, body, error);
    return state->finish_done;
}
