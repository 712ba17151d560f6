#include "result/metric.h"

#include <math.h>
#include <string.h>

/* clang-format off */
#define METRIC(key, heading, unit, member, optional) \
    {key, heading, unit, offsetof(struct result, member), \
     _Generic(MEMBER_OF(struct result, member), uint64_t: true, double: false), optional}
#define OP_METRIC_ROWS(name, op) \
    METRIC(name "_kib_per_s", "K/sec", UNIT_KIB_PER_S, of[op].kib_per_s, true), \
    METRIC(name "_iops", "IOPS", UNIT_PER_S, of[op].iops, true), \
    METRIC(name "_ios", "I/Os", UNIT_COUNT, of[op].ios, true), \
    METRIC(name "_bytes", "Moved", UNIT_BYTES, of[op].bytes, true), \
    METRIC(name "_latency_mean_ns", "mean", UNIT_NS, of[op].latency_ns.mean, true), \
    METRIC(name "_latency_p50_ns", "p50", UNIT_NS, of[op].latency_ns.p50, true), \
    METRIC(name "_latency_p95_ns", "p95", UNIT_NS, of[op].latency_ns.p95, true), \
    METRIC(name "_latency_p99_ns", "p99", UNIT_NS, of[op].latency_ns.p99, true), \
    METRIC(name "_latency_p999_ns", "p99.9", UNIT_NS, of[op].latency_ns.p999, true), \
    METRIC(name "_latency_p9999_ns", "p99.99", UNIT_NS, of[op].latency_ns.p9999, true), \
    METRIC(name "_latency_max_ns", "max", UNIT_NS, of[op].latency_ns.max, true)
/* clang-format on */

const struct metric metrics[METRIC_COUNT] = {
    METRIC("kib_per_s", "K/sec", UNIT_KIB_PER_S, kib_per_s, false),
    METRIC("user_pct", "%User", UNIT_PERCENT, user_pct, false),
    METRIC("sys_pct", "%Sys", UNIT_PERCENT, sys_pct, false),
    METRIC("total_pct", "%Total", UNIT_PERCENT, total_pct, false),
    METRIC("ios", "I/Os", UNIT_COUNT, ios, false),
    METRIC("iops", "IOPS", UNIT_PER_S, iops, false),
    METRIC("bytes", "Moved", UNIT_BYTES, bytes, false),
    METRIC("seconds", "Seconds", UNIT_SECONDS, seconds, false),
    METRIC("achieved_depth", "Depth", UNIT_NUMBER, achieved_depth, false),
    METRIC("latency_min_ns", "min", UNIT_NS, latency_ns.min, true),
    METRIC("latency_mean_ns", "mean", UNIT_NS, latency_ns.mean, true),
    METRIC("latency_p50_ns", "p50", UNIT_NS, latency_ns.p50, true),
    METRIC("latency_p90_ns", "p90", UNIT_NS, latency_ns.p90, true),
    METRIC("latency_p99_ns", "p99", UNIT_NS, latency_ns.p99, true),
    METRIC("latency_p999_ns", "p99.9", UNIT_NS, latency_ns.p999, true),
    METRIC("latency_max_ns", "max", UNIT_NS, latency_ns.max, true),
    METRIC("service_p50_ns", "p50", UNIT_NS, service_ns.p50, true),
    METRIC("service_p99_ns", "p99", UNIT_NS, service_ns.p99, true),
    METRIC("service_max_ns", "max", UNIT_NS, service_ns.max, true),
    METRIC("flush_p50_ns", "p50", UNIT_NS, flush_ns.p50, true),
    METRIC("flush_p99_ns", "p99", UNIT_NS, flush_ns.p99, true),
    METRIC("flush_max_ns", "max", UNIT_NS, flush_ns.max, true),
    METRIC("flush_seconds", "Final flush", UNIT_SECONDS, flush_seconds, true),
    METRIC("spread_mean", "Mean", UNIT_KIB_PER_S, spread.mean, true),
    METRIC("spread_deviation", "Deviation", UNIT_KIB_PER_S, spread.deviation, false),
    METRIC("spread_low", "Low", UNIT_KIB_PER_S, spread.low, false),
    METRIC("spread_high", "High", UNIT_KIB_PER_S, spread.high, false),
    METRIC("cliff_at_bytes", "Cliff at", UNIT_BYTES, cliff.at_bytes, true),
    METRIC("cliff_before_kib_per_s", "Before", UNIT_KIB_PER_S, cliff.before_kib_per_s, true),
    METRIC("cliff_after_kib_per_s", "After", UNIT_KIB_PER_S, cliff.after_kib_per_s, false),
    METRIC("latency_p95_ns", "p95", UNIT_NS, latency_ns.p95, true),
    METRIC("latency_p9999_ns", "p99.99", UNIT_NS, latency_ns.p9999, true),
    OP_METRIC_ROWS("read", IO_READ),
    OP_METRIC_ROWS("write", IO_WRITE),
    METRIC("alone_kib_per_s", "K/sec", UNIT_KIB_PER_S, alone.kib_per_s, true),
    METRIC("alone_iops", "IOPS", UNIT_PER_S, alone.iops, true),
    METRIC("alone_p99_ns", "p99", UNIT_NS, alone.p99_ns, true),
    METRIC("mib_per_s", "MiB/s", UNIT_MIB_PER_S, kib_per_s, false),
    METRIC("device_requests", "Requests", UNIT_COUNT, device_requests, true),
    OP_METRIC_ROWS("trim", IO_TRIM),
};

