/* Opens a trial's target, and decides whether it begins a run, goes on with one, or is refused. */
#ifndef RAWIO_SUITE_ACCEPT_ADMIT_H
#define RAWIO_SUITE_ACCEPT_ADMIT_H

#include "model/observer.h"
#include "suite/accept/store.h"
#include "suite/accept/trial.h"

/*
 * Writes nothing, and binds the trial's ledger. A disk of an unfinished run that cannot be reached
 * is no failure: the trial is left closed, with the cause on its board.
 */
bool admit(struct trial *trial, enum accept_mode mode, struct store *store,
           const struct observer *observer, struct error *error);

/* In admit_verify.c: finds out from the disk itself what was written on it. */
bool admit_to_verify(struct trial *trial, const struct observer *observer, struct error *error);

#endif
