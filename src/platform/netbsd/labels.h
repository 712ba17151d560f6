/* The sectors that NetBSD protects as disklabels. */
#ifndef RAWIO_PLATFORM_NETBSD_LABELS_H
#define RAWIO_PLATFORM_NETBSD_LABELS_H

#include "platform/netbsd/disk.h"
#include "result/facts.h"

/* Notes those that a node may not write: its own disk's, and those of the members under it. */
void labels_find(const struct disk_name *name, struct target_facts *facts);

#endif
