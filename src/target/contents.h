/* Reads a target, in full or by samples, to learn whether it holds anything of the user's. */
#ifndef RAWIO_TARGET_CONTENTS_H
#define RAWIO_TARGET_CONTENTS_H

#include "target/sectors.h"
#include "target/target.h"

/* Says in facts->contents what was found. */
void contents_describe(const struct contents *contents, struct target_facts *facts);

/*
 * Reads as much as about 2 s allow, and puts what it found in words, in the facts. Fails only on a
 * hang, an interrupt or lack of means.
 */
bool contents_survey(struct target *target, const struct target_access *access,
                     struct contents *contents, struct error *error);

/* Reads the ranges, however long that takes, but for the two ends that a survey has read. */
bool contents_read_all(struct target *target, const struct target_access *access, span_list ranges,
                       struct contents *contents, struct error *error);

#endif
