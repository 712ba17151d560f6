#include "suite/accept/counterfeit.h"

#include <math.h>

#include "base/units.h"

#define SAMPLES 64
#define MOST_BLOCK (128 * MIB)
#define MOST_ALIAS_READS (FAULTS_MOST - 1)
#define ALIAS_TIME_NS (10 * NS_PER_S)
#define MOST_EVICTIONS 3
#define LEAST_PATCHES 3

/* Less than this is a bad patch on an honest disk. */
static uint64_t least_loss(struct span range)
{
    return max_u64(4 * MIB, range.length / 16);
}

/* Nothing of the data is left: a few wrong bits are another matter. */
static bool is_lost(const struct fault *fault)
{
    return fault->kind == FAULT_STALE ||
           (fault->kind == FAULT_CORRUPT && fault->bits / 2 > fault->length);
}

struct losses {
    uint64_t lost, first_lost, patches;
    uint64_t misplaced;
    uint64_t modulus; /* divides every distance by which data was misplaced */
};

static void add_losses(struct losses *losses, const fault_list *faults)
{
    uint64_t lost_to = 0;
    FOR_EACH (const struct fault, fault, *faults) {
        if (fault->kind == FAULT_MISPLACED) {
            uint64_t distance =
                max_u64(fault->source, fault->offset) - min_u64(fault->source, fault->offset);
            losses->misplaced += fault->length;
            losses->modulus = common_divisor(losses->modulus, distance);
        } else if (is_lost(fault)) {
            losses->patches += losses->lost == 0 || fault->offset > lost_to;
            losses->first_lost = losses->lost > 0 ? losses->first_lost : fault->offset;
            losses->lost += fault->length;
            lost_to = fault_end(fault);
        }
    }
}

static struct losses losses_in(const fault_list *faults)
{
    struct losses losses = {0};
    add_losses(&losses, faults);
    return losses;
}

bool counterfeit_suspected(const struct ledger *ledger)
{
    struct losses losses = losses_in(&ledger->faults);
    return losses.lost + losses.misplaced + ledger->unlisted >= least_loss(ledger->range);
}

struct counterfeit counterfeit_from_faults(const struct ledger *ledger)
{
    struct losses losses = losses_in(&ledger->faults);
    struct span range = ledger->range;
    /* A write that merely went astray leaves as much stale as it misplaces. */
    if (losses.misplaced >= least_loss(range) && losses.misplaced / 2 > losses.lost &&
        losses.modulus >= MIB)
        return (struct counterfeit){COUNTERFEIT_WRAP, losses.modulus};
    uint64_t unlisted = losses.lost >= faults_bytes(&ledger->faults) / 2 ? ledger->unlisted : 0;
    uint64_t lost = min_u64(range.length, losses.lost + unlisted);
    if (lost < least_loss(range) || lost == range.length)
        return (struct counterfeit){0};
    /* What the probe wrote may have been given room of its own, as may the odd sector. */
    if (span_end(range) - losses.first_lost <= lost + MIB / 2)
        return (struct counterfeit){COUNTERFEIT_DISCARD, losses.first_lost};
    if (losses.patches >= LEAST_PATCHES)
        return (struct counterfeit){COUNTERFEIT_PATCHY, span_end(range) - lost};
    return (struct counterfeit){0};
}

struct probe {
    struct trial *trial;
    struct span range;
    uint64_t sector;
    uint64_t block; /* how much is written in one stretch */
    struct data_stamp stamp;
    struct error *error;
};

static struct layout whole(const struct probe *probe, uint64_t offset, uint64_t length)
{
    return layout_whole((struct span){offset, length}, probe->trial->record);
}

static struct layout samples_of(const struct probe *probe, struct span span)
{
    uint64_t stride = round_down(span.length / SAMPLES, probe->sector);
    return layout_spaced(span, probe->sector, max_u64(stride, probe->sector));
}

static bool put(const struct probe *probe, struct layout layout)
{
    return trial_cover(probe->trial, PASS_WRITE, layout, probe->stamp, probe->error);
}

/* What it finds goes to the scratch list, not against the disk: the place may not be written yet.
 */
static bool look(const struct probe *probe, struct layout layout, uint64_t time_ns)
{
    struct pass pass = trial_pass(probe->trial, PASS_CHECK, layout, probe->stamp);
    pass.faults = &probe->trial->board->scratch;
    pass.faults->count = 0;
    pass.time_ns = time_ns;
    return trial_do(probe->trial, &pass, probe->error);
}

