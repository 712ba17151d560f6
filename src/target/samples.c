#include "target/samples.h"

#include "base/arith.h"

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