static bool applies(const struct result *result, enum metric_id id)
{
    if (id >= METRIC_SPREAD_MEAN && id <= METRIC_SPREAD_HIGH)
        return result->spread.runs > 0;
    if (id >= METRIC_CLIFF_AT && id <= METRIC_CLIFF_AFTER)
        return result->cliff.before_kib_per_s > 0;
    return true;
}

double metric_value(const struct result *result, enum metric_id id)
{
    const struct metric *metric = &metrics[id];
    const void *member = (const char *)result + metric->offset;
    double value = metric->whole ? (double)*(const uint64_t *)member : *(const double *)member;
    /* A pasted table has no elapsed time, and its counts are 0 where it gave none. */
    bool zero_is_unknown = metric->optional || (metric->whole && isnan(result->seconds));
    if (!isfinite(value) || (value == 0 && zero_is_unknown) || !applies(result, id))
        return NAN;
    return value;
}

/* Gives up the decimals, and then all but the leading digits, to stay within the width. */
static struct label bounded_label(double value, int decimals, size_t width)
{
    struct label label;
    if (text_format(label.text, width + 1, "%.*f", decimals, value) ||
        text_format(label.text, width + 1, "%.0f", value))
        return label;
    if (!text_format(label.text, width + 1, "%.2e", value) &&
        !text_format(label.text, width + 1, "%.0e", value))
        TEXT_COPY(label.text, "?");
    return label;
}

struct label figure_label(double value, enum unit_kind unit)
{
    if (!isfinite(value))
        return (struct label){"-"};
    switch (unit) {
    case UNIT_KIB_PER_S:
        return bounded_label(value, 1, 10);
    case UNIT_MIB_PER_S:
        return bounded_label(value / 1024, value < 102.4 ? 3 : value < 10240 ? 2 : 1, 9);
    case UNIT_PERCENT:
        return bounded_label(value, 1, 6);
    case UNIT_COUNT:
        return bounded_label(value, 0, 11);
    case UNIT_PER_S:
        return bounded_label(value, value < 99.95, 9);
    case UNIT_BYTES:
        return value >= 0 && value < 0x1p64 ? size_label((uint64_t)value)
                                            : bounded_label(value, 0, 9);
    case UNIT_NS:
        return value >= 0 && value < 99999e9 ? latency_label(value) : (struct label){"?"};
    default:
        return bounded_label(value, value < 0.1 ? 3 : 2, 8);
    }
}

struct label metric_label(const struct result *result, enum metric_id id)
{
    return figure_label(metric_value(result, id), metrics[id].unit);
}

enum metric_id metric_of_speed(const struct result *result)
{
    return fs_test_counts_operations(result->test) ? METRIC_IOPS : METRIC_KIB_PER_S;
}

enum metric_id metric_of_op(enum metric_id id, enum io_op op)
{
    static const enum metric_id firsts[] = {METRIC_READ, METRIC_WRITE, METRIC_TRIM};
    _Static_assert(COUNT_OF(firsts) == MIX_OPS, "each operation needs its OP_METRIC_ROWS");
    enum metric_id first = firsts[op];
    for (enum metric_id own = first; own < first + OP_METRICS; own++)
        if (text_equal(strchr(metrics[own].key, '_') + 1, metrics[id].key))
            return own;
    return id;
}

/* As --columns takes it: the key without "latency_" and "_ns", as in p99 and read_p99. */
static struct label metric_name(enum metric_id id)
{
    const char *key = metrics[id].key, *word = strstr(key, "latency_");
    struct label name;
    TEXT_FORMAT(name.text, "%.*s%s", word ? (int)(word - key) : 0, key,
                word ? word + strlen("latency_") : key);
    if (metrics[id].unit == UNIT_NS)
        name.text[strlen(name.text) - strlen("_ns")] = '\0';
    return name;
}

struct label metric_heading(enum metric_id id)
{
    for (enum metric_id earlier = 0; earlier < id; earlier++)
        if (text_equal(metrics[earlier].heading, metrics[id].heading))
            return metric_name(id);
    struct label heading;
    TEXT_COPY(heading.text, metrics[id].heading);
    return heading;
}

static bool add_metric(const char *name, struct metric_list *list, struct error *error)
{
    if (list->count == MOST_CHOSEN_METRICS)
        return FAIL(error, ERROR_USAGE, "a table has at most %d figures", MOST_CHOSEN_METRICS);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (text_equal(name, metric_name(id).text) || text_equal(name, metrics[id].key) ||
            text_equal(name, metric_heading(id).text)) {
            list->ids[list->count++] = id;
            return true;
        }
    error_set(error, ERROR_USAGE, 0, "'%s' is not one of ", name);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        error_append(error, "%s%s", id ? ", " : "", metric_name(id).text);
    return false;
}

bool metric_list_parse(const char *text, struct metric_list *list, struct error *error)
{
    list->count = 0;
    for (;; text++) {
        struct label name;
        size_t length = strcspn(text, ",");
        TEXT_FORMAT(name.text, "%.*s", (int)length, text);
        if (!add_metric(name.text, list, error))
            return false;
        if (!*(text += length))
            return true;
    }
}
