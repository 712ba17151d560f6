/* Device-mapper's table and status lines. The parsers take any text, and do no I/O. */
#ifndef RAWIO_PLATFORM_LINUX_DM_TABLE_H
#define RAWIO_PLATFORM_LINUX_DM_TABLE_H

#include "base/string_map.h"
#include "result/stack.h"

struct dm_segment {
    uint64_t start_bytes, length_bytes;
    const char *type;
    char *text; /* it is cut into words where it lies, so that a key in it is never copied */
};

/* Starts zeroed but for the layer. */
struct dm_table {
    struct layer *layer;
    struct string_map places; /* of the members, from 1, by their numbers */
    size_t segments;
};

/* All of the table's lines come before any of the status. */
void dm_table_add(struct dm_table *table, const struct dm_segment *segment);
bool dm_table_wants_status(const struct dm_table *table);
void dm_table_add_status(struct dm_table *table, const struct dm_segment *segment);
void dm_table_free(struct dm_table *table);

#endif
