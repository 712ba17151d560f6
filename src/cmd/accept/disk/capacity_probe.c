/* A quick search for a counterfeit's real size. It also marks both ends of the range. */
#include <math.h>

#include "base/units.h"
#include "cmd/accept/disk/checkpoint.h"
#include "cmd/accept/disk/passes.h"
#include "cmd/accept/disk/steps.h"
#include "cmd/accept/judge/counterfeit.h"

#define MOST_BLOCK (128 * MIB)
#define MOST_ALIAS_READS (FAULTS_MOST - 1)
#define ALIAS_TIME_NS (10 * NS_PER_S)
#define MOST_EVICTIONS 3

struct probe {
    struct disk_run *disk;
    struct span range;
    uint64_t sector;
    uint64_t block; /* how much is written in one interval */
    struct data_stamp stamp;
    struct error *error;
};

static struct layout whole(const struct probe *probe, uint64_t offset, uint64_t length)
{
    return layout_whole((struct span){offset, length}, probe->disk->record);
}

static struct layout samples_of(const struct probe *probe, struct span span)
{
    return layout_spaced(span, probe->sector, probe_stride(span, probe->sector));
}

static bool put(const struct probe *probe, struct layout layout)
{
    return disk_cover(probe->disk, PASS_WRITE, layout, probe->stamp, probe->error);
}

/* What it finds goes to the scratch list, not against the disk: the span may be unwritten. */
static bool look(const struct probe *probe, struct layout layout, uint64_t time_ns)
{
    struct pass pass = disk_pass(probe->disk, PASS_CHECK, layout, probe->stamp);
    pass.faults = &probe->disk->shared->scratch;
    pass.faults->count = 0;
    pass.time_ns = time_ns;
    return disk_run_pass(probe->disk, &pass, probe->error);
}

/* The sampled faults give way to the one that they stand for. */
static void record_counterfeit(const struct probe *probe, enum counterfeit_kind kind, uint64_t real)
{
    struct accept_state *state = probe->disk->state;
    static const enum fault_kind shown_as[] = {[COUNTERFEIT_WRAP] = FAULT_MISPLACED,
                                               [COUNTERFEIT_DISCARD] = FAULT_STALE,
                                               [COUNTERFEIT_REJECT] = FAULT_WRITE_ERROR};
    bool wraps = kind == COUNTERFEIT_WRAP;
    uint64_t from = wraps ? probe->range.offset + real : real;
    state->counterfeit = (struct counterfeit){kind, real};
    state->faults.count = 0;
    faults_add(&state->faults, (struct fault){.kind = shown_as[kind],
                                              .offset = from,
                                              .length = span_end(probe->range) - from,
                                              .source = wraps ? probe->range.offset : 0});
}

/*
 * With a block written at the start, reads a block's length apart must meet its alias, whatever
 * the modulus; and no cache of recent writes hides what was written under another address.
 */
static bool find_wrap(const struct probe *probe)
{
    const fault_array *seen = &probe->disk->shared->scratch;
    struct span range = probe->range;
    struct span rest = {range.offset + probe->block,
                        min_u64(range.length - probe->block, MOST_ALIAS_READS * probe->block)};
    if (!look(probe, layout_spaced(rest, probe->sector, probe->block), ALIAS_TIME_NS))
        return false;
    struct losses losses = losses_in(&probe->disk->state->faults);
    bool strayed = losses.lost > 0 && losses.first_lost < rest.offset;
    add_losses(&losses, seen);
    if (strayed || losses.modulus < MIB || losses.modulus % probe->sector != 0 ||
        losses.modulus > range.length - least_loss(range))
        return true;
    uint64_t length = min_u64(probe->block, MIB);
    if (!look(probe, whole(probe, range.offset + losses.modulus, length), 0))
        return false;
    if (losses_in(seen).misplaced > length / 2)
        record_counterfeit(probe, COUNTERFEIT_WRAP, losses.modulus);
    return true;
}

/* The first lost sample, if all after it are lost too and it is not the very first; otherwise 0. */
static uint64_t edge_of_loss(const fault_array *faults, const struct layout *samples)
{
    uint64_t edge = 0;
    for (uint64_t i = 0; i < samples->count; i++) {
        struct span sample = layout_piece(samples, i);
        bool lost = faults_within(faults, sample.offset, sample.length) > 0;
        if (lost ? i == 0 : edge > 0)
            return 0;
        edge = lost && edge == 0 ? sample.offset : edge;
    }
    return edge;
}

/*
 * Writes a sector that is known to be lost, and then more until it reads as lost: by then no cache
 * answers for anything written before it.
 */
static bool outlast_cache(const struct probe *probe, bool *outlasted)
{
    uint64_t marker_at = span_end(probe->range) - probe->sector;
    struct layout marker = whole(probe, marker_at, probe->sector);
    if (!put(probe, marker))
        return false;
    for (unsigned evictions = 0;; evictions++) {
        if (!look(probe, marker, 0))
            return false;
        *outlasted = probe->disk->shared->scratch.count > 0;
        if (*outlasted || evictions == MOST_EVICTIONS)
            return true;
        if (!put(probe, whole(probe, marker_at - probe->block, probe->block)))
            return false;
    }
}

