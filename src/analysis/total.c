#include "analysis/total.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/stats.h"
#include "base/units.h"

#define SUM_POINTS 100
#define SLOW_SHARE 0.8 /* of the median speed */
#define LEAST_IOS 100  /* with fewer, chance alone can make one disk the slower */

static bool has_series(const struct result *row)
{
    return row->series.points.count > 0 && row->series.interval_ns > 0 && row->series.span_ns > 0;
}

double result_working_seconds(const struct result *row)
{
    return has_series(row) ? fmin(seconds_from_ns(row->series.span_ns), row->seconds)
                           : row->seconds;
}

static double late_seconds(struct overlap overlap, const struct result *row)
{
    return (double)(row->started_unix_us - overlap.first_start_us) / 1e6;
}

static uint64_t whole(double value)
{
    return value > 0 ? (uint64_t)fmin(round(value), 0x1p63) : 0;
}

/* A row of a phase that failed may never have started. */
static bool started(const struct result *row)
{
    return row->seconds > 0;
}

struct overlap overlap_of(const struct result *const *rows, size_t count)
{
    struct overlap overlap = {.first_start_us = UINT64_MAX, .to = INFINITY};
    for (size_t i = 0; i < count; i++)
        if (started(rows[i]))
            overlap.first_start_us = min_u64(overlap.first_start_us, rows[i]->started_unix_us);
    for (size_t i = 0; i < count; i++) {
        if (!started(rows[i]))
            return (struct overlap){overlap.first_start_us, 0, 0};
        double late = late_seconds(overlap, rows[i]);
        overlap.from = fmax(overlap.from, late);
        overlap.to = fmin(overlap.to, late + result_working_seconds(rows[i]));
    }
    return overlap;
}

/* Writes count only once flushed, so each part of a run bears its share of the final flush. */
struct rates overlap_rates(struct overlap overlap, const struct result *row)
{
    if (!has_series(row))
        return (struct rates){(double)row->ios / row->seconds,
                              (double)row->bytes / 1024 / row->seconds};
    double per_second = result_working_seconds(row) / row->seconds / (overlap.to - overlap.from);
    double from = (overlap.from - late_seconds(overlap, row)) * 1e9;
    double to = (overlap.to - late_seconds(overlap, row)) * 1e9;
    return (struct rates){per_second * series_ios_between(&row->series, from, to),
                          per_second * series_bytes_between(&row->series, from, to) / 1024};
}

static void add_latencies(struct latency_series *sum, const struct result *const *rows,
                          size_t count, struct overlap span)
{
    for (size_t i = 0; i < count; i++)
        sum->interval_ns = max_u64(sum->interval_ns, rows[i]->series.latency.interval_ns);
    for (size_t i = 0; i < count; i++) {
        const struct latency_series *own = &rows[i]->series.latency;
        double start = late_seconds(span, rows[i]), interval = seconds_from_ns(own->interval_ns);
        FOR_EACH (const struct latency_cell, cell, own->cells) {
            double at = start + (cell->interval + 0.5) * interval;
            if (at >= span.from && at - interval / 2 < span.to)
                latency_series_add(sum, whole((at - span.from) * 1e9), cell->ns, cell->count);
        }
    }
}

/* The series from `from` to `to`, if every row has one. */
static void add_series(struct result *sum, const struct result *const *rows, size_t count,
                       struct overlap span)
{
    schema_free(&series_schema, &sum->series);
    for (size_t i = 0; i < count; i++)
        if (!has_series(rows[i]) || !started(rows[i]))
            return;
    add_latencies(&sum->series.latency, rows, count, span);
    double step = (span.to - span.from) * 1e9 / SUM_POINTS, ios = 0, bytes = 0;
    sum->series.interval_ns = whole(step);
    sum->series.span_ns = whole(step * SUM_POINTS);
    for (int point = 0; point < SUM_POINTS; point++) {
        struct series_point before = {whole(ios), whole(bytes)};
        for (size_t i = 0; i < count; i++) {
            double from = (span.from - late_seconds(span, rows[i])) * 1e9 + point * step;
            ios += series_ios_between(&rows[i]->series, from, from + step);
            bytes += series_bytes_between(&rows[i]->series, from, from + step);
        }
        *LIST_ADD(sum->series.points) =
            (struct series_point){whole(ios) - before.ios, whole(bytes) - before.bytes};
    }
}

/* A figure that is not the storage's spoils the sum, which may be read without its parts. */
static void inherit_warnings(struct result *sum, const struct result *row)
{
    FOR_EACH (const struct warning, warning, row->warnings)
        if (text_equal(warning->code, "cached") || text_equal(warning->code, "unwritten") ||
            text_equal(warning->code, "merged"))
            warning_add_copy(&sum->warnings, warning);
}

static struct result with_key_of(const struct result *first)
{
    struct result sum;
    result_init(&sum, first->test, first->id);
    TEXT_COPY(sum.load, first->load);
    TEXT_COPY(sum.engine, first->engine);
    sum.total = first->total;
    sum.phase = first->phase;
    sum.overlap_seconds = first->overlap_seconds;
    sum.depth = first->depth;
    sum.job = first->job;
    sum.job.offset = sum.job.size = sum.job.load.seed = sum.job.first_record = 0;
    sum.fs = first->fs;
    sum.fs.raw_share_pct = sum.fs.raw_rate = 0;
    sum.host = first->host;
    sum.rank = first->rank;
    sum.complete = true;
    return sum;
}

