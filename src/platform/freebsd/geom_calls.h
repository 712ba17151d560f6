/* Questions to GEOM itself. None of them reaches a disk. */
#ifndef RAWIO_PLATFORM_FREEBSD_GEOM_CALLS_H
#define RAWIO_PLATFORM_FREEBSD_GEOM_CALLS_H

#include "platform/freebsd/geom_table.h"

#define GEOM_TABLE "kern.geom.confxml"

/* Returns an errno, and then the table is empty. */
int geom_read_table(struct geom_table *table);

/* The table lacks a ccd's interleave. Only root and the operator group may ask for it. */
void geom_describe_ccd(struct layer *ccd);

#endif