/* The sampled faults give way to the one that they stand for. */
static void condemn(const struct probe *probe, enum counterfeit_kind kind, uint64_t real)
{
    struct ledger *ledger = probe->trial->ledger;
    bool wraps = kind == COUNTERFEIT_WRAP;
    uint64_t from = wraps ? probe->range.offset + real : real;
    ledger->counterfeit = (struct counterfeit){kind, real};
    ledger->faults.count = 0;
    faults_add(&ledger->faults, (struct fault){.kind = wraps ? FAULT_MISPLACED : FAULT_STALE,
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
    const fault_list *seen = &probe->trial->board->scratch;
    struct span range = probe->range;
    struct span rest = {range.offset + probe->block,
                        min_u64(range.length - probe->block, MOST_ALIAS_READS * probe->block)};
    if (!look(probe, layout_spaced(rest, probe->sector, probe->block), ALIAS_TIME_NS))
        return false;
    struct losses losses = losses_in(&probe->trial->ledger->faults);
    bool strayed = losses.lost > 0 && losses.first_lost < rest.offset;
    add_losses(&losses, seen);
    if (strayed || losses.modulus < MIB || losses.modulus % probe->sector != 0 ||
        losses.modulus > range.length - least_loss(range))
        return true;
    uint64_t length = min_u64(probe->block, MIB);
    if (!look(probe, whole(probe, range.offset + losses.modulus, length), 0))
        return false;
    if (losses_in(seen).misplaced > length / 2)
        condemn(probe, COUNTERFEIT_WRAP, losses.modulus);
    return true;
}

/* The first lost sample, if all after it are lost too and it is not the very first; otherwise 0. */
static uint64_t edge_of_loss(const fault_list *faults, const struct layout *samples)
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
    uint64_t canary_at = span_end(probe->range) - probe->sector;
    struct layout canary = whole(probe, canary_at, probe->sector);
    if (!put(probe, canary))
        return false;
    for (unsigned evictions = 0;; evictions++) {
        if (!look(probe, canary, 0))
            return false;
        *outlasted = probe->trial->board->scratch.count > 0;
        if (*outlasted || evictions == MOST_EVICTIONS)
            return true;
        if (!put(probe, whole(probe, canary_at - probe->block, probe->block)))
            return false;
    }
}

/* Closes in on the first lost sector, a set of samples at a time. Gives up on any other pattern. */
static bool find_discard(struct probe *probe, uint64_t lost_at)
{
    struct span doubt = {probe->range.offset, lost_at + probe->sector - probe->range.offset};
    for (uint32_t round = 1; doubt.length > 2 * probe->sector; round++) {
        struct layout samples = samples_of(probe, doubt);
        const fault_list *seen = &probe->trial->board->scratch;
        bool outlasted;
        probe->stamp = ledger_stamp(probe->trial->ledger, ERRAND_PROBE, round);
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
    condemn(probe, COUNTERFEIT_DISCARD, lost_at);
    return true;
}

bool counterfeit_probe(struct trial *trial, struct error *error)
{
    struct ledger *ledger = trial->ledger;
    struct span range = ledger->range;
    uint64_t sector = ledger->target.logical_block, end = ledger_end_size(ledger);
    /* This balances the time spent writing the block against that of looking for its alias. */
    uint64_t block = min_u64((uint64_t)sqrt((double)range.length * 16384), MOST_BLOCK);
    block = min_u64(range.length, max_u64(round_up(block, sector), end));
    struct probe probe = {trial, range, sector, block, ledger_stamp(ledger, ERRAND_PROBE, 0),
                          error};
    struct layout samples = samples_of(&probe, range);
    struct layout written[] = {samples, whole(&probe, span_end(range) - end, end),
                               whole(&probe, range.offset, block)};
    for (size_t i = 0; i < COUNT_OF(written); i++)
        if (!put(&probe, written[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(written); i++)
        if (!trial_cover(trial, PASS_CHECK, written[i], probe.stamp, error))
            return false;
    if (range.length < 2 * least_loss(range))
        return true;
    if (!find_wrap(&probe))
        return false;
    struct losses losses = losses_in(&ledger->faults);
    uint64_t edge = edge_of_loss(&ledger->faults, &samples);
    if (ledger->counterfeit.kind || edge == 0 || edge != losses.first_lost || losses.misplaced ||
        span_end(range) - edge < least_loss(range))
        return true;
    return find_discard(&probe, edge);
}
