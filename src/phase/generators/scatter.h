/* A keyed permutation of the numbers below a count, quick enough to use for every I/O. */
#ifndef RAWIO_PHASE_GENERATORS_SCATTER_H
#define RAWIO_PHASE_GENERATORS_SCATTER_H

#include "base/compiler.h"
#include "base/random.h"

#define SCATTER_ROUNDS 3

struct scatter {
    uint64_t count, mask;
    unsigned shift;
    uint64_t factors[SCATTER_ROUNDS], addends[SCATTER_ROUNDS];
};

static inline void scatter_init(struct scatter *scatter, uint64_t count, struct random key)
{
    unsigned bits = 64U - (unsigned)__builtin_clzll((count - 1) | 1);
    scatter->count = count;
    scatter->mask = UINT64_MAX >> (64 - bits);
    scatter->shift = (bits + 1) / 2;
    for (unsigned i = 0; i < SCATTER_ROUNDS; i++) {
        scatter->factors[i] = random_next(&key) | 1;
        scatter->addends[i] = random_next(&key);
    }
}

static ALWAYS_INLINE uint64_t scatter_round(const struct scatter *scatter, unsigned round,
                                            uint64_t number)
{
    number = (number * scatter->factors[round] + scatter->addends[round]) & scatter->mask;
    return number ^ number >> scatter->shift;
}

/* Each round permutes a range of a power of two; walking on returns to ours. */
static ALWAYS_INLINE uint64_t scatter_map(const struct scatter *scatter, uint64_t number)
{
    do {
        number =
            scatter_round(scatter, 2, scatter_round(scatter, 1, scatter_round(scatter, 0, number)));
    } while (number >= scatter->count);
    return number;
}

#endif
