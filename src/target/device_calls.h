/* The calls besides I/O that can reach a target's device. Each is made where --stall covers it. */
#ifndef RAWIO_TARGET_DEVICE_CALLS_H
#define RAWIO_TARGET_DEVICE_CALLS_H

#include "platform/usage.h"
#include "target/target.h"

/* Judges the kind of a device node, opens guard_fd and fills in the facts. */
bool device_describe(struct target *target, const struct stat *node, struct error *error);

/* Sets facts.stack, once guard_fd is open on a device, file or directory. */
bool device_find_stack(struct target *target, struct error *error);

/* As node_open(), for any kind of target. `hung` may be NULL. */
int device_open(const struct target *target, int flags, const struct stat *node, bool *hung,
                struct error *error);

/* As platform_find_user(), for any kind of target. A hang is a doubt. */
void device_find_user(struct target *target, const struct stat *node, enum usage_scope scope,
                      struct usage *usage);

/* Sets claim_fd as platform_claim() says. A hang is a doubt. */
void device_claim(struct target *target, struct usage *usage);

/* Closes the descriptors of any kind of target. A close that hangs is left behind. */
void device_close(const struct target *target);

#endif
