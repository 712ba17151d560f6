#include "phase/verify/write_history.h"

#include <string.h>

#include "base/arith.h"
#include "base/compiler.h"
#include "base/random.h"

#define REGION_SHIFT 12
#define REGION_BLOCKS (1U << REGION_SHIFT)
#define FIRST_ROOM 4
#define GROWTH 4
#define GRANULE 16

/* A version is a count of writes, which wraps, and under it the kind of data. */
#define KIND_BITS 3
#define MOST_COUNT (UINT16_MAX >> KIND_BITS)

/* A stamp's generation is the version, the block's shift, and a bit that no other load reaches. */
#define SHIFT_AT 16
#define HISTORY_MARK (UINT64_C(1) << 37)

_Static_assert(HISTORY_TRIMMED < 1 << KIND_BITS, "a version holds the kind");
_Static_assert(HISTORY_MOST_BYTES / GRANULE - 1 <= UINT32_MAX, "a region must find its list");

/* It lasts until the next begins. */
struct version_run {
    uint16_t first, version;
};

struct history_region {
    uint32_t at;    /* in the pool, in granules */
    uint16_t count; /* of runs */
    uint16_t room;  /* for runs. 0: never written. REGION_BLOCKS: an array of versions instead */
};

/* The blocks of one region that a span begins with. */
struct region_part {
    struct history_region *region; /* NULL outside the history's range */
    unsigned from, to;
    uint64_t start; /* the region's offset */
};

void history_pool_init(struct history_pool *pool, uint64_t size)
{
    pool->size = size;
    atomic_store(&pool->used, round_up(sizeof *pool, GRANULE));
}

void *history_pool_take(struct history_pool *pool, uint64_t bytes)
{
    uint64_t at = atomic_load(&pool->used);
    bytes = round_up(bytes, GRANULE);
    do {
        if (bytes > pool->size - at)
            return NULL;
    } while (!atomic_compare_exchange_weak(&pool->used, &at, at + bytes));
    return (char *)pool + at;
}

static uint64_t regions_in(struct span range, unsigned block_shift)
{
    unsigned shift = block_shift + REGION_SHIFT;
    return range.length ? ((span_end(range) - 1) >> shift) - (range.offset >> shift) + 1 : 0;
}

static uint64_t bytes_for(unsigned room)
{
    return room * (room == REGION_BLOCKS ? sizeof(uint16_t) : sizeof(struct version_run));
}

uint64_t history_most_bytes(struct span range, unsigned block_shift)
{
    uint64_t each = sizeof(struct history_region);
    for (unsigned room = FIRST_ROOM; room <= REGION_BLOCKS; room *= GROWTH)
        each += bytes_for(room);
    return regions_in(range, block_shift) * each + GRANULE;
}

bool history_init(struct write_history *history, struct history_pool *pool, struct span range,
                  unsigned block_shift)
{
    uint64_t count = regions_in(range, block_shift);
    *history = (struct write_history){
        .pool = pool,
        .regions = history_pool_take(pool, count * sizeof(struct history_region)),
        .first_region = range.offset >> (block_shift + REGION_SHIFT),
        .region_count = count,
        .block_shift = block_shift,
        .run = random_fresh(),
    };
    return history->regions != NULL;
}

static ALWAYS_INLINE struct region_part part_at(const struct write_history *history,
                                                uint64_t offset, uint64_t end)
{
    unsigned shift = history->block_shift;
    uint64_t number = offset >> (shift + REGION_SHIFT), index = number - history->first_region;
    uint64_t start = number << (shift + REGION_SHIFT);
    return (struct region_part){
        .region = index < history->region_count ? &history->regions[index] : NULL,
        .from = (unsigned)((offset - start) >> shift),
        .to = (unsigned)min_u64(REGION_BLOCKS, ((end - 1 - start) >> shift) + 1),
        .start = start,
    };
}

static uint64_t offset_in(const struct write_history *history, struct region_part part,
                          unsigned block)
{
    return part.start + ((uint64_t)block << history->block_shift);
}

static void *contents_of(const struct write_history *history, const struct history_region *region)
{
    return (char *)history->pool + (size_t)region->at * GRANULE;
}

/* Without a branch on the comparison, which could not be predicted. */
static ALWAYS_INLINE unsigned run_holding(const struct version_run *runs, unsigned count,
                                          unsigned block)
{
    unsigned low = 0;
    for (unsigned half; (half = count / 2) > 0; count -= half)
        low += runs[low + half].first <= block ? half : 0;
    return low;
}

/* The version of the part's first block, and in *to where that version ends within the part. */
static ALWAYS_INLINE uint16_t version_at(const struct write_history *history,
                                         struct region_part part, unsigned *to)
{
    *to = part.to;
    if (!part.region || part.region->room == 0)
        return VERSION_UNWRITTEN;
    if (part.region->room == REGION_BLOCKS) {
        const uint16_t *versions = contents_of(history, part.region);
        for (*to = part.from + 1; *to < part.to && versions[*to] == versions[part.from];)
            ++*to;
        return versions[part.from];
    }
    const struct version_run *runs = contents_of(history, part.region);
    unsigned run = run_holding(runs, part.region->count, part.from);
    if (run + 1 < part.region->count && runs[run + 1].first < part.to)
        *to = runs[run + 1].first;
    return runs[run].version;
}

struct history_extent history_at(const struct write_history *history, struct span span)
{
    uint64_t end = span.offset + min_u64(span.length, UINT32_MAX / 2 + 1);
    struct region_part part = part_at(history, span.offset, end);
    unsigned to;
    uint16_t version = version_at(history, part, &to);
    end = min_u64(end, offset_in(history, part, to));
    return (struct history_extent){span.offset, (uint32_t)(end - span.offset), version};
}

