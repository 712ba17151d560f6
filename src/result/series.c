#include "result/series.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"

static const struct field point_fields[] = {
    FIELD(struct series_point, ios, FIELD_REQUIRED),
    FIELD(struct series_point, bytes, FIELD_REQUIRED),
};
static const struct schema point_schema = SCHEMA(struct series_point, point_fields);

static const struct field span_fields[] = {
    FIELD(struct time_span, from_ns, FIELD_REQUIRED),
    FIELD(struct time_span, to_ns, FIELD_REQUIRED),
};
static const struct schema span_schema = SCHEMA(struct time_span, span_fields);

static const struct field series_fields[] = {
    FIELD(struct series, interval_ns, 0),
    FIELD(struct series, span_ns, 0),
    FIELD(struct series, loaded_ns, 0),
    LIST_FIELD(struct series, points, point_schema, FIELD_ROWS),
    OBJECT_FIELD(struct series, latency, latency_series_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct series, flushes, span_schema, FIELD_ROWS | FIELD_OPTIONAL),
};
const struct schema series_schema = SCHEMA(struct series, series_fields);

static const struct field cliff_fields[] = {
    FIELD(struct cliff, at_bytes, 0),
    FIELD(struct cliff, at_seconds, 0),
    FIELD(struct cliff, before_kib_per_s, 0),
    FIELD(struct cliff, after_kib_per_s, 0),
};
const struct schema cliff_schema = SCHEMA(struct cliff, cliff_fields);

static uint64_t timeline_interval(const struct timeline *timeline)
{
    return SERIES_FIRST_INTERVAL_NS << timeline->doublings;
}

static void add_point(struct series_point *into, struct series_point work)
{
    into->ios += work.ios;
    into->bytes += work.bytes;
}

static void coarsen(struct timeline *timeline)
{
    for (unsigned i = 1; i < SERIES_CELLS; i++) {
        add_point(&timeline->cells[i / 2], timeline->cells[i]);
        timeline->cells[i] = (struct series_point){0};
    }
    timeline->doublings++;
    timeline->used = (timeline->used + 1) / 2;
}

void timeline_add(struct timeline *timeline, uint64_t at_ns, struct series_point work)
{
    while (at_ns / timeline_interval(timeline) >= SERIES_CELLS)
        coarsen(timeline);
    unsigned cell = (unsigned)(at_ns / timeline_interval(timeline));
    add_point(&timeline->cells[cell], work);
    if (cell >= timeline->used)
        timeline->used = cell + 1;
}

void timeline_merge(struct timeline *into, const struct timeline *from, uint64_t delay_ns)
{
    while (into->doublings < from->doublings)
        coarsen(into);
    for (unsigned i = 0; i < from->used; i++)
        timeline_add(into, delay_ns + i * timeline_interval(from), from->cells[i]);
}

void series_from_timeline(struct series *series, const struct timeline *timeline, uint64_t span_ns)
{
    schema_free(&series_schema, series);
    if (timeline->used == 0 || span_ns == 0)
        return;
    /* A span that ends in a hang goes on past the last work. */
    struct timeline whole = *timeline;
    timeline_add(&whole, span_ns - 1, (struct series_point){0});
    series->interval_ns = timeline_interval(&whole);
    series->span_ns = series->loaded_ns = span_ns;
    for (unsigned i = 0; i < whole.used; i++) {
        if (i * series->interval_ns < span_ns)
            LIST_ADD(series->points);
        add_point(&series->points.items[series->points.count - 1], whole.cells[i]);
    }
}

void series_add_flush(struct series *series, struct time_span flush)
{
    size_t apart = 0;
    flush.to_ns = min_u64(flush.to_ns, series->span_ns);
    if (flush.from_ns >= flush.to_ns)
        return;
    FOR_EACH (const struct time_span, other, series->flushes)
        if (other->to_ns < flush.from_ns || other->from_ns > flush.to_ns)
            series->flushes.items[apart++] = *other;
        else
            flush = (struct time_span){min_u64(flush.from_ns, other->from_ns),
                                       max_u64(flush.to_ns, other->to_ns)};
    series->flushes.count = apart;
    *LIST_ADD(series->flushes) = flush;
}

double series_flushing_between(const struct series *series, double from_ns, double to_ns)
{
    double sum = 0;
    FOR_EACH (const struct time_span, flush, series->flushes)
        sum += fmax(0, fmin(to_ns, (double)flush->to_ns) - fmax(from_ns, (double)flush->from_ns));
    return sum;
}

static double work_until(const struct series *series, double ns, bool bytes)
{
    double sum = 0, interval = (double)series->interval_ns;
    for (size_t i = 0; i < series->points.count && (double)i * interval < ns; i++) {
        const struct series_point *point = &series->points.items[i];
        double start = (double)i * interval, end = fmin(start + interval, (double)series->span_ns);
        sum += (double)(bytes ? point->bytes : point->ios) *
               (ns >= end ? 1 : (ns - start) / (end - start));
    }
    return sum;
}

double series_bytes_between(const struct series *series, double from_ns, double to_ns)
{
    return work_until(series, to_ns, true) - work_until(series, from_ns, true);
}

double series_ios_between(const struct series *series, double from_ns, double to_ns)
{
    return work_until(series, to_ns, false) - work_until(series, from_ns, false);
}

/* Rounding the running total, not each point, keeps the sum exact. */
static uint64_t joined_until(const struct series *first, const struct series *later, double ns,
                             bool bytes)
{
    double work =
        work_until(first, ns, bytes) + work_until(later, ns - (double)first->span_ns, bytes);
    return (uint64_t)fmin(round(work), 0x1p63);
}

void series_append(struct series *series, const struct series *later)
{
    if (later->interval_ns == 0)
        return;
    struct series joined = {
        .interval_ns = max_u64(series->interval_ns, later->interval_ns),
        .span_ns = series->span_ns + later->span_ns,
        .loaded_ns = series->span_ns + later->loaded_ns,
    };
    while (joined.span_ns / joined.interval_ns >= SERIES_CELLS)
        joined.interval_ns *= 2;
    struct series_point before = {0};
    for (double end = 0; end < (double)joined.span_ns;) {
        end += (double)joined.interval_ns;
        struct series_point until = {joined_until(series, later, end, false),
                                     joined_until(series, later, end, true)};
        *LIST_ADD(joined.points) =
            (struct series_point){until.ios - before.ios, until.bytes - before.bytes};
        before = until;
    }
    joined.latency = series->latency;
    latency_series_merge(&joined.latency, &later->latency, series->span_ns);
    joined.flushes = series->flushes;
    FOR_EACH (const struct time_span, flush, later->flushes)
        series_add_flush(&joined, (struct time_span){series->span_ns + flush->from_ns,
                                                     series->span_ns + flush->to_ns});
    free(series->points.items);
    *series = joined;
}
