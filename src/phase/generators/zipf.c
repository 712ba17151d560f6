#include "phase/generators/zipf.h"

#include <math.h>

/* Weights that add up to the number of bands. */
static void weigh_bands(struct zipf *zipf, double *weights)
{
    double total = 0;
    unsigned bits;
    for (uint64_t first; (first = zipf_band_start(zipf->bands, &bits)) <= zipf->count;)
        total += weights[zipf->bands++] = ldexp(pow((double)first, -zipf->theta), (int)bits);
    for (uint32_t i = 0; i < zipf->bands; i++)
        weights[i] *= zipf->bands / total;
}

/* Each light band's column is topped up from a heavy band, which may then be light itself. */
static void fill_columns(struct zipf *zipf, double *weights)
{
    uint32_t light[ZIPF_MOST_BANDS], heavy[ZIPF_MOST_BANDS], lights = 0, heavies = 0;
    for (uint32_t i = 0; i < zipf->bands; i++) {
        zipf->columns[i] = (struct zipf_column){UINT32_MAX, i};
        *(weights[i] < 1 ? &light[lights++] : &heavy[heavies++]) = i;
    }
    while (lights > 0 && heavies > 0) {
        uint32_t taker = light[--lights], giver = heavy[heavies - 1];
        zipf->columns[taker] = (struct zipf_column){(uint32_t)(weights[taker] * 0x1p32), giver};
        weights[giver] -= 1 - weights[taker];
        if (weights[giver] < 1)
            light[lights++] = heavy[--heavies];
    }
}

void zipf_init(struct zipf *zipf, uint64_t count, double theta)
{
    double weights[ZIPF_MOST_BANDS];
    zipf->count = count;
    zipf->theta = theta;
    zipf->bands = 0;
    zipf->always_kept = (uint32_t)(pow(1 + 1.0 / (1 << ZIPF_STEP_BITS), -theta) * UINT32_MAX);
    weigh_bands(zipf, weights);
    fill_columns(zipf, weights);
}

bool zipf_keeps(const struct zipf *zipf, uint64_t first, uint64_t rank, uint32_t draw)
{
    return rank == first || draw < pow((double)first / (double)rank, zipf->theta) * 0x1p32;
}
