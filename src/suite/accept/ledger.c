#include "suite/accept/ledger.h"

#include <string.h>

#include "base/random.h"
#include "base/units.h"

/* A generation is 4 bits of errand, 20 of count and 24 that tell one range from another. */
#define RANGE_BITS 24
#define COUNT_BITS 20

const char *const step_names[] = {"probe",        "write",    "verify", "retest",
                                  "random-write", "put-back", "speed",  "restore",
                                  "sample",       "scan",     "done",   NULL};

static void *moved(void *room, const void *items, size_t count, size_t size)
{
    return count > 0 ? memcpy(room, items, count * size) : room;
}

#define BIND(list)              \
    (bound->ledger.list.items = \
         moved(bound->list, from->list.items, from->list.count, sizeof *bound->list))

void ledger_bind(struct bound_ledger *bound, const struct ledger *from)
{
    bound->ledger = *from;
    BIND(names);
    BIND(write_regions);
    BIND(read_regions);
    BIND(phases);
    BIND(faults);
    BIND(slow);
    BIND(suspects);
    BIND(rewritten);
    uint64_t size = ledger_region_size(from);
    bound->ledger.write_regions.count = bound->ledger.read_regions.count =
        (size_t)(round_up(from->range.length, size) / size);
}

static uint64_t range_mark(struct span range)
{
    return random_scramble(random_scramble(range.offset) + range.length) >> (64 - RANGE_BITS);
}

struct data_stamp ledger_stamp(const struct ledger *ledger, enum errand errand, uint32_t count)
{
    uint64_t why = (uint64_t)errand << COUNT_BITS | count;
    return (struct data_stamp){.run = ledger->run,
                               .generation = why << RANGE_BITS | range_mark(ledger->range),
                               .purpose = DATA_ACCEPTANCE};
}

uint32_t stamp_pass(const struct data_stamp *stamp)
{
    uint64_t why = stamp->generation >> RANGE_BITS;
    return stamp->purpose == DATA_ACCEPTANCE && why <= MOST_PASSES ? (uint32_t)why : 0;
}

bool stamp_fits_range(const struct data_stamp *stamp, struct span range)
{
    return (stamp->generation & ((1U << RANGE_BITS) - 1)) == range_mark(range);
}

/* In whole physical blocks, and a multiple of the speed tests' usual alignment, where they fit. */
static uint64_t whole_blocks(const struct ledger *ledger, uint64_t bytes)
{
    uint64_t block = ledger->target.logical_block;
    return round_down(bytes, bytes >= 128 * block ? 128 * block : block);
}

uint64_t ledger_end_size(const struct ledger *ledger)
{
    return whole_blocks(ledger, min_u64(MIB, ledger->range.length / 8));
}

struct span ledger_window(const struct ledger *ledger)
{
    uint64_t start = ledger_end_size(ledger);
    uint64_t length =
        whole_blocks(ledger, min_u64(ledger->window, ledger->range.length / 2 - start));
    return (struct span){ledger->range.offset + start,
                         max_u64(length, ledger->target.logical_block)};
}

uint64_t ledger_region_size(const struct ledger *ledger)
{
    return round_up(ledger->range.length / MOST_REGIONS + !!(ledger->range.length % MOST_REGIONS),
                    MIB);
}

/* The passes that have got beyond this step, and the part of one that is in it. */
static uint64_t bytes_through(const struct ledger *ledger, enum step step)
{
    uint64_t passes = ledger->pass - min_u64(ledger->pass, ledger->step <= step);
    return passes * ledger->range.length + (ledger->step == step ? ledger->position : 0);
}

uint64_t ledger_bytes_written(const struct ledger *ledger)
{
    if (ledger->mode == ACCEPT_FULL)
        return bytes_through(ledger, STEP_WRITE);
    return ledger->mode == ACCEPT_QUICK ? ledger->written.bytes : 0;
}

uint64_t ledger_bytes_read(const struct ledger *ledger)
{
    if (ledger->mode == ACCEPT_FULL)
        return bytes_through(ledger, STEP_VERIFY);
    if (ledger->mode == ACCEPT_QUICK)
        return ledger->sampled;
    return ledger->step == STEP_DONE ? ledger->range.length : ledger->position;
}

uint64_t ledger_bytes_due(const struct ledger *ledger)
{
    if (ledger->mode == ACCEPT_QUICK)
        return 0;
    return ledger->range.length * (ledger->mode == ACCEPT_FULL ? 2 * (uint64_t)ledger->passes : 1);
}