struct span history_next_written(const struct write_history *history, struct span span,
                                 uint64_t most)
{
    struct span found = {span.offset, 0};
    while (span_end(found) < span_end(span) && found.length < most) {
        uint64_t left = span_end(span) - span_end(found);
        /* What is written is looked at no further than it is wanted. */
        struct history_extent next =
            history_at(history, (struct span){span_end(found), min_u64(left, most - found.length)});
        if (next.version != VERSION_UNWRITTEN)
            found.length += next.length;
        else if (found.length > 0)
            break;
        else
            found.offset += history_at(history, (struct span){found.offset, left}).length;
    }
    return found;
}

static void spread_runs(uint16_t *versions, const struct version_run *runs, unsigned count)
{
    for (unsigned block = 0, run = 0; block < REGION_BLOCKS; block++) {
        run += run + 1 < count && runs[run + 1].first == block;
        versions[block] = runs[run].version;
    }
}

static COLD bool grow(const struct write_history *history, struct history_region *region)
{
    unsigned room = region->room ? region->room * GROWTH : FIRST_ROOM;
    void *grown = history_pool_take(history->pool, bytes_for(room));
    if (!grown)
        return false;
    const struct version_run *runs = contents_of(history, region);
    if (room == REGION_BLOCKS)
        spread_runs(grown, runs, region->count);
    else
        memcpy(grown, runs, region->count * sizeof *runs);
    *region = (struct history_region){
        .at = (uint32_t)((size_t)((char *)grown - (char *)history->pool) / GRANULE),
        .count = region->room ? region->count : 1,
        .room = (uint16_t)room};
    return true;
}

/* A write adds two runs to a region at most. */
static bool make_room(const struct write_history *history, struct span span)
{
    for (uint64_t at = span.offset; at < span_end(span);) {
        struct region_part part = part_at(history, at, span_end(span));
        if (!part.region ||
            (part.region->count + 2 > part.region->room && !grow(history, part.region)))
            return false;
        at = offset_in(history, part, part.to);
    }
    return true;
}

static void set_runs(struct version_run *runs, struct region_part part, uint16_t version)
{
    unsigned count = part.region->count, first = run_holding(runs, count, part.from), last = first;
    while (last + 1 < count && runs[last + 1].first <= part.to)
        last++;
    struct version_run after = {(uint16_t)part.to, runs[last].version};
    unsigned kept = first + (runs[first].first < part.from);
    bool begins = kept == 0 || runs[kept - 1].version != version;
    bool ends = part.to < REGION_BLOCKS && after.version != version;
    unsigned rest_at = kept + begins + ends, rest = count - last - 1;
    if (rest_at != last + 1)
        memmove(&runs[rest_at], &runs[last + 1], rest * sizeof *runs);
    if (begins)
        runs[kept] = (struct version_run){(uint16_t)part.from, version};
    if (ends)
        runs[rest_at - 1] = after;
    part.region->count = (uint16_t)(rest_at + rest);
}

static void set_version(const struct write_history *history, struct span span, uint16_t version)
{
    for (uint64_t at = span.offset; at < span_end(span);) {
        struct region_part part = part_at(history, at, span_end(span));
        if (!part.region)
            return;
        uint16_t *versions = contents_of(history, part.region);
        if (part.region->room < REGION_BLOCKS)
            set_runs(contents_of(history, part.region), part, version);
        else
            for (unsigned block = part.from; block < part.to; block++)
                versions[block] = version;
        at = offset_in(history, part, part.to);
    }
}

/* The highest count in the span that is below the limit. */
static unsigned highest_count(const struct write_history *history, struct span span, unsigned limit)
{
    unsigned highest = 0;
    for (uint64_t at = span.offset; at < span_end(span);) {
        struct region_part part = part_at(history, at, span_end(span));
        unsigned to, count = (unsigned)version_at(history, part, &to) >> KIND_BITS;
        highest = count > highest && count < limit ? count : highest;
        at = offset_in(history, part, to);
    }
    return highest;
}

/* Where the counts have run out, the next is one above the low counts, those that have wrapped. */
static COLD unsigned wrapped_count(const struct write_history *history, struct span span)
{
    unsigned count = highest_count(history, span, MOST_COUNT / 2) + 1;
    while (count < MOST_COUNT && highest_count(history, span, count + 1) == count)
        count++;
    return count;
}

uint16_t history_write(struct write_history *history, struct span span, unsigned kind)
{
    if (!make_room(history, span))
        return VERSION_UNWRITTEN;
    unsigned count = highest_count(history, span, MOST_COUNT + 1) + 1;
    if (UNLIKELY(count > MOST_COUNT))
        count = wrapped_count(history, span);
    uint16_t version = (uint16_t)(count << KIND_BITS | kind);
    set_version(history, span, version);
    return version;
}

bool history_forget(struct write_history *history, struct span span)
{
    if (!make_room(history, span))
        return false;
    set_version(history, span, VERSION_UNWRITTEN);
    return true;
}

struct data_stamp history_stamp(const struct write_history *history, uint16_t version)
{
    return (struct data_stamp){history->run,
                               HISTORY_MARK | (uint64_t)history->block_shift << SHIFT_AT | version,
                               DATA_BENCHMARK};
}

const struct data_pattern *history_pattern(const struct write_history *history, uint16_t version)
{
    unsigned kind = version % HISTORY_DATA_KINDS;
    return history->patterns && history->patterns[kind].length > 0 ? &history->patterns[kind]
                                                                   : NULL;
}

unsigned history_kind(uint16_t version)
{
    return version % (1U << KIND_BITS);
}

uint32_t history_zeros(const struct write_history *history, uint16_t version)
{
    return history->zeros[version % HISTORY_DATA_KINDS];
}
