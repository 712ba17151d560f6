/*
 * What a power-cut run writes, and where: all that the writer and the check must agree on. The
 * range is cut into records. Every fourth is laid out and then left at rest; the writes, numbered
 * from 0, go round the others in one shuffled order. docs/formats.md has the stamps.
 */
#ifndef RAWIO_CMD_POWERCUT_WRITE_PLAN_H
#define RAWIO_CMD_POWERCUT_WRITE_PLAN_H

#include "base/arith.h"
#include "base/span.h"
#include "base/units.h"
#include "cmd/powercut/durability.h"
#include "data/data.h"

#define PLAN_MOST_WORKERS 256
#define PLAN_MOST_RECORD (4 * MIB)
#define PLAN_LEAST_RECORDS 8
#define PLAN_MOST_RECORDS (UINT64_C(1) << 30)
#define PLAN_MOST_LAG 4096
#define PLAN_MOST_WRITES (UINT32_MAX - 2 * PLAN_MOST_LAG)

struct write_plan {
    uint64_t run; /* a later run's is greater */
    uint64_t offset;
    uint64_t records;
    uint64_t record; /* its size, a power of two */
    uint64_t workers;
    bool dsync;
};

enum mark_kind { MARK_LAYOUT, MARK_WRITE, MARK_END /* the run ended with no cut */ };

/* What a sector's stamp says. */
struct mark {
    enum mark_kind kind;
    uint32_t write;
    uint32_t settled; /* every write before this one had been acknowledged */
};

/* A run's number, greater than that of the `earlier` run on the same range, which may be 0. */
uint64_t plan_new_run(uint64_t offset, uint64_t earlier);

bool plan_is_valid(const struct write_plan *plan);

/* False unless the stamp is from the layout of a run whose range starts at this offset. */
bool plan_from_stamp(const struct data_stamp *stamp, uint64_t offset, struct write_plan *plan);

struct data_stamp plan_stamp(const struct write_plan *plan, struct mark mark);
struct mark mark_of(const struct data_stamp *stamp);

static inline struct span plan_range(const struct write_plan *plan)
{
    return (struct span){plan->offset, plan->records * plan->record};
}

/* How many records are rewritten: after so many writes, each goes where an earlier one went. */
uint64_t plan_round(const struct write_plan *plan);

uint64_t plan_offset_of(const struct write_plan *plan, uint64_t write);

/* The first write that goes to the record at this offset. False if the record is at rest. */
bool plan_first_write(const struct write_plan *plan, uint64_t offset, uint64_t *write);

/* Copies the plan into a report. */
void plan_describe(const struct write_plan *plan, struct durability *durability);

#endif
