#include "analysis/stall.h"

#include <math.h>

#define LEAST_NS 2.5e8
#define LEAST_MISSING_IOS 20 /* random arrivals leave such a gap once in 500 million */
#define LEAST_LATENCIES 4

/* The part of a point beside a gap that belongs to the gap, going by the work that it lacks. */
static double idle_share(const struct series *series, size_t point, double usual_ios)
{
    return fmax(0, 1 - (double)series->points.items[point].ios / usual_ios);
}

static void add_stall(struct stalls *stalls, double from_ns, double length_ns)
{
    stalls->count++;
    stalls->total_ns += length_ns;
    if (length_ns > stalls->longest_ns) {
        stalls->longest_ns = length_ns;
        stalls->longest_at_ns = from_ns;
    }
}

/* Every run of empty points that lasts so long. */
static struct stalls find_gaps(const struct series *series, double least_ns)
{
    struct stalls stalls = {0};
    double interval = (double)series->interval_ns, span = (double)series->loaded_ns, busy = 0;
    size_t count = (size_t)fmin((double)series->points.count, ceil(span / interval));
    for (size_t i = 0; i < count; i++)
        busy += series->points.items[i].ios > 0;
    double usual_ios = series_ios_between(series, 0, span) / busy;
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && series->points.items[end].ios == 0;)
            end++;
        if (end == first)
            continue;
        double from = (double)first - (first > 0 ? idle_share(series, first - 1, usual_ios) : 0);
        double to = (double)end + (end < count ? idle_share(series, end, usual_ios) : 0);
        double length = fmin(to * interval, span) - from * interval;
        if (length - series_flushing_between(series, from * interval, to * interval) >= least_ns)
            add_stall(&stalls, from * interval, length);
    }
    return stalls;
}

struct stalls stalls_find(const struct result *result)
{
    const struct series *series = &result->series;
    double span = (double)series->loaded_ns, ios = series_ios_between(series, 0, span);
    if (series->interval_ns == 0 || !(ios > 0))
        return (struct stalls){0};
    double least_ns =
        fmax(fmax(LEAST_NS, LEAST_MISSING_IOS * span / ios), 2 * (double)result->flush_ns.p50);
    struct stalls stalls = find_gaps(series, least_ns);
    /* Slow I/Os that start together end together, and leave little but gaps. */
    uint64_t usual_ns = result->service_ns.p50 ? result->service_ns.p50 : result->latency_ns.p50;
    if (stalls.total_ns > span / 2)
        return find_gaps(series, fmax(least_ns, LEAST_LATENCIES * (double)usual_ns));
    return stalls;
}
