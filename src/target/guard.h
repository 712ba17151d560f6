/* Decides who may be written. When unsure, it refuses. */
#ifndef RAWIO_TARGET_GUARD_H
#define RAWIO_TARGET_GUARD_H

#include "platform/platform.h"
#include "result/document.h"
#include "target/sectors.h"
#include "target/target.h"

/* Refuses what cannot be written or is in use, while only guard_fd is open. */
bool guard_before_opening(struct target *target, const struct target_access *access,
                          struct error *error);

/* Claims and locks the target, and then refuses contents that the user has not given up. */
bool guard_after_opening(struct target *target, const struct target_access *access,
                         struct error *error);

/* The same for a file that has passed before, whose contents count only if it has changed since. */
bool guard_after_resuming(struct target *target, const struct target_access *access, bool changed,
                          struct error *error);

/* Whether other runs may write the rest of it. */
bool guard_shares_target(const struct target *target, const struct target_access *access);

/* Refuses foreign or unreadable contents unless they are given up, which it may ask for. */
bool guard_judge(struct target *target, const struct target_access *access,
                 const struct contents *contents, struct error *error);

/*
 * For ranges of an open target that are about to be overwritten: unless it is given up, reads all
 * of them and judges that. A dry run only adds to the plan how long it would take.
 */
bool guard_read_first(struct target *target, const struct target_access *access, span_list ranges,
                      message_list *plan, struct error *error);

/* False where guard_read_first() would do nothing, whatever the ranges. */
bool guard_has_more_to_read(const struct target *target);

/* About how long so many bytes would take to read, in whole seconds. */
uint64_t guard_reading_ns(const struct target *target, uint64_t bytes);

/* Fills in facts.in_use, and refuses nothing. */
void guard_note_user(struct target *target, enum usage_scope scope);

#endif
