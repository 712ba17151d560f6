#include "phase/generators/pattern.h"

#include <stdlib.h>

#include "base/memory.h"

/* Where a worker's even share of `total` begins. The next worker's begins where it ends. */
static uint64_t share_start(uint64_t total, unsigned workers, unsigned worker)
{
    return total / workers * worker + min_u64(worker, total % workers);
}

static uint64_t share_of(uint64_t total, unsigned workers, unsigned worker)
{
    return share_start(total, workers, worker + 1) - share_start(total, workers, worker);
}

/* A range too small for the default alignment is taken as it is. One asked for was checked. */
static struct offset_grid grid_of(const struct job *job, uint64_t length, uint64_t step)
{
    uint64_t end = job->offset + job->size, aligned = round_up(job->offset, step);
    uint64_t base =
        !job->load.align_to_range && aligned + job->record_max <= end ? aligned : job->offset;
    return (struct offset_grid){base, (end - base - length) / step + 1, step};
}

/* Popular blocks do not overlap. They are the same in every run, as a warm-up needs. */
static void init_skew(struct pattern_tables *tables, const struct job *job)
{
    struct offset_grid *blocks = &tables->blocks;
    blocks->step = job->load.align_record && job->records[0]
                       ? job->record_max
                       : round_up(job->record_min, job->load.align);
    blocks->positions = (tables->end - blocks->base - job->record_max) / blocks->step + 1;
    tables->skewed = true;
    zipf_init(&tables->zipf, blocks->positions, job->load.zipf_theta);
    scatter_init(&tables->scatter, blocks->positions, random_stream(0, 0));
}

static void init_shaped(struct pattern_tables *tables, const struct job *job)
{
    FOR_EACH_MIX_OP (op) {
        struct lengths *lengths = &tables->lengths[op];
        lengths_init(lengths, job, op);
        for (unsigned i = 0; i <= lengths->last_share; i++)
            tables->grids[op][i] =
                grid_of(job, lengths->sizes[i],
                        job->load.align_record ? lengths->sizes[i] : job->load.align);
    }
    tables->stream_of_op = job->load.stream_per_op;
    tables->end = job->offset + job->size;
    tables->blocks =
        grid_of(job, job->record_max,
                job->load.align_record && job->records[0] ? job->record_max : job->load.align);
    tables->follow_below = (uint32_t)(job->load.sequential_pct / 100 * 0x10000 + 0.5);
    if (job->load.zipf_theta > 0)
        init_skew(tables, job);
}

static void init_random(struct pattern *pattern, const struct job *job)
{
    pattern->grid = grid_of(job, job->record_min, job->load.align);
    pattern->length_steps = (job->record_max - job->record_min) / job->load.align + 1;
    if (job->records[0] || job->load.zipf_theta > 0 || job->load.sequential_pct > 0) {
        pattern->kind = PATTERN_SHAPED;
        init_shaped(pattern->tables = memory_zeroed(1, sizeof *pattern->tables), job);
    } else if (pattern->length_steps > 1 || (job_does(job, IO_READ) && job_does(job, IO_WRITE))) {
        pattern->kind = PATTERN_VARIED;
    }
}

/* Returns the first record of the worker's part. */
static uint64_t init_stream(struct pattern *pattern, const struct job *job, uint64_t records,
                            unsigned worker, _Atomic uint64_t *cursor)
{
    struct record_stream *stream = &pattern->stream;
    bool split = job->load.stream == STREAM_SPLIT;
    stream->records = split ? share_of(records, job->load.workers, worker) : records;
    /* A scattered pass is whole only from its start, or from where its own warm-up stopped. */
    stream->next = job_is_sequential(job) ? job->first_record % stream->records
                                          : job->scattered_done % stream->records;
    stream->lap = job->scattered_done - stream->next;
    if (split && job->load.passes && job->load.count == job->load.passes * records)
        pattern->remaining = job->load.passes * stream->records;
    if (job->load.stream == STREAM_SHARED && job->load.workers > 1) {
        stream->cursor = cursor;
        stream->tickets = job->load.count ? job->load.count : UINT64_MAX;
    }
    return split ? share_start(records, job->load.workers, worker) : 0;
}

void pattern_begin_pass(struct pattern_tables *tables, uint64_t lap, uint64_t records)
{
    tables->scatter_lap = lap;
    scatter_init(&tables->scatter, records, random_stream(tables->scatter_seed, lap));
}

/* Each test has its own, so that a read test retraces a write test only to verify it. */
static uint64_t stream_number(const struct job *job, uint64_t worker)
{
    enum test writer = test_is_sequential(job->load.test) ? TEST_SW : TEST_RW;
    return (uint64_t)(job->load.verify_earlier ? writer : job->load.test) << 32 | worker;
}

static void init_tiled(struct pattern *pattern, const struct job *job, unsigned worker,
                       _Atomic uint64_t *cursor)
{
    struct pattern_tables *tables = pattern->tables = memory_zeroed(1, sizeof *tables);
    uint64_t owner = job->load.stream == STREAM_SHARED ? 0 : worker;
    pattern->kind = PATTERN_TILED;
    tiling_init(&tables->tiling, job);
    tables->first_record = init_stream(pattern, job, tables->tiling.records, worker, cursor);
    tables->tile_has_ops = job->write_records[0];
    tables->scattered = !job_is_sequential(job);
    tables->scatter_seed = random_stream(~job->load.seed, stream_number(job, owner)).state;
    pattern_begin_pass(tables, 0, pattern->stream.records);
}

void pattern_init(struct pattern *pattern, const struct job *job, unsigned worker,
                  _Atomic uint64_t *cursor)
{
    *pattern = (struct pattern){
        .remaining =
            job->load.count ? share_of(job->load.count, job->load.workers, worker) : UINT64_MAX,
        .length = job->record_min,
        .op = job_does(job, IO_READ) ? IO_READ : IO_WRITE,
        .operations = operations_of(job),
        .random = random_stream(job->load.seed, stream_number(job, worker)),
    };
    if (test_is_sequential(job->load.test) && job->record_min == job->record_max) {
        uint64_t first = init_stream(pattern, job, job->size / job->record_max, worker, cursor);
        pattern->kind = PATTERN_SEQUENTIAL;
        pattern->grid.base = job->offset + first * job->record_max;
    } else if ((job_is_sequential(job) && !job->load.stream_per_op) || job->load.each_once) {
        init_tiled(pattern, job, worker, cursor);
    } else {
        init_random(pattern, job);
    }
}

void pattern_free(struct pattern *pattern)
{
    free(pattern->tables);
}
