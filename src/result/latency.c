#include "result/latency.h"

#include <stdlib.h>

#include "base/arith.h"

static const struct field bucket_fields[] = {
    FIELD(struct bucket, ns, FIELD_REQUIRED),
    FIELD(struct bucket, count, FIELD_REQUIRED),
};
static const struct schema bucket_schema = SCHEMA(struct bucket, bucket_fields);

static const struct field latency_fields[] = {
    FIELD(struct latency, min, FIELD_OPTIONAL),
    FIELD(struct latency, mean, FIELD_OPTIONAL),
    FIELD(struct latency, p50, FIELD_OPTIONAL),
    FIELD(struct latency, p90, FIELD_OPTIONAL),
    FIELD(struct latency, p95, FIELD_OPTIONAL),
    FIELD(struct latency, p99, FIELD_OPTIONAL),
    FIELD(struct latency, p999, FIELD_OPTIONAL),
    FIELD(struct latency, p9999, FIELD_OPTIONAL),
    FIELD(struct latency, max, FIELD_OPTIONAL),
    LIST_FIELD(struct latency, buckets, bucket_schema, FIELD_OPTIONAL | FIELD_ROWS),
};
const struct schema latency_schema = SCHEMA(struct latency, latency_fields);

void latency_from_histogram(struct latency *latency, const struct histogram *histogram)
{
    schema_free(&latency_schema, latency);
    uint64_t count = histogram_count(histogram);
    if (count == 0)
        return;
    /* A clock too coarse for the call reads 0, which here would mean "not known". */
    latency->min = max_u64(1, histogram_min(histogram));
    latency->mean = max_u64(1, (uint64_t)(histogram_total(histogram) / (double)count));
    static const double percents[] = {50, 90, 95, 99, 99.9, 99.99};
    uint64_t *const figures[] = {&latency->p50, &latency->p90,  &latency->p95,
                                 &latency->p99, &latency->p999, &latency->p9999};
    uint64_t ns[COUNT_OF(percents)];
    histogram_percentiles(histogram, percents, COUNT_OF(percents), ns);
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        *figures[i] = max_u64(1, ns[i]);
    latency->max = max_u64(1, histogram->max);
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        if (histogram->buckets[i] > 0)
            *LIST_ADD(latency->buckets) =
                (struct bucket){histogram_bucket_middle(i), histogram->buckets[i]};
}

void latency_add_to_histogram(const struct latency *latency, struct histogram *histogram)
{
    FOR_EACH (const struct bucket, bucket, latency->buckets) {
        histogram->buckets[histogram_bucket(bucket->ns)] += bucket->count;
        histogram->sum += latency->mean * bucket->count;
    }
    if (latency->buckets.count > 0) {
        histogram->max = max_u64(histogram->max, latency->max);
        histogram->inverted_min = max_u64(histogram->inverted_min, ~latency->min);
    }
}

void latency_complete(struct latency *latency)
{
    if (latency->p95 > 0 || latency->buckets.count == 0)
        return;
    struct histogram *histogram = memory_zeroed(1, sizeof *histogram);
    latency_add_to_histogram(latency, histogram);
    latency->p95 = histogram_percentile(histogram, 95);
    latency->p9999 = histogram_percentile(histogram, 99.99);
    free(histogram);
}

void latency_merge(struct latency *into, const struct latency *from)
{
    if (into->buckets.count + from->buckets.count == 0) {
        schema_free(&latency_schema, into);
        return;
    }
    struct histogram *histogram = memory_zeroed(1, sizeof *histogram);
    latency_add_to_histogram(into, histogram);
    latency_add_to_histogram(from, histogram);
    latency_from_histogram(into, histogram);
    free(histogram);
}
