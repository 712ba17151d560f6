/* Disks that hold less than they claim: a quick probe for them, and their traces in the faults. */
#ifndef RAWIO_SUITE_ACCEPT_COUNTERFEIT_H
#define RAWIO_SUITE_ACCEPT_COUNTERFEIT_H

#include "suite/accept/trial.h"

/* Sets the ledger's counterfeit only where it has found the real size. It also marks both ends. */
bool counterfeit_probe(struct trial *trial, struct error *error);

/* Whether so much of the range was lost or misplaced that a counterfeit is likely. */
bool counterfeit_suspected(const struct ledger *ledger);

/* Once every sector has been written and read back. */
struct counterfeit counterfeit_from_faults(const struct ledger *ledger);

#endif
