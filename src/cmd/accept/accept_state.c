#include "cmd/accept/accept_state.h"

#include <string.h>

#include "base/random.h"
#include "base/units.h"

/* A generation is 4 bits of reason, 20 of count and 24 that tell one range from another. */
#define RANGE_BITS 24
#define COUNT_BITS 20

const char *const step_names[] = {"probe",    "write", "verify",  "retest", "random-write",
                                  "put-back", "speed", "restore", "finish", "sample",
                                  "scan",     "done",  NULL};

static void *moved(void *room, const void *items, size_t count, size_t size)
{
    return count > 0 ? memcpy(room, items, count * size) : room;
}

#define BIND(list)             \
    (bound->state.list.items = \
         moved(bound->list, from->list.items, from->list.count, sizeof *bound->list))

void state_bind(struct bound_state *bound, const struct accept_state *from)
{
    bound->state = *from;
    smart_record_bind(&bound->state.smart, &bound->smart);
    BIND(names);
    BIND(write_regions);
    BIND(read_regions);
    BIND(steps);
    BIND(faults);
    BIND(slow);
    BIND(late_reads);
    BIND(weak);
    BIND(read_latency);
    BIND(incidents);
    uint64_t size = state_region_size(from);
    bound->state.write_regions.count = bound->state.read_regions.count =
        (size_t)(round_up(from->range.length, size) / size);
}

static uint64_t range_mark(struct span range)
{
    return random_scramble(random_scramble(range.offset) + range.length) >> (64 - RANGE_BITS);
}

struct data_stamp state_stamp(const struct accept_state *state, enum write_reason reason,
                              uint32_t count)
{
    uint64_t why = (uint64_t)reason << COUNT_BITS | count;
    return (struct data_stamp){.run = state->run,
                               .generation = why << RANGE_BITS | range_mark(state->range),
                               .purpose = DATA_ACCEPTANCE};
}

enum write_reason stamp_reason(const struct data_stamp *stamp)
{
    return (enum write_reason)(stamp->generation >> (RANGE_BITS + COUNT_BITS) & 3);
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
static uint64_t whole_blocks(const struct accept_state *state, uint64_t bytes)
{
    uint64_t block = state->target.logical_block;
    return round_down(bytes, bytes >= 128 * block ? 128 * block : block);
}

uint64_t state_end_size(const struct accept_state *state)
{
    return whole_blocks(state, min_u64(MIB, state->range.length / 8));
}

struct span state_window(const struct accept_state *state)
{
    uint64_t start = state_end_size(state);
    uint64_t length = whole_blocks(state, min_u64(state->window, state->range.length / 2 - start));
    return (struct span){state->range.offset + start, max_u64(length, state->target.logical_block)};
}

uint64_t state_region_size(const struct accept_state *state)
{
    return round_up(state->range.length / MOST_REGIONS + !!(state->range.length % MOST_REGIONS),
                    MIB);
}

/* The passes that have got beyond this step, and the part of one that is in it. */
static uint64_t bytes_through(const struct accept_state *state, enum step step)
{
    uint64_t passes = state->pass - min_u64(state->pass, state->step <= step);
    return passes * state->range.length + (state->step == step ? state->position : 0);
}

uint64_t state_bytes_written(const struct accept_state *state)
{
    if (state->given_up.early)
        return state->given_up.written;
    if (state->mode == ACCEPT_FULL)
        return bytes_through(state, STEP_WRITE);
    return state->mode == ACCEPT_QUICK ? state->written.bytes : 0;
}

bool state_has_written(const struct accept_state *state, uint64_t offset)
{
    return offset - state->range.offset < min_u64(state->range.length, state_bytes_written(state));
}

uint64_t state_bytes_read(const struct accept_state *state)
{
    if (state->given_up.early)
        return state->given_up.read;
    if (state->mode == ACCEPT_FULL)
        return bytes_through(state, STEP_VERIFY);
    if (state->mode == ACCEPT_QUICK)
        return state->sampled;
    return state->step == STEP_DONE ? state->range.length : state->position;
}

uint64_t state_bytes_due(const struct accept_state *state)
{
    if (state->mode == ACCEPT_QUICK)
        return 0;
    return state->range.length * (state->mode == ACCEPT_FULL ? 2 * (uint64_t)state->passes : 1);
}
