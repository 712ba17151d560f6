#include "target/areas.h"

#include <stdlib.h>

#include "base/arith.h"

static uint64_t extent_end_position(const struct extent_map *map, size_t index)
{
    return index + 1 < map->count ? map->extents[index + 1].position : map->bytes;
}

void map_add(struct extent_map *map, uint64_t from, uint64_t to)
{
    const struct mapped_extent *last = &map->extents[map->count - (map->count > 0)];
    uint64_t reached = map->count ? last->offset + map->bytes - last->position : 0;
    if (to <= max_u64(from, reached))
        return;
    if (map->count == MOST_EXTENTS || (map->count > 0 && from <= reached))
        from = reached;
    else
        map->extents[map->count++] = (struct mapped_extent){from, map->bytes};
    map->bytes += to - from;
}

uint64_t map_position(const struct extent_map *map, uint64_t offset)
{
    for (size_t i = map->count; i-- > 0;) {
        const struct mapped_extent *extent = &map->extents[i];
        if (extent->offset <= offset)
            return min_u64(extent->position + offset - extent->offset, extent_end_position(map, i));
    }
    return 0;
}

struct span map_locate(const struct extent_map *map, uint64_t position)
{
    size_t low = 0;
    for (size_t high = map->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(map->extents[middle].position <= position ? &low : &high) = middle;
    }
    return (struct span){map->extents[low].offset + position - map->extents[low].position,
                         extent_end_position(map, low) - position};
}

void area_add(struct area *area, uint64_t from, uint64_t to)
{
    if (to <= from)
        return;
    *LIST_ADD(area->stretches) = (struct span){from, to - from};
    area->bytes += to - from;
    area->longest = max_u64(area->longest, to - from);
}

static int by_offset(const void *a, const void *b)
{
    uint64_t one = ((const struct span *)a)->offset, other = ((const struct span *)b)->offset;
    return (one > other) - (one < other);
}

void area_add_rest(struct area *area, span_list spans, uint64_t end)
{
    span_list sorted = {0};
    uint64_t reached = 0;
    FOR_EACH (const struct span, span, spans)
        if (span->length > 0)
            *LIST_ADD(sorted) = *span;
    *LIST_ADD(sorted) = (struct span){end, 0};
    qsort(sorted.items, sorted.count, sizeof *sorted.items, by_offset);
    FOR_EACH (const struct span, span, sorted) {
        area_add(area, reached, min_u64(span->offset, end));
        reached = max_u64(reached, span_end(*span));
    }
    free(sorted.items);
}

void area_add_union(struct area *area, span_list spans)
{
    struct area gaps = {0};
    area_add_rest(&gaps, spans, UINT64_MAX);
    area_add_rest(area, gaps.stretches, UINT64_MAX);
    free(gaps.stretches.items);
}

struct span area_piece(const struct area *area, uint64_t turn, uint64_t piece)
{
    struct span stretch = area->stretches.items[turn % area->stretches.count];
    uint64_t at = min_u64(turn / area->stretches.count * piece, stretch.length);
    return (struct span){stretch.offset + at, min_u64(piece, stretch.length - at)};
}

bool area_sample(const struct area *area, uint64_t turn, uint64_t seed, uint64_t depth,
                 uint64_t *position)
{
    struct span stretch = area->stretches.items[turn % area->stretches.count];
    uint64_t at = sample_offset(stretch.length, turn / area->stretches.count, seed);
    *position = stretch.offset + at;
    return at >= depth;
}

uint64_t samples_wanted(uint64_t length)
{
    uint64_t count = 1;
    while (samples_gap(length, count) > CLOSEST_SAMPLES)
        count *= 2;
    return count;
}

/* The index with its bits reversed runs 0, 1/2, 1/4, 3/4, ...: each doubling halves every gap. */
uint64_t sample_offset(uint64_t length, uint64_t index, uint64_t seed)
{
    uint64_t fraction = 0, low;
    for (unsigned bit = 0; bit < 64 && index >> bit; bit++)
        fraction |= (index >> bit & 1) << (63 - bit);
    return multiply_wide(fraction + seed, length, &low);
}

uint64_t samples_gap(uint64_t length, uint64_t count)
{
    uint64_t even = UINT64_C(1) << (63 - __builtin_clzll(count));
    return round_up(length, even) / even;
}
