/* Latencies in log-linear buckets: 64 a doubling, so a bucket's middle is within 0.8%. */
#ifndef RAWIO_BASE_HISTOGRAM_H
#define RAWIO_BASE_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

#define HISTOGRAM_STEP_BITS 6
#define HISTOGRAM_RANGE_BITS 44 /* 4.8 hours; longer ones share the last bucket */
#define HISTOGRAM_BUCKETS ((HISTOGRAM_RANGE_BITS - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS)

/* Starts zeroed. Holds no pointer, so it may live in shared memory. */
struct histogram {
    uint64_t sum; /* may wrap; histogram_total() does not */
    uint64_t max;
    uint64_t inverted_min; /* ~min, so that zero means none yet */
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

static inline unsigned histogram_bucket(uint64_t ns)
{
    if (UNLIKELY(ns >> HISTOGRAM_RANGE_BITS))
        return HISTOGRAM_BUCKETS - 1;
    unsigned top_bit = 63U ^ (unsigned)__builtin_clzll(ns | 1U << HISTOGRAM_STEP_BITS);
    unsigned shift = top_bit - HISTOGRAM_STEP_BITS;
    return (shift << HISTOGRAM_STEP_BITS) + (unsigned)(ns >> shift);
}

static inline void histogram_add_many(struct histogram *histogram, uint64_t ns, uint64_t count)
{
    histogram->buckets[histogram_bucket(ns)] += count;
    histogram->sum += ns * count;
    if (UNLIKELY(ns > histogram->max))
        histogram->max = ns;
    if (UNLIKELY(~ns > histogram->inverted_min))
        histogram->inverted_min = ~ns;
}

static inline void histogram_add(struct histogram *histogram, uint64_t ns)
{
    histogram_add_many(histogram, ns, 1);
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* What was added between two copies of a histogram. Its ends are known to within a bucket. */
void histogram_since(struct histogram *change, const struct histogram *now,
                     const struct histogram *before);

uint64_t histogram_count(const struct histogram *histogram);
double histogram_total(const struct histogram *histogram);
uint64_t histogram_min(const struct histogram *histogram);
uint64_t histogram_bucket_middle(unsigned bucket);

/* The nearest-rank percentile, from 0 to 100; 0 for an empty histogram. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

/* Several, in one pass if they ascend. */
void histogram_percentiles(const struct histogram *histogram, const double *percents, size_t count,
                           uint64_t *ns);

#endif
