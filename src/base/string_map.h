/* A number for each of many strings, so that a report of thousands of rows stays quick. */
#ifndef RAWIO_BASE_STRING_MAP_H
#define RAWIO_BASE_STRING_MAP_H

#include "base/text.h"

/* Starts zeroed. */
struct string_map {
    struct string_map_entry *entries;
    size_t count, capacity;
    struct buffer keys;
};

/* The number of the formatted key, which is 0 at first. The address holds until the next call. */
size_t *string_map_at(struct string_map *map, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same for a plain key, which it does not add. */
size_t string_map_number(const struct string_map *map, const char *key);
void string_map_free(struct string_map *map);

#endif
