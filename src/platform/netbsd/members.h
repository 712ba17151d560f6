/* What NetBSD's ccd, cgd and RAIDframe volumes are made of. The kernel tells only root. */
#ifndef RAWIO_PLATFORM_NETBSD_MEMBERS_H
#define RAWIO_PLATFORM_NETBSD_MEMBERS_H

#include "platform/netbsd/disk.h"
#include "result/stack.h"

/*
 * Fills a zeroed layer, which needs schema_free(), for a whole unit. Its members get only a name,
 * if they can be found, and a role. None of them is opened.
 */
void members_read(const struct disk_name *unit, struct layer *layer);

/* Adds where each member's share lies, once their sizes are known. */
void members_lay_out(struct layer *layer);

/* As a layer is named: "wd0" for the whole disk, "wd0e" for a partition. */
void members_name_layer(const struct disk_name *name, struct layer *layer);

#endif
