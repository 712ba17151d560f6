/* Latency over time, in bounded memory: when the intervals run out, each pair becomes one. */
#ifndef RAWIO_RESULT_LATENCY_SERIES_H
#define RAWIO_RESULT_LATENCY_SERIES_H

#include "base/memory.h"
#include "base/schema.h"

#define LATENCY_INTERVALS 64
#define LATENCY_FIRST_INTERVAL_NS UINT64_C(100000000)

/* The I/Os of one interval in one class of latency. There are two classes in a doubling. */
struct latency_cell {
    uint32_t interval; /* counted from 0 */
    uint64_t ns;       /* where the class begins: a power of two, or one and a half times one */
    uint64_t count;
};

/* Only cells that are not empty, in the order of time. */
struct latency_series {
    uint64_t interval_ns;
    LIST(struct latency_cell) cells;
};

extern const struct schema latency_series_schema;

/* Counts I/Os of that latency that finished `at_ns` after the start. */
void latency_series_add(struct latency_series *series, uint64_t at_ns, uint64_t ns, uint64_t count);

/* Adds another series, whose start was `delay_ns` later. */
void latency_series_merge(struct latency_series *into, const struct latency_series *from,
                          uint64_t delay_ns);

#endif
