/* Counterfeits: disks that hold less than they claim. */
#include "simdisk.h"

#include <string.h>

#define NOWHERE UINT64_MAX

static enum kind { GENUINE, WRAP, DISCARD, ALTERNATE, ALLOCATE, KINDS } kind;
static const char *const kind_names[KINDS] = {"genuine", "wrap", "discard", "alternate",
                                              "allocate"};
static uint64_t real_size;
static uint64_t period, real_per_period;
static bool *allocated;
static uint64_t allocated_bytes;

/* A ring of the sectors last written, which answers for them wherever they went. */
static struct {
    unsigned char *data;
    uint64_t *stamps;
    uint64_t capacity, clock;
} cache;

bool fake_configure(const char *name, uint64_t real, uint64_t new_period, uint64_t cache_bytes)
{
    enum kind wanted = GENUINE;

    while (wanted < KINDS && strcmp(name, kind_names[wanted]) != 0)
        wanted++;
    if (wanted == KINDS || real == 0 || real > disk.size || new_period == 0 ||
        real % disk.sector != 0 || new_period % disk.sector != 0)
        return false;
    kind = wanted;
    real_size = real;
    period = new_period;
    real_per_period = (uint64_t)((double)period * (double)real / (double)disk.size);
    allocated = sector_table(sizeof *allocated);
    allocated_bytes = 0;
    cache.capacity = cache_bytes / disk.sector;
    cache.data = sparse_alloc(cache_bytes);
    cache.stamps = sector_table(sizeof *cache.stamps);
    return true;
}

static uint64_t locate(uint64_t offset)
{
    switch (kind) {
    case WRAP:
        return offset % real_size;
    case DISCARD:
        return offset < real_size ? offset : NOWHERE;
    case ALTERNATE:
        return offset % period < real_per_period ? offset : NOWHERE;
    case ALLOCATE:
        return allocated[offset / disk.sector] ? offset : NOWHERE;
    default:
        return offset;
    }
}

static unsigned char *cache_slot(uint64_t stamp)
{
    return cache.data + stamp % cache.capacity * disk.sector;
}

void fake_read(uint64_t offset, unsigned char *sector)
{
    uint64_t stamp = cache.capacity > 0 ? cache.stamps[offset / disk.sector] : 0;
    uint64_t place = locate(offset);

    if (stamp != 0 && cache.clock - stamp < cache.capacity)
        memcpy(sector, cache_slot(stamp), disk.sector);
    else if (place == NOWHERE)
        memset(sector, 0, disk.sector);
    else
        media_read(place, sector);
}

void fake_write(uint64_t offset, const unsigned char *sector)
{
    uint64_t index = offset / disk.sector;

    if (cache.capacity > 0) {
        cache.stamps[index] = ++cache.clock;
        memcpy(cache_slot(cache.clock), sector, disk.sector);
    }
    if (kind == ALLOCATE && !allocated[index] && allocated_bytes < real_size) {
        allocated[index] = true;
        allocated_bytes += disk.sector;
    }
    uint64_t place = locate(offset);
    if (place != NOWHERE)
        media_write(place, sector);
}

void fake_forget(void)
{
    cache.clock += cache.capacity;
}
