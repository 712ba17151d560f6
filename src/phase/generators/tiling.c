#include "phase/generators/tiling.h"

#include "base/random.h"
#include "phase/generators/lengths.h"
#include "phase/generators/operations.h"

/* The fraction of the square root of 2: steps of it are even, and unlike the golden ratio's. */
#define ROOT_TWO_GAMMA UINT64_C(0x6a09e667f3bcc909)

/* Even steps in place of random draws give any stretch of the tile the right shares. */
static void fill_tile(struct tiling *tiling, const struct job *job)
{
    struct lengths lengths[MIX_OPS];
    FOR_EACH_MIX_OP (op)
        lengths_init(&lengths[op], job, op);
    struct operations operations = operations_of(job);
    uint64_t draws[MIX_OPS] = {0};
    tiling->starts[0] = 0;
    for (uint64_t i = 0; i < TILE_RECORDS; i++) {
        enum io_op op = operations_pick(operations, (uint16_t)(i * ROOT_TWO_GAMMA >> 48));
        uint64_t draw = draws[job->write_records[0] ? op : IO_READ] += GOLDEN_GAMMA;
        tiling->ops[i] = (uint8_t)op;
        tiling->starts[i + 1] =
            tiling->starts[i] + lengths_pick(&lengths[op], (uint32_t)(draw >> 32));
    }
}

void tiling_init(struct tiling *tiling, const struct job *job)
{
    fill_tile(tiling, job);
    tiling_aim(tiling, job, (struct span){job->offset, job->size});
}

/* As many as take a stream from one end of the range to the other. */
static uint64_t gapped_records(const struct tiling *tiling, const struct job *job, uint64_t size)
{
    uint64_t record = tiling->starts[TILE_RECORDS] / TILE_RECORDS, ahead = record + job->load.gap;
    uint64_t stride = max_u64(ahead, job->load.step_back) - min_u64(ahead, job->load.step_back);
    return size < record ? 0 : (size - record) / (stride ? stride : record) + 1;
}

void tiling_aim(struct tiling *tiling, const struct job *job, struct span range)
{
    bool whole_records = job->record_min == job->record_max && !job->load.to_the_end;
    tiling->offset = range.offset;
    tiling->size = whole_records ? round_down(range.length, job->record_max) : range.length;
    uint64_t tile_bytes = tiling->starts[TILE_RECORDS];
    tiling->records = tiling->size / tile_bytes * TILE_RECORDS;
    for (const uint64_t *start = tiling->starts; *start < tiling->size % tile_bytes; start++)
        tiling->records++;
    if (job_gap(job))
        tiling->records = gapped_records(tiling, job, range.length);
}

uint64_t tiling_records(const struct job *job)
{
    struct tiling tiling;
    tiling_init(&tiling, job);
    uint64_t records = job->files.count ? 0 : tiling.records;
    FOR_EACH (const struct load_file, file, job->files) {
        tiling_aim(&tiling, job, file->range);
        records += tiling.records;
    }
    return records;
}
