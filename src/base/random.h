/* Seeded pseudo-random numbers: quick, and the same on every processor. */
#ifndef RAWIO_BASE_RANDOM_H
#define RAWIO_BASE_RANDOM_H

#include <stdint.h>

#include "base/arith.h"

#define GOLDEN_GAMMA UINT64_C(0x9e3779b97f4a7c15)

struct random {
    uint64_t state;
};

/* A one-to-one scramble with SplitMix64's constants. The data format depends on it. */
static inline uint64_t random_scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* Streams of one seed, such as one for each worker, are independent. */
static inline struct random random_stream(uint64_t seed, uint64_t stream)
{
    return (struct random){random_scramble(random_scramble(seed + GOLDEN_GAMMA) + stream)};
}

static inline uint64_t random_next(struct random *random)
{
    uint64_t low, state = random->state += GOLDEN_GAMMA;
    uint64_t high = multiply_wide(state, state ^ UINT64_C(0xd1342543de82ef95), &low);
    return high ^ low;
}

/* Uniform in [0, bound), with no division. */
static inline uint64_t random_below(struct random *random, uint64_t bound)
{
    uint64_t low;
    return multiply_wide(random_next(random), bound, &low);
}

/* Uniform in [0, 1), from the top 53 of 64 random bits. */
static inline double random_fraction(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-53;
}

/* Differs from call to call, and between processes and hosts. */
uint64_t random_fresh(void);

/* Seeds stay below 2^53, so that a JSON reader which holds numbers as doubles keeps them. */
static inline uint64_t random_seed_from(uint64_t bits)
{
    return bits >> 16;
}

#endif
