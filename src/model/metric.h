/* The figures of a result, in the one table that text, CSV and HTML are drawn from. */
#ifndef RAWIO_MODEL_METRIC_H
#define RAWIO_MODEL_METRIC_H

#include "base/units.h"
#include "model/result.h"

/* In the order of their CSV columns, which is a promise. A new one gets the last column. */
enum metric_id {
    METRIC_KIB_PER_S,
    METRIC_USER,
    METRIC_SYS,
    METRIC_TOTAL,
    METRIC_IOS,
    METRIC_IOPS,
    METRIC_BYTES,
    METRIC_SECONDS,
    METRIC_DEPTH,
    METRIC_MIN,
    METRIC_MEAN,
    METRIC_P50,
    METRIC_P90,
    METRIC_P99,
    METRIC_P999,
    METRIC_MAX,
    METRIC_SERVICE_P50,
    METRIC_SERVICE_P99,
    METRIC_SERVICE_MAX,
    METRIC_FLUSH_P50,
    METRIC_FLUSH_P99,
    METRIC_FLUSH_MAX,
    METRIC_FLUSH_SECONDS,
    METRIC_SPREAD_MEAN, /* these four are in the unit of metric_of_speed() */
    METRIC_SPREAD_DEVIATION,
    METRIC_SPREAD_LOW,
    METRIC_SPREAD_HIGH,
    METRIC_CLIFF_AT,
    METRIC_CLIFF_BEFORE,
    METRIC_CLIFF_AFTER,
    METRIC_COUNT
};

enum unit_kind {
    UNIT_KIB_PER_S,
    UNIT_PERCENT,
    UNIT_COUNT,
    UNIT_PER_S,
    UNIT_BYTES,
    UNIT_SECONDS,
    UNIT_NS,
    UNIT_NUMBER
};

struct metric {
    const char *key;     /* in CSV */
    const char *heading; /* in a table */
    enum unit_kind unit;
    size_t offset; /* in struct result */
    bool whole;    /* a uint64_t, not a double */
    bool optional; /* 0 means "not known" */
};

extern const struct metric metrics[METRIC_COUNT];

/* NAN where it is not known. */
double metric_value(const struct result *result, enum metric_id id);

/* As a table shows it: a dash if it is not known, and of bounded width however large. */
struct label figure_label(double value, enum unit_kind unit);
struct label metric_label(const struct result *result, enum metric_id id);

/* K/sec, or for the tests that count operations and not bytes, those. */
enum metric_id metric_of_speed(const struct result *result);

#endif
