/*
 * Seeks and transfers take turns on one mechanism, so its bandwidth is shared by everything in
 * flight. Latency comes on top, and overlaps freely.
 */
#include "simdisk.h"

static double busy_until;
static uint64_t head;
static uint64_t written_since_empty;

/* A sector is in the read cache until read_cache bytes of others have entered after it. */
static uint64_t *cache_stamps;
static uint64_t cache_clock;

void timing_init(void)
{
    cache_stamps = sector_table(sizeof *cache_stamps);
}

void timing_empty_write_cache(void)
{
    written_since_empty = 0;
}

/* Brings the request's sectors into the read cache, and says whether all were there already. */
static bool visit_read_cache(const struct request *request)
{
    uint64_t *stamp = &cache_stamps[request->offset / disk.sector];
    bool hit = true;

    for (uint64_t at = 0; at < request->length; at += disk.sector, stamp++) {
        if (*stamp != 0 && (double)(cache_clock - *stamp) < disk.set.read_cache)
            continue;
        cache_clock += disk.sector;
        *stamp = cache_clock;
        hit = false;
    }
    return hit;
}

static double seek_time(const struct request *request)
{
    uint64_t distance = request->offset > head ? request->offset - head : head - request->offset;

    head = request->offset + request->length;
    if (distance == 0)
        return 0;
    return disk.set.seek + disk.set.stroke * (double)distance / (double)disk.size;
}

static double transfer_time(const struct request *request, const struct effects *effects)
{
    double position = (double)request->offset / (double)disk.size;
    double bandwidth = disk.set.bandwidth * (1 - disk.set.slope * position);

    if (request->op == OP_WRITE) {
        written_since_empty += request->length;
        if (disk.set.cliff_bandwidth > 0 && (double)written_since_empty > disk.set.write_cache)
            bandwidth = disk.set.cliff_bandwidth;
    }
    if (effects->bandwidth > 0)
        bandwidth = effects->bandwidth;
    return bandwidth > 0 ? (double)request->length / bandwidth : 0;
}

double timing_due(const struct request *request, double start, const struct effects *effects)
{
    if (request->op != OP_FLUSH && disk.set.read_cache > 0 && visit_read_cache(request) &&
        request->op == OP_READ)
        return start;
    if (busy_until < start)
        busy_until = start;
    if (request->op == OP_FLUSH)
        return busy_until + disk.set.flush_latency + effects->delay;
    busy_until += seek_time(request) + transfer_time(request, effects);
    return busy_until + disk.set.latency + effects->delay;
}
