/* Decides who may be written. When unsure, it refuses. */
#ifndef RAWIO_TARGET_GUARD_H
#define RAWIO_TARGET_GUARD_H

#include "platform/platform.h"
#include "target/sectors.h"
#include "target/target.h"

/* Refuses what cannot be written or is in use, while only guard_fd is open. */
bool guard_before_opening(struct target *target, const struct target_access *access,
                          struct error *error);

/* Claims and locks the target, and then refuses contents that the user has not given up. */
bool guard_after_opening(struct target *target, const struct target_access *access,
                         struct error *error);

/* Refuses foreign or unreadable contents unless they are given up, which it may ask for. */
bool guard_judge(struct target *target, const struct target_access *access,
                 const struct contents *contents, struct error *error);

/* Fills in facts.in_use, and refuses nothing. */
void guard_note_user(struct target *target, enum usage_scope scope);

#endif
