/* Work done over time, in bounded memory: when the cells run out, each pair becomes one. */
#ifndef RAWIO_RESULT_SERIES_H
#define RAWIO_RESULT_SERIES_H

#include "base/memory.h"
#include "base/schema.h"
#include "result/latency_series.h"

#define SERIES_CELLS 512
#define SERIES_FIRST_INTERVAL_NS UINT64_C(10000000)

struct series_point {
    uint64_t ios;
    uint64_t bytes;
};

/* What a worker fills. Starts zeroed, and holds no pointer. */
struct timeline {
    unsigned doublings;
    unsigned used;
    struct series_point cells[SERIES_CELLS];
};

struct time_span {
    uint64_t from_ns, to_ns;
};

/* What a result stores. Point i starts i intervals after the start; the last may be cut short. */
struct series {
    uint64_t interval_ns;
    uint64_t span_ns;   /* from the start to the last completion, without the final flush */
    uint64_t loaded_ns; /* until the first worker had done its share, and the load fell */
    LIST(struct series_point) points;
    struct latency_series latency;
    LIST(struct time_span) flushes; /* slow ones that ended a loop or another load; none overlap */
};

struct cliff {
    uint64_t at_bytes;
    double at_seconds;
    double before_kib_per_s; /* 0: no cliff */
    double after_kib_per_s;
};

extern const struct schema series_schema, cliff_schema;

/* Counts work that finished `at_ns` after the start. */
void timeline_add(struct timeline *timeline, uint64_t at_ns, struct series_point work);

/* Adds another timeline, whose start was `delay_ns` later. */
void timeline_merge(struct timeline *into, const struct timeline *from, uint64_t delay_ns);

void series_from_timeline(struct series *series, const struct timeline *timeline, uint64_t span_ns);

/* Continues the series with a later run's, leaving out the pause between them. */
void series_append(struct series *series, const struct series *later);

/* Keeps the part that lies within the series. */
void series_add_flush(struct series *series, struct time_span flush);

/* How much of the time between two times was spent in those flushes. */
double series_flushing_between(const struct series *series, double from_ns, double to_ns);

/* The work done between two times, taking it as even within an interval. */
double series_bytes_between(const struct series *series, double from_ns, double to_ns);
double series_ios_between(const struct series *series, double from_ns, double to_ns);

#endif
