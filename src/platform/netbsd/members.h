/* What NetBSD's ccd, cgd and RAIDframe volumes are made of. The kernel tells only root. */
#ifndef RAWIO_PLATFORM_NETBSD_MEMBERS_H
#define RAWIO_PLATFORM_NETBSD_MEMBERS_H

#include "platform/netbsd/disk.h"
#include "result/facts.h"

struct membership {
    struct disk_name member, volume;
};

typedef LIST(struct membership) membership_list;

/* The members of every volume. */
void members_list(membership_list *memberships);

/*
 * Notes the stripe of a node that lies at `location`, and the disklabels that it may not write: its
 * own disk's, and those of the members under it.
 */
void members_describe(const struct disk_location *location, struct target_facts *facts);

#endif
