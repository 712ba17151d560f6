#include "cmd/accept/judge/counterfeit.h"

#include "base/units.h"

#define LEAST_PATCHES 3

uint64_t least_loss(struct span range)
{
    return max_u64(4 * MIB, range.length / 16);
}

/* Nothing of the data is left: a few wrong bits are another matter. */
static bool is_lost(const struct fault *fault)
{
    return fault->kind == FAULT_STALE ||
           (fault->kind == FAULT_CORRUPT && fault->bits / 2 > fault->length);
}

void add_losses(struct losses *losses, const fault_array *faults)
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
            losses->lost_in_break += fault->after_break ? fault->length : 0;
            lost_to = fault_end(fault);
        }
    }
}

struct losses losses_in(const fault_array *faults)
{
    struct losses losses = {0};
    add_losses(&losses, faults);
    return losses;
}

bool counterfeit_suspected(const struct accept_state *state)
{
    struct losses losses = losses_in(&state->faults);
    return losses.lost + losses.misplaced + state->unlisted >= least_loss(state->range);
}

bool losses_are_the_breaks(const struct accept_state *state)
{
    struct losses losses = losses_in(&state->faults);
    return losses.lost_in_break > 0 && losses.lost - losses.lost_in_break < MIB &&
           !state->loses_again;
}

struct counterfeit counterfeit_from_faults(const struct accept_state *state)
{
    struct losses losses = losses_in(&state->faults);
    struct span range = state->range;
    /* A write that merely went astray leaves as much stale as it misplaces. */
    if (losses.misplaced >= least_loss(range) && losses.misplaced / 2 > losses.lost &&
        losses.modulus >= MIB)
        return (struct counterfeit){COUNTERFEIT_WRAP, losses.modulus};
    uint64_t unlisted = losses.lost >= faults_bytes(&state->faults) / 2 ? state->unlisted : 0;
    uint64_t lost = min_u64(range.length, losses.lost + unlisted);
    if (lost < least_loss(range) || lost == range.length || losses_are_the_breaks(state))
        return (struct counterfeit){0};
    /* What the probe wrote may have been given room of its own, as may the odd sector. */
    if (span_end(range) - losses.first_lost <= lost + MIB / 2)
        return (struct counterfeit){COUNTERFEIT_DISCARD, losses.first_lost};
    if (losses.patches >= LEAST_PATCHES)
        return (struct counterfeit){COUNTERFEIT_PATCHY, span_end(range) - lost};
    return (struct counterfeit){0};
}
