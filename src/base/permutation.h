/* The numbers below a count, each once, in a random order that needs no memory. */
#ifndef RAWIO_BASE_PERMUTATION_H
#define RAWIO_BASE_PERMUTATION_H

#include "base/random.h"

/* The count is from 1 to 2^62, and `index` is below it. Data that powercut wrote depends on it. */
static inline uint64_t shuffled(uint64_t index, uint64_t count, uint64_t key)
{
    unsigned half = (65U - (unsigned)__builtin_clzll(count)) / 2;
    uint64_t mask = (UINT64_C(1) << half) - 1;
    /* A Feistel network permutes a larger range; walking on returns to ours. */
    do {
        uint64_t left = index >> half, right = index & mask;
        for (uint64_t round = 0; round < 4; round += 2) {
            left ^= random_scramble(key + round * GOLDEN_GAMMA + right) & mask;
            right ^= random_scramble(key + (round + 1) * GOLDEN_GAMMA + left) & mask;
        }
        index = left << half | right;
    } while (index >= count);
    return index;
}

/* The index that shuffled() takes to this number. */
static inline uint64_t unshuffled(uint64_t number, uint64_t count, uint64_t key)
{
    unsigned half = (65U - (unsigned)__builtin_clzll(count)) / 2;
    uint64_t mask = (UINT64_C(1) << half) - 1;
    do {
        uint64_t left = number >> half, right = number & mask;
        for (uint64_t round = 4; round > 0; round -= 2) {
            right ^= random_scramble(key + (round - 1) * GOLDEN_GAMMA + left) & mask;
            left ^= random_scramble(key + (round - 2) * GOLDEN_GAMMA + right) & mask;
        }
        number = left << half | right;
    } while (number >= count);
    return number;
}

#endif
