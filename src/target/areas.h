/* The stretches of a target that the guard reads, less a file's holes, and the order. No I/O. */
#ifndef RAWIO_TARGET_AREAS_H
#define RAWIO_TARGET_AREAS_H

#include <stdbool.h>

#include "base/span.h"

#define MOST_EXTENTS 4096

/*
 * What is to be read of a target, in order. A position counts only those bytes, so neither a read
 * nor a sample falls into a hole.
 */
struct extent_map {
    size_t count;
    uint64_t bytes;
    struct mapped_extent {
        uint64_t offset, position;
    } extents[MOST_EXTENTS];
};

/* Adds the part of [from, to) that lies past all so far. The last extent takes in all the rest. */
void map_add(struct extent_map *map, uint64_t from, uint64_t to);

/* How many of the map's bytes lie before the offset. */
uint64_t map_position(const struct extent_map *map, uint64_t offset);

/* Where on the target a position below map->bytes lies, and how much of its extent follows. */
struct span map_locate(const struct extent_map *map, uint64_t position);

/* Any closer, and it is quicker to read all that lies between them. */
#define CLOSEST_SAMPLES (64 << 10)

/* How many samples lie that close. */
uint64_t samples_wanted(uint64_t length);

/* Below `length`. The seed moves all samples alike, so that each run looks at other sectors. */
uint64_t sample_offset(uint64_t length, uint64_t index, uint64_t seed);

/* The longest stretch that the first `count` samples can have left out. The count is not 0. */
uint64_t samples_gap(uint64_t length, uint64_t count);

/* Stretches of positions that take turns, so that the starts of all of them are read first. */
struct area {
    span_list stretches;
    uint64_t bytes, longest;
};

void area_add(struct area *area, uint64_t from, uint64_t to);

/* Adds what is in any of the spans, or else what is in none of them and below `end`. */
void area_add_union(struct area *area, span_list spans);
void area_add_rest(struct area *area, span_list spans, uint64_t end);

/* Empty if that turn's stretch has ended. */
struct span area_piece(const struct area *area, uint64_t turn, uint64_t piece);

/* Samples take turns too. False if this one lies within the first `depth` bytes of its stretch. */
bool area_sample(const struct area *area, uint64_t turn, uint64_t seed, uint64_t depth,
                 uint64_t *position);

#endif
