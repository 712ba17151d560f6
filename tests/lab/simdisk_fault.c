/* Planted faults. Some strike sectors, and count the visits to each; the rest strike requests. */
#include "simdisk.h"

#include <string.h>

enum { FAULTS_MAX = 4096 };

enum kind {
    UNREADABLE,
    UNWRITABLE,
    FLIP,
    LOSE,
    MISDIRECT,
    FIRST_OF_REQUESTS,
    SLOW = FIRST_OF_REQUESTS,
    THROTTLE,
    STALL,
    HANG,
    FAIL,
    DIE,
    KINDS
};

static const char *const kind_names[KINDS] = {"unreadable", "unwritable", "flip",     "lose",
                                              "misdirect",  "slow",       "throttle", "stall",
                                              "hang",       "fail",       "die"};

#define HEALED UINT64_MAX

static struct fault {
    enum kind kind;
    struct fault_spec spec;
    uint64_t *visits;
} faults[FAULTS_MAX];
static size_t fault_count;

/* The sector faults within the request being served, so that a sound range costs little. */
static struct fault *nearby[FAULTS_MAX];
static size_t nearby_count;

static bool on_disk(uint64_t offset, uint64_t length)
{
    return offset <= disk.size && length <= disk.size - offset && offset % disk.sector == 0 &&
           length % disk.sector == 0;
}

bool fault_add(const char *name, const struct fault_spec *spec)
{
    enum kind kind = UNREADABLE;

    while (kind < KINDS && strcmp(name, kind_names[kind]) != 0)
        kind++;
    if (kind == KINDS || fault_count == FAULTS_MAX || !on_disk(spec->offset, spec->length) ||
        spec->stride == 0 || spec->stride % disk.sector != 0 || spec->value < 0 ||
        (kind == MISDIRECT && !on_disk((uint64_t)spec->value, spec->length)) ||
        (kind == FLIP && (uint64_t)spec->value > disk.sector * 8))
        return false;
    uint64_t counters = kind < FIRST_OF_REQUESTS ? spec->length / disk.sector : 1;
    faults[fault_count++] = (struct fault){kind, *spec, sparse_alloc(counters * sizeof(uint64_t))};
    return true;
}

void fault_clear(const char *name)
{
    size_t kept = 0;

    for (size_t i = 0; i < fault_count; i++)
        if (strcmp(name, "all") != 0 && strcmp(name, kind_names[faults[i].kind]) != 0)
            faults[kept++] = faults[i];
    fault_count = kept;
}

static bool overlaps(const struct fault_spec *spec, const struct request *request)
{
    return request->op == OP_FLUSH || (request->offset < spec->offset + spec->length &&
                                       spec->offset < request->offset + request->length);
}

/* Counts a visit, and says whether the fault strikes on it. */
static bool strikes(const struct fault_spec *spec, enum op op, uint64_t *visits)
{
    if (!(spec->ops & op) || *visits == HEALED)
        return false;
    ++*visits;
    return *visits >= spec->nth && (spec->times == 0 || *visits - spec->nth < spec->times);
}

struct effects fault_effects(const struct request *request)
{
    struct effects effects = {0};

    for (const struct fault *fault = faults; fault < faults + fault_count; fault++) {
        if (fault->kind < FIRST_OF_REQUESTS || !overlaps(&fault->spec, request) ||
            !strikes(&fault->spec, request->op, fault->visits))
            continue;
        if (fault->kind == SLOW)
            effects.delay += fault->spec.value;
        if (fault->kind == STALL)
            effects.stall += fault->spec.value;
        if (fault->kind == THROTTLE)
            effects.bandwidth = fault->spec.value;
        effects.hang |= fault->kind == HANG;
        effects.fail |= fault->kind == FAIL;
        effects.die |= fault->kind == DIE;
    }
    return effects;
}

static void find_nearby(const struct request *request)
{
    nearby_count = 0;
    for (struct fault *fault = faults; fault < faults + fault_count; fault++)
        if (fault->kind < FIRST_OF_REQUESTS && overlaps(&fault->spec, request))
            nearby[nearby_count++] = fault;
}

/* NULL if the fault does not cover that sector. */
static uint64_t *sector_visits(const struct fault *fault, uint64_t offset)
{
    uint64_t within = offset - fault->spec.offset;

    if (offset < fault->spec.offset || within >= fault->spec.length || within % fault->spec.stride)
        return NULL;
    return &fault->visits[within / disk.sector];
}

/* An odd step visits every bit of a sector once, so exactly `count` bits change. */
static void flip_bits(unsigned char *sector, uint64_t offset, uint64_t count)
{
    uint64_t first = scramble(offset), step = scramble(first) | 1;

    for (uint64_t i = 0; i < count; i++) {
        uint64_t bit = (first + i * step) % (disk.sector * 8);

        sector[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
}

static bool read_sector(uint64_t offset, unsigned char *sector)
{
    bool readable = true;

    fake_read(offset, sector);
    for (size_t i = 0; i < nearby_count; i++) {
        const struct fault *fault = nearby[i];
        uint64_t *visits = sector_visits(fault, offset);

        if (!visits || !strikes(&fault->spec, OP_READ, visits))
            continue;
        if (fault->kind == FLIP)
            flip_bits(sector, offset, (uint64_t)fault->spec.value);
        else
            readable = false;
    }
    return readable;
}

static bool write_sector(uint64_t offset, const unsigned char *sector)
{
    bool writable = true, lost = false;
    uint64_t destination = offset;

    for (size_t i = 0; i < nearby_count; i++) {
        const struct fault *fault = nearby[i];
        uint64_t *visits = sector_visits(fault, offset);

        if (visits && fault->kind == UNREADABLE && fault->spec.value > 0)
            *visits = HEALED;
        if (!visits || !strikes(&fault->spec, OP_WRITE, visits))
            continue;
        if (fault->kind == MISDIRECT)
            destination = (uint64_t)fault->spec.value + (offset - fault->spec.offset);
        else if (fault->kind == LOSE)
            lost = true;
        else
            writable = false;
    }
    if (writable && !lost)
        fake_write(destination, sector);
    return writable;
}

bool fault_read(const struct request *request, unsigned char *data)
{
    bool ok = true;

    find_nearby(request);
    for (uint64_t at = 0; at < request->length; at += disk.sector)
        ok &= read_sector(request->offset + at, data + at);
    return ok;
}

/* Like a real disk's, a failed write leaves the sectors before the bad one written. */
bool fault_write(const struct request *request)
{
    find_nearby(request);
    media_begin_write(false);
    for (uint64_t at = 0; at < request->length; at += disk.sector)
        if (!write_sector(request->offset + at, request->payload + at))
            return false;
    return true;
}
