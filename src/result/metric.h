/* The figures of a result, in the one table that text, CSV and HTML are drawn from. */
#ifndef RAWIO_RESULT_METRIC_H
#define RAWIO_RESULT_METRIC_H

#include "base/units.h"
#include "result/result.h"

#define OP_METRICS 11
#define MOST_CHOSEN_METRICS 20

/* In the order of their CSV columns, which is a promise. */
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
    METRIC_P95,
    METRIC_P9999,
    METRIC_READ, /* the first of the reads' figures; see metric_of_op() */
    METRIC_WRITE = METRIC_READ + OP_METRICS,
    METRIC_ALONE_KIB_PER_S = METRIC_WRITE + OP_METRICS,
    METRIC_ALONE_IOPS,
    METRIC_ALONE_P99,
    METRIC_MIB_PER_S, /* it and those after it have no column by this order */
    METRIC_DEVICE_REQUESTS,
    METRIC_TRIM,
    METRIC_COUNT = METRIC_TRIM + OP_METRICS
};

enum unit_kind {
    UNIT_KIB_PER_S,
    UNIT_MIB_PER_S, /* of a value in KiB a second */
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

/* The same figure of one operation of a mix, if that has it. */
enum metric_id metric_of_op(enum metric_id id, enum io_op op);

/* Its heading; or its name, if an earlier figure has that heading too. */
struct label metric_heading(enum metric_id id);

struct metric_list {
    size_t count;
    enum metric_id ids[MOST_CHOSEN_METRICS];
};

/* Names or keys, divided by commas. Fails with ERROR_USAGE. */
bool metric_list_parse(const char *text, struct metric_list *list, struct error *error);

#endif
