/* The history and the queue of --verify, each against a plain model. */
#include <stdlib.h>

#include "base/random.h"
#include "base/units.h"
#include "check.h"
#include "phase/verify/overlap_queue.h"
#include "phase/verify/write_history.h"

#define SHIFT 12
#define BLOCK (UINT64_C(1) << SHIFT)
#define BLOCKS 10000 /* parts of four regions */
#define START (4000 * BLOCK)
#define QUEUED 64

static struct write_history history_of(struct span range, uint64_t memory)
{
    struct history_pool *pool = memory_zeroed(1, (size_t)memory);
    struct write_history history;
    history_pool_init(pool, memory);
    CHECK(history_init(&history, pool, range, SHIFT));
    return history;
}

static struct span blocks(uint64_t first, uint64_t count)
{
    return (struct span){START + first * BLOCK, count * BLOCK};
}

static bool agrees(const struct write_history *history, const uint16_t *model)
{
    for (uint64_t at = 0; at < BLOCKS;) {
        struct history_extent extent = history_at(history, blocks(at, BLOCKS - at));
        for (uint64_t end = at + extent.length / BLOCK; at < end; at++)
            if (!CHECK_EQUAL(extent.version, model[at]))
                return false;
    }
    uint64_t at = 0;
    for (struct span piece;
         (piece = history_next_written(history, blocks(at, BLOCKS - at), 8 * BLOCK)).length;) {
        CHECK(piece.length <= 8 * BLOCK);
        for (; START + at * BLOCK < span_end(piece); at++)
            if (!CHECK_EQUAL(model[at] != VERSION_UNWRITTEN, START + at * BLOCK >= piece.offset))
                return false;
    }
    while (at < BLOCKS && model[at] == VERSION_UNWRITTEN)
        at++;
    return CHECK_EQUAL(at, BLOCKS);
}

/* False if the pool was full. */
static bool write_at_random(struct write_history *history, uint16_t *model, struct random *random,
                            uint64_t longest)
{
    uint64_t count = 1 + random_below(random, longest),
             first = random_below(random, BLOCKS - count + 1);
    bool forgets = random_below(random, 20) == 0;
    uint16_t version = VERSION_UNWRITTEN;
    if (forgets
            ? !history_forget(history, blocks(first, count))
            : !(version = history_write(history, blocks(first, count), count % HISTORY_DATA_KINDS)))
        return false;
    for (uint64_t i = first; i < first + count; i++) {
        CHECK(forgets || model[i] != version);
        model[i] = version;
    }
    return true;
}

static void the_history_is_exact_within_its_bound(void)
{
    static const uint64_t longest[] = {1, 3, 40, 5000};
    for (size_t i = 0; i < COUNT_OF(longest); i++) {
        struct span range = blocks(0, BLOCKS);
        struct write_history history = history_of(range, 16 + history_most_bytes(range, SHIFT));
        struct random random = random_stream(1, i);
        uint16_t model[BLOCKS] = {0};
        for (unsigned step = 0; step < 12000; step++)
            if (!CHECK(write_at_random(&history, model, &random, longest[i])) ||
                ((step < 100 || step % 500 == 0) && !agrees(&history, model)))
                break;
        free(history.pool);
    }
}

static void a_write_that_finds_no_room_changes_nothing(void)
{
    for (uint64_t memory = 128; memory < 20000; memory = memory * 3 / 2) {
        struct write_history history = history_of(blocks(0, BLOCKS), round_up(memory, 16));
        struct random random = random_stream(2, memory);
        uint16_t model[BLOCKS] = {0};
        unsigned refused = 0;
        for (unsigned step = 0; step < 6000; step++)
            refused += !write_at_random(&history, model, &random, step % 900 ? 2 : 300);
        CHECK(refused > 0);
        agrees(&history, model);
        free(history.pool);
    }
}

