/* Where to sample a stretch of a disk, in an order that is even wherever it stops. */
#ifndef RAWIO_TARGET_SAMPLES_H
#define RAWIO_TARGET_SAMPLES_H

#include <stdint.h>

/* Any closer, and it is quicker to read all that lies between them. */
#define CLOSEST_SAMPLES (64 << 10)

/* How many samples lie that close. */
uint64_t samples_wanted(uint64_t length);

/* Below `length`. The seed moves all samples alike, so that each run looks at other places. */
uint64_t sample_offset(uint64_t length, uint64_t index, uint64_t seed);

/* The longest stretch that the first `count` samples can have left out. The count is not 0. */
uint64_t samples_gap(uint64_t length, uint64_t count);

#endif
