/*
 * Ranks from 1 to a count, each as likely as rank^-theta: exactly, for any count, from a small
 * table. Ranks are grouped in bands, 16 to a doubling. A band is drawn by Walker's alias method as
 * if all its ranks were as likely as its first, and the excess is then rejected.
 */
#ifndef RAWIO_PHASE_GENERATORS_ZIPF_H
#define RAWIO_PHASE_GENERATORS_ZIPF_H

#include <stdbool.h>

#include "base/compiler.h"
#include "base/random.h"

#define ZIPF_STEP_BITS 4
#define ZIPF_MOST_BANDS 1024

struct zipf {
    uint64_t count;
    double theta;
    uint32_t bands;
    uint32_t always_kept; /* a draw below this is kept for any rank */
    struct zipf_column {
        uint32_t own; /* a draw from here up takes the alias */
        uint32_t alias;
    } columns[ZIPF_MOST_BANDS];
};

void zipf_init(struct zipf *zipf, uint64_t count, double theta);

bool zipf_keeps(const struct zipf *zipf, uint64_t first, uint64_t rank, uint32_t draw);

/* Band 0 holds rank 1. It has 2^*width_bits ranks. */
static ALWAYS_INLINE uint64_t zipf_band_start(uint32_t band, unsigned *width_bits)
{
    unsigned row = ++band >> ZIPF_STEP_BITS;
    *width_bits = row - (row > 0);
    return (uint64_t)(band - (*width_bits << ZIPF_STEP_BITS)) << *width_bits;
}

static ALWAYS_INLINE uint64_t zipf_next(const struct zipf *zipf, struct random *random)
{
    for (;;) {
        uint64_t draw = random_next(random), within = random_next(random);
        uint32_t column = (uint32_t)((draw >> 32) * zipf->bands >> 32);
        struct zipf_column entry = zipf->columns[column];
        uint32_t aliased = -(uint32_t)((uint32_t)draw >= entry.own);
        unsigned bits;
        uint64_t first = zipf_band_start(column ^ ((column ^ entry.alias) & aliased), &bits);
        uint64_t rank = first + (within >> 1 >> (63 - bits));
        if (!UNLIKELY(rank > zipf->count) && (!UNLIKELY((uint32_t)within >= zipf->always_kept) ||
                                              zipf_keeps(zipf, first, rank, (uint32_t)within)))
            return rank;
    }
}

#endif