static void an_overwrite_is_new_to_every_block_when_versions_wrap(void)
{
    struct write_history history = history_of(blocks(0, BLOCKS), MIB);
    struct random random = random_stream(3, 0);
    uint16_t model[4] = {0};
    for (unsigned step = 0; step < 400000; step++) {
        uint64_t first = step % 9000 ? 1 + random_below(&random, 3) : 0;
        uint64_t count = 1 + random_below(&random, 4 - first);
        uint16_t version = history_write(&history, blocks(first, count), 0);
        for (uint64_t i = first; i < first + count; i++) {
            if (!CHECK(version != VERSION_UNWRITTEN && version != model[i]))
                step = UINT32_MAX - 1;
            model[i] = version;
        }
    }
    free(history.pool);
}

static void twenty_tebibytes_in_order_take_little(void)
{
    struct span range = {0, 20 * KIB * GIB};
    struct write_history history = history_of(range, 64 * MIB);
    for (uint64_t at = 0; at < range.length; at += 64 * MIB)
        if (!CHECK(history_write(&history, (struct span){at, 64 * MIB}, 0)))
            break;
    CHECK_EQUAL(history_next_written(&history, range, UINT64_MAX).length, range.length);
    free(history.pool);
}

static void a_scattered_write_takes_45_bytes_at_most(void)
{
    struct write_history history = history_of(blocks(0, BLOCKS), MIB);
    uint64_t before = history.pool->used;
    for (uint64_t writes = 1; 2 * writes < BLOCKS; writes++) {
        history_write(&history, blocks(2 * writes - 1, 1), 0);
        if (!CHECK(history.pool->used - before <= 45 * writes))
            break;
    }
    free(history.pool);
}

static bool must_wait(const struct queued_io *ios, const bool *queued, size_t own)
{
    for (size_t i = 0; i < QUEUED; i++)
        if (queued[i] && ios[i].ticket < ios[own].ticket && (ios[i].writes || ios[own].writes) &&
            max_u64(ios[i].span.offset, ios[own].span.offset) <
                min_u64(span_end(ios[i].span), span_end(ios[own].span)))
            return true;
    return false;
}

static void an_io_waits_exactly_for_the_earlier_ones_that_it_overlaps(void)
{
    struct overlap_queue queue;
    struct queued_io *buckets[LEAST_OVERLAP_BUCKETS];
    struct queued_io ios[QUEUED];
    bool queued[QUEUED] = {0};
    struct random random = random_stream(4, 0);
    unsigned waits = 0;
    overlap_queue_init(&queue, buckets, LEAST_OVERLAP_BUCKETS);
    overlap_queue_reset(&queue, 12);
    for (unsigned step = 0; step < 20000; step++) {
        size_t slot = (size_t)random_below(&random, QUEUED);
        if (queued[slot]) {
            overlap_queue_leave(&queue, &ios[slot]);
        } else {
            /* Far apart, but in the same buckets. */
            ios[slot].span.offset = random_below(&random, 200) + random_below(&random, 2) * MIB;
            ios[slot].span.length = 1 + random_below(&random, 12);
            ios[slot].writes = random_below(&random, 3) == 0;
            waits += !overlap_queue_enter(&queue, &ios[slot]);
        }
        queued[slot] = !queued[slot];
        for (size_t i = 0; i < QUEUED; i++)
            if (queued[i] && !CHECK_EQUAL(queued_io_may_start(&ios[i]), !must_wait(ios, queued, i)))
                return;
    }
    CHECK(waits > 1000);
}

int main(void)
{
    RUN(the_history_is_exact_within_its_bound);
    RUN(a_write_that_finds_no_room_changes_nothing);
    RUN(an_overwrite_is_new_to_every_block_when_versions_wrap);
    RUN(twenty_tebibytes_in_order_take_little);
    RUN(a_scattered_write_takes_45_bytes_at_most);
    RUN(an_io_waits_exactly_for_the_earlier_ones_that_it_overlaps);
    return check_summary();
}
