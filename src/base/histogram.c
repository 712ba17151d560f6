#include "base/histogram.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (from->inverted_min == 0)
        return;
    into->sum += from->sum;
    into->max = max_u64(into->max, from->max);
    into->inverted_min = max_u64(into->inverted_min, from->inverted_min);
    /* Only the buckets in use, so that the untouched pages of a worker's stay unmapped. */
    for (unsigned i = histogram_bucket(~from->inverted_min); i <= histogram_bucket(from->max); i++)
        into->buckets[i] += from->buckets[i];
}

void histogram_since(struct histogram *change, const struct histogram *now,
                     const struct histogram *before)
{
    uint64_t least = UINT64_MAX, most = 0;
    memset(change->buckets, 0, sizeof change->buckets);
    for (unsigned i = histogram_bucket(histogram_min(now)); i <= histogram_bucket(now->max); i++)
        if ((change->buckets[i] = now->buckets[i] - before->buckets[i]) > 0) {
            most = min_u64(histogram_bucket_middle(i), now->max);
            least = min_u64(least, most);
        }
    change->sum = now->sum - before->sum;
    change->max = most > 0 && now->max > before->max ? now->max : most;
    change->inverted_min = ~least;
}

uint64_t histogram_count(const struct histogram *histogram)
{
    uint64_t count = 0;
    if (histogram->inverted_min == 0)
        return 0;
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        count += histogram->buckets[i];
    return count;
}

uint64_t histogram_min(const struct histogram *histogram)
{
    return histogram->inverted_min ? ~histogram->inverted_min : 0;
}

uint64_t histogram_bucket_middle(unsigned bucket)
{
    unsigned row = bucket >> HISTOGRAM_STEP_BITS, shift = row ? row - 1 : 0;
    uint64_t start = (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
    return start + (UINT64_C(1) << shift) / 2;
}

/* An hour's backlog under --rate passes 2^64 ns. The buckets then give the total. */
double histogram_total(const struct histogram *histogram)
{
    double rough = 0, sum = (double)histogram->sum;
    if (histogram->inverted_min == 0)
        return sum;
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        if (histogram->buckets[i] > 0)
            rough += (double)histogram->buckets[i] * (double)histogram_bucket_middle(i);
    return rough < 0x1p63 ? sum : rough;
}

void histogram_percentiles(const struct histogram *histogram, const double *percents, size_t count,
                           uint64_t *ns)
{
    uint64_t total = histogram_count(histogram), below = 0;
    unsigned bucket = 0;
    for (size_t i = 0; i < count; i++) {
        /* The allowance keeps 99.9% of 1000 at rank 999, whichever way the product rounds. */
        double exact = ceil((double)total * percents[i] / 100 * (1 - 1e-15));
        ns[i] = histogram->max;
        if (exact >= (double)total)
            continue;
        uint64_t rank = exact > 1 ? (uint64_t)exact : 1;
        if (rank <= below)
            below = bucket = 0;
        while (below + histogram->buckets[bucket] < rank)
            below += histogram->buckets[bucket++];
        ns[i] = max_u64(histogram_min(histogram), min_u64(histogram_bucket_middle(bucket), ns[i]));
    }
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
    uint64_t ns;
    histogram_percentiles(histogram, &percent, 1, &ns);
    return ns;
}
