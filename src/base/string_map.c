#include "base/string_map.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define KEY_MOST 4096

struct string_map_entry {
    size_t key; /* 1 more than its offset among the keys; 0 for a free entry */
    size_t number;
};

static const char *key_of(const struct string_map *map, const struct string_map_entry *entry)
{
    return map->keys.data + entry->key - 1;
}

static struct string_map_entry *find(const struct string_map *map, const char *key)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *at = key; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 16777619U;
    size_t slot = hash % map->capacity;
    while (map->entries[slot].key && !text_equal(key_of(map, &map->entries[slot]), key))
        slot = (slot + 1) % map->capacity;
    return &map->entries[slot];
}

static void grow(struct string_map *map)
{
    struct string_map old = *map;
    map->capacity = 2 * old.capacity + 15;
    map->entries = memory_zeroed(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find(map, key_of(map, &old.entries[i])) = old.entries[i];
    free(old.entries);
}

size_t *string_map_at(struct string_map *map, const char *format, ...)
{
    char key[KEY_MOST];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    if (2 * map->count >= map->capacity)
        grow(map);
    struct string_map_entry *entry = find(map, key);
    if (!entry->key) {
        entry->key = map->keys.length + 1;
        buffer_add_bytes(&map->keys, key, strlen(key) + 1);
        map->count++;
    }
    return &entry->number;
}

size_t string_map_number(const struct string_map *map, const char *key)
{
    char cut[KEY_MOST];
    TEXT_COPY(cut, key);
    return map->capacity ? find(map, cut)->number : 0;
}

void string_map_free(struct string_map *map)
{
    buffer_free(&map->keys);
    free(map->entries);
    *map = (struct string_map){0};
}
