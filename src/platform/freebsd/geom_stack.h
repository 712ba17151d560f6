/* What lies on what, in a table of GEOM's. */
#ifndef RAWIO_PLATFORM_FREEBSD_GEOM_STACK_H
#define RAWIO_PLATFORM_FREEBSD_GEOM_STACK_H

#include "platform/freebsd/geom_table.h"

/* Whether the geom's class is among these, which spaces separate. */
bool geom_is(const struct geom *geom, const char *classes);

/* NULL if there is none. */
const struct geom_provider *geom_named(const struct geom_table *table, const char *name);

/* The disk or volume of which it is a partition or a label, or else itself. */
const struct geom_provider *geom_whole(const struct geom_table *table,
                                       const struct geom_provider *provider);

/* Fills a zeroed layer, which needs schema_free(), with all that the table tells of its stack. */
void geom_describe(const struct geom_table *table, const struct geom_provider *provider,
                   struct layer *top);

/*
 * A volume or other layer that is built on some of the provider's sectors, by whatever name. NULL
 * if there is none. While it is idle it holds nothing open, so no count shows it.
 */
const struct geom *geom_built_on(const struct geom_table *table,
                                 const struct geom_provider *provider);

/* The geom's first provider. NULL if it has none, as a stripe that lacks a member. */
const struct geom_provider *geom_offered(const struct geom_table *table, const struct geom *geom);

#endif