/* Closes in on the first lost sector, a set of samples at a time. Gives up on any other pattern. */
static bool find_discard(struct probe *probe, uint64_t lost_at)
{
    struct span doubt = {probe->range.offset, lost_at + probe->sector - probe->range.offset};
    for (uint32_t round = 1; doubt.length > 2 * probe->sector; round++) {
        struct layout samples = samples_of(probe, doubt);
        const fault_array *seen = &probe->disk->shared->scratch;
        bool outlasted;
        probe->stamp = state_stamp(probe->disk->state, WRITE_PROBE, round);
        if (!put(probe, samples) || !outlast_cache(probe, &outlasted) || !look(probe, samples, 0))
            return false;
        uint64_t edge = edge_of_loss(seen, &samples);
        if (!outlasted || losses_in(seen).lost < faults_bytes(seen) || (edge == 0 && seen->count))
            return true;
        uint64_t last = layout_piece(&samples, samples.count - 1).offset;
        if (edge == 0 && last == lost_at)
            return true;
        lost_at = edge ? edge : lost_at;
        doubt.offset = edge ? edge - samples.stride : last;
        doubt.length = lost_at + probe->sector - doubt.offset;
    }
    record_counterfeit(probe, COUNTERFEIT_DISCARD, lost_at);
    return true;
}

/* Whether the samples from the edge on, and the disk's last sector too, could not be written. */
static bool rejects_from(const struct probe *probe, const struct layout *samples, uint64_t edge)
{
    const fault_array *faults = &probe->disk->state->faults;
    for (uint64_t i = 0; i < samples->count; i++) {
        const struct fault *fault = faults_at(faults, layout_piece(samples, i).offset);
        if (fault && fault->kind != FAULT_WRITE_ERROR)
            return false;
    }
    return edge > 0 && span_end(probe->range) - edge >= least_loss(probe->range) &&
           faults_at(faults, round_down(probe->disk->state->target.size_bytes, probe->sector) - 1);
}

/* Closes in on the first sector that cannot be written. */
static bool find_reject(const struct probe *probe, uint64_t good_at, uint64_t bad_at)
{
    while (bad_at - good_at > probe->sector) {
        uint64_t middle = good_at + round_down((bad_at - good_at) / 2, probe->sector);
        struct pass pass =
            disk_pass(probe->disk, PASS_WRITE, whole(probe, middle, probe->sector), probe->stamp);
        pass.faults = &probe->disk->shared->scratch;
        pass.faults->count = 0;
        if (!disk_run_pass(probe->disk, &pass, probe->error))
            return false;
        *(pass.faults->count > 0 ? &bad_at : &good_at) = middle;
    }
    record_counterfeit(probe, COUNTERFEIT_REJECT, bad_at);
    return true;
}

bool counterfeit_probe(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    struct span range = state->range;
    uint64_t sector = state->target.logical_block, end = state_end_size(state);
    /* This balances the time spent writing the block against that of looking for its alias. */
    uint64_t block = min_u64((uint64_t)sqrt((double)range.length * 16384), MOST_BLOCK);
    block = min_u64(range.length, max_u64(round_up(block, sector), end));
    struct probe probe = {disk, range, sector, block, state_stamp(state, WRITE_PROBE, 0), error};
    struct layout samples = samples_of(&probe, range);
    struct layout written[] = {samples, whole(&probe, span_end(range) - end, end),
                               whole(&probe, range.offset, block)};
    /* All three first, so that a refusal leaves the disk as it was. */
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        struct pass pass = disk_pass(disk, PASS_WRITE, written[i], probe.stamp);
        if (!read_ahead(disk, &pass, error))
            return false;
    }
    for (uint32_t i = 0; i < COUNT_OF(written); i++) {
        struct pass pass = disk_pass(disk, PASS_WRITE, written[i], probe.stamp);
        if (!disk_write_part(disk, i, &pass, error))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(written); i++)
        if (!disk_cover(disk, PASS_CHECK, written[i], probe.stamp, error))
            return false;
    if (range.length < 2 * least_loss(range))
        return true;
    if (!find_wrap(&probe))
        return false;
    struct losses losses = losses_in(&state->faults);
    uint64_t edge = edge_of_loss(&state->faults, &samples);
    if (!state->counterfeit.kind && rejects_from(&probe, &samples, edge))
        return find_reject(&probe, edge - samples.stride, edge);
    if (state->counterfeit.kind || losses_are_the_breaks(state) || edge == 0 ||
        edge != losses.first_lost || losses.misplaced || span_end(range) - edge < least_loss(range))
        return true;
    /* The search writes over the samples, so a resume would have to write them afresh. */
    state->flushed = state->part = 0;
    return disk_save_state(disk, error) && find_discard(&probe, edge);
}
