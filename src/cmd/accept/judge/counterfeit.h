/* The traces that a disk which holds less than it claims leaves in the faults. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_COUNTERFEIT_H
#define RAWIO_CMD_ACCEPT_JUDGE_COUNTERFEIT_H

#include "cmd/accept/accept_state.h"

struct losses {
    uint64_t lost, first_lost, patches;
    uint64_t lost_in_break; /* a part of `lost` */
    uint64_t misplaced;
    uint64_t modulus; /* divides every distance by which data was misplaced */
};

void add_losses(struct losses *losses, const fault_array *faults);
struct losses losses_in(const fault_array *faults);

/* Less than this is a bad patch on an honest disk. */
uint64_t least_loss(struct span range);

/* Whether so much of the range was lost or misplaced that a counterfeit is likely. */
bool counterfeit_suspected(const struct accept_state *state);

/* Whether a break, and no want of capacity, accounts for nearly all that was lost. */
bool losses_are_the_breaks(const struct accept_state *state);

/* Once every sector has been written and read back. */
struct counterfeit counterfeit_from_faults(const struct accept_state *state);

#endif
