/* A histogram as results store it: a summary, and the buckets that are not empty. */
#ifndef RAWIO_RESULT_LATENCY_H
#define RAWIO_RESULT_LATENCY_H

#include "base/histogram.h"
#include "base/memory.h"
#include "base/schema.h"

struct bucket {
    uint64_t ns; /* the middle */
    uint64_t count;
};

/* In nanoseconds. A figure that is 0 is not known: Bonnie++ gives only the maximum. */
struct latency {
    uint64_t min, mean, p50, p90, p95, p99, p999, p9999, max;
    LIST(struct bucket) buckets;
};

extern const struct schema latency_schema;

/* Replaces what the latency held. */
void latency_from_histogram(struct latency *latency, const struct histogram *histogram);
void latency_add_to_histogram(const struct latency *latency, struct histogram *histogram);

/* Takes p95 and p99.99 from the buckets where a file has left them out. */
void latency_complete(struct latency *latency);

/* Adds the buckets, then takes the percentiles again. */
void latency_merge(struct latency *into, const struct latency *from);

#endif
