/* The lengths of a load's I/Os: one size, a range, or sizes with their shares. */
#ifndef RAWIO_LOAD_RECORD_SIZES_H
#define RAWIO_LOAD_RECORD_SIZES_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define MOST_RECORD (UINT64_C(64) << 20)
#define MOST_TRIM (UINT64_C(1) << 30) /* in a load that needs no buffers */
#define MOST_RECORD_SHARES 16
#define RECORD_TEXT_LIMIT 384

struct record_sizes {
    uint64_t min, max; /* 0: not given */
    unsigned count;    /* of shares; 0 for any length from min to max */
    struct record_share {
        uint64_t bytes;
        double pct; /* of the I/Os */
    } shares[MOST_RECORD_SHARES];
};

/* "4k", "4k-32k" or "4k/70:64k/30". Fails with ERROR_USAGE. */
bool record_sizes_parse(const char *text, struct record_sizes *sizes, struct error *error);

/* As record_sizes_parse() takes it. */
void record_sizes_format(const struct record_sizes *sizes, char text[RECORD_TEXT_LIMIT]);

double record_sizes_mean(const struct record_sizes *sizes);

/* The greatest number that divides the two ends and every share's size. */
uint64_t record_sizes_divisor(const struct record_sizes *sizes);

#endif
