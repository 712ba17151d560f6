/* From a ledger to what the user is told. */
#ifndef RAWIO_SUITE_ACCEPT_VERDICT_H
#define RAWIO_SUITE_ACCEPT_VERDICT_H

#include "model/document.h"
#include "model/request.h"
#include "suite/accept/ledger.h"

/* How the last sitting ended, where that was not with the run. */
struct ending {
    const char *cause; /* NULL if nothing is known */
    bool dead;
};

/* Fills all of a zeroed acceptance but its ID, `resumed`, `bad_blocks` and `resume_command`. */
void verdict_draw(const struct ledger *ledger, struct ending ending, struct acceptance *acceptance);

/* In pace.c: speeds by region, and the warnings that come of speeds. */
void pace_describe(const struct ledger *ledger, struct acceptance *acceptance);
void pace_flag_outliers(struct document *document);

/* In bad_blocks.c. The first is for before the run: whether the list could be made and saved. */
bool bad_blocks_check(const struct ledger *ledger, const struct request *request,
                      struct error *error);
bool bad_blocks_save(struct acceptance *acceptance, const struct request *request,
                     struct error *error);

#endif