struct result result_add_up(const struct result *const *rows, size_t count)
{
    struct result sum = with_key_of(rows[0]);
    struct overlap span = {overlap_of(rows, count).first_start_us, 0, 0};
    double end = 0, user = 0, sys = 0, busy = 0;
    for (size_t i = 0; i < count; i++) {
        const struct result *row = rows[i];
        sum.complete &= row->complete;
        sum.workers += row->workers;
        sum.waiting_pct += row->waiting_pct;
        result_add_work(&sum, row);
        inherit_warnings(&sum, row);
        if (!started(row))
            continue;
        end = fmax(end, late_seconds(span, row) + row->seconds);
        span.to = fmax(span.to, late_seconds(span, row) + result_working_seconds(row));
        user += row->user_pct / 100 * row->seconds;
        sys += row->sys_pct / 100 * row->seconds;
        busy += row->achieved_depth * row->seconds;
    }
    if (end == 0)
        return sum;
    sum.started_unix_us = span.first_start_us;
    result_set_times(&sum, whole(end * 1e9), whole(user * 1e9), whole(sys * 1e9));
    sum.achieved_depth = busy / end;
    add_series(&sum, rows, count, span);
    return sum;
}

/* The series does not tell reads from writes, so each keeps its share of the row's work. */
static void add_op_rates(struct op_figures *sum, const struct op_figures *op,
                         const struct result *row, struct rates rates)
{
    if (op->ios == 0)
        return;
    sum->iops += rates.iops * (double)op->ios / (double)row->ios;
    sum->kib_per_s += rates.kib_per_s * (double)op->bytes / (double)row->bytes;
}

void result_keep_to_overlap(struct result *sum, const struct result *const *rows, size_t count)
{
    struct overlap overlap = overlap_of(rows, count);
    double none = overlap.to > overlap.from ? 0 : NAN;
    sum->seconds = sum->iops = sum->kib_per_s = sum->achieved_depth = none;
    sum->user_pct = sum->sys_pct = sum->total_pct = none;
    FOR_EACH_MIX_OP (op)
        sum->of[op].iops = sum->of[op].kib_per_s = none;
    schema_free(&series_schema, &sum->series);
    if (isnan(none))
        return;
    sum->seconds = overlap.to - overlap.from;
    sum->started_unix_us = overlap.first_start_us + whole(overlap.from * 1e6);
    for (size_t i = 0; i < count; i++) {
        const struct result *row = rows[i];
        struct rates rates = overlap_rates(overlap, row);
        sum->iops += rates.iops;
        sum->kib_per_s += rates.kib_per_s;
        FOR_EACH_MIX_OP (op)
            add_op_rates(&sum->of[op], &row->of[op], row, rates);
        sum->user_pct += row->user_pct;
        sum->sys_pct += row->sys_pct;
        sum->total_pct += row->total_pct;
        sum->waiting_pct += row->waiting_pct;
        sum->achieved_depth += row->achieved_depth;
    }
    add_series(sum, rows, count, overlap);
}

struct result total_of(const struct result *const *rows, size_t count)
{
    struct result total = result_add_up(rows, count);
    struct overlap overlap = overlap_of(rows, count);
    TEXT_COPY(total.id, "total");
    total.total = true;
    if (overlap.to > overlap.from)
        result_keep_to_overlap(&total, rows, count);
    return total;
}

static bool are_alike(const struct result *a, const struct result *b)
{
    return a->complete && b->complete && a->target.kind == b->target.kind &&
           a->target.size_bytes == b->target.size_bytes &&
           text_equal(a->target.model, b->target.model);
}

/* What they share may serve them unevenly, which is no fault of a disk that is fast alone. */
static double own_speed(const struct result *row)
{
    return row->alone.iops > 0 ? row->alone.kib_per_s : row->kib_per_s;
}

static void flag_if_slow(struct result *row, struct result *const *rows, size_t count)
{
    double *speeds = memory_zeroed(count, sizeof *speeds);
    size_t peers = 0;
    uint64_t most_ios = 0;
    for (size_t i = 0; i < count; i++)
        if (are_alike(row, rows[i])) {
            speeds[peers++] = own_speed(rows[i]);
            most_ios = max_u64(most_ios, rows[i]->ios);
        }
    double usual = most_ios >= LEAST_IOS ? upper_median(speeds, peers) : 0;
    free(speeds);
    if (own_speed(row) < SLOW_SHARE * usual)
        warning_give(&row->warnings, "slow-outlier", BRIEF(.figure = 100 * own_speed(row) / usual),
                     "%s %.0f%% of the %s that is usual among the %zu targets of its model and "
                     "size. %s",
                     row->alone.iops > 0 ? "Even alone it reached only" : "It reached only",
                     floor(100 * own_speed(row) / usual), rate_label(usual * 1024).text, peers,
                     row->alone.iops > 0 ? "Check its link and its SMART data."
                                         : "--alone tells whether it is as slow by itself.");
}

void judge_together(struct result *total, struct result *const *rows, size_t count)
{
    struct alone_figures alone = {0};
    bool all_alone = true;
    for (size_t i = 0; i < count; i++) {
        flag_if_slow(rows[i], rows, count);
        all_alone &= rows[i]->alone.iops > 0;
        alone.iops += rows[i]->alone.iops;
        alone.kib_per_s += rows[i]->alone.kib_per_s;
    }
    if (all_alone)
        total->alone = alone;
}
