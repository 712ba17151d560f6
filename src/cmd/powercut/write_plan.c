#include "cmd/powercut/write_plan.h"

#include "base/clock.h"
#include "base/permutation.h"

#define GROUP 4 /* records, of which the first is at rest */

/* Where the parts of a run's number and of a stamp's generation start. */
enum { RUN_RANDOM = 16, RUN_SECONDS = 32 };
enum { LAG = 32, RECORD = 32, WORKERS = 36, DSYNC = 44, KIND = 46 };

static uint64_t offset_hash(uint64_t offset)
{
    return random_scramble(offset + GOLDEN_GAMMA) >> (64 - RUN_RANDOM);
}

/* A board with no clock of its own may come back from a cut at an earlier time. */
uint64_t plan_new_run(uint64_t offset, uint64_t earlier)
{
    uint64_t seconds = max_u64(clock_unix_ns() / NS_PER_S, (earlier >> RUN_SECONDS) + 1);
    return seconds << RUN_SECONDS | (random_fresh() & UINT16_MAX) << RUN_RANDOM |
           offset_hash(offset);
}

bool plan_is_valid(const struct write_plan *plan)
{
    return (plan->run & UINT16_MAX) == offset_hash(plan->offset) &&
           plan->offset % DATA_SECTOR == 0 && plan->offset <= INT64_MAX &&
           plan->record >= DATA_SECTOR && plan->record <= PLAN_MOST_RECORD &&
           (plan->record & (plan->record - 1)) == 0 && plan->records >= PLAN_LEAST_RECORDS &&
           plan->records <= PLAN_MOST_RECORDS && plan->workers >= 1 &&
           plan->workers <= PLAN_MOST_WORKERS;
}

bool plan_from_stamp(const struct data_stamp *stamp, uint64_t offset, struct write_plan *plan)
{
    uint64_t bits = stamp->generation;
    *plan = (struct write_plan){.run = stamp->run,
                                .offset = offset,
                                .records = bits & UINT32_MAX,
                                .record = (uint64_t)DATA_SECTOR << (bits >> RECORD & 0xf),
                                .workers = (bits >> WORKERS & 0xff) + 1,
                                .dsync = bits >> DSYNC & 1};
    return stamp->purpose == DATA_POWERCUT && bits >> KIND == MARK_LAYOUT && plan_is_valid(plan);
}

struct data_stamp plan_stamp(const struct write_plan *plan, struct mark mark)
{
    uint64_t bits = (uint64_t)(mark.write - mark.settled) << LAG | mark.write;
    if (mark.kind == MARK_LAYOUT)
        bits = (uint64_t)plan->dsync << DSYNC | (plan->workers - 1) << WORKERS |
               (uint64_t)__builtin_ctzll(plan->record / DATA_SECTOR) << RECORD | plan->records;
    return (struct data_stamp){plan->run, (uint64_t)mark.kind << KIND | bits, DATA_POWERCUT};
}

struct mark mark_of(const struct data_stamp *stamp)
{
    uint64_t bits = stamp->generation, write = bits & UINT32_MAX;
    if (bits >> KIND == MARK_LAYOUT)
        return (struct mark){.kind = MARK_LAYOUT};
    return (struct mark){bits >> KIND == MARK_WRITE ? MARK_WRITE : MARK_END, (uint32_t)write,
                         (uint32_t)(write - min_u64(write, (bits >> LAG) % PLAN_MOST_LAG))};
}

uint64_t plan_round(const struct write_plan *plan)
{
    return plan->records - round_up(plan->records, GROUP) / GROUP;
}

uint64_t plan_offset_of(const struct write_plan *plan, uint64_t write)
{
    uint64_t round = plan_round(plan), index = shuffled(write % round, round, plan->run);
    return plan->offset + (index + index / (GROUP - 1) + 1) * plan->record;
}

bool plan_first_write(const struct write_plan *plan, uint64_t offset, uint64_t *write)
{
    uint64_t index = (offset - plan->offset) / plan->record;
    if (index % GROUP == 0)
        return false;
    *write = unshuffled(index - index / GROUP - 1, plan_round(plan), plan->run);
    return true;
}

void plan_describe(const struct write_plan *plan, struct durability *durability)
{
    TEXT_COPY(durability->run_started, date_label(plan->run >> RUN_SECONDS).text);
    durability->offset = plan->offset;
    durability->size_bytes = plan_range(plan).length;
    durability->record_bytes = plan->record;
    durability->workers = (uint32_t)plan->workers;
    durability->dsync = plan->dsync;
}
