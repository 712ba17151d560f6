#include "phase/generators/pattern.h"

#include <stdlib.h>

#include "base/memory.h"
#include "phase/generators/walk.h"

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

static bool shaped_suits(const struct job *job)
{
    return job->records[0] || job->load.zipf_theta > 0 || job->load.sequential_pct > 0;
}

static void shaped_init(struct pattern *pattern, const struct job *job, unsigned worker,
                        _Atomic uint64_t *cursor)
{
    struct pattern_tables *tables = pattern->tables = memory_zeroed(1, sizeof *tables);
    (void)worker, (void)cursor;
    FOR_EACH_MIX_OP (op) {
        struct lengths *lengths = &tables->lengths[op];
        lengths_init(lengths, job, op);
        for (unsigned i = 0; i <= lengths->last_share; i++)
            tables->grids[op][i] =
                grid_of(job, lengths->sizes[i],
                        job->load.align_record ? lengths->sizes[i] : job->load.align);
    }
    tables->stream_of_op = job->load.stream_per_op ? UINT32_MAX : 0;
    tables->end = job->offset + job->size;
    tables->blocks =
        grid_of(job, job->record_max,
                job->load.align_record && job->records[0] ? job->record_max : job->load.align);
    tables->follow_below = job_follow_below(job);
    if (job->load.zipf_theta > 0)
        init_skew(tables, job);
}

static bool uniform_suits(const struct job *job)
{
    (void)job;
    return true;
}

static void uniform_init(struct pattern *pattern, const struct job *job, unsigned worker,
                         _Atomic uint64_t *cursor)
{
    (void)worker, (void)cursor;
    pattern->grid = grid_of(job, job->record_min, job->load.align);
}

static uint32_t length_steps(const struct job *job)
{
    return (job->record_max - job->record_min) / job->load.align + 1;
}

static bool varied_suits(const struct job *job)
{
    unsigned ops = 0;
    FOR_EACH_MIX_OP (op)
        ops += mix_pct(job_drawn_mix(job), op) > 0;
    return ops > 1 || length_steps(job) > 1;
}

static void varied_init(struct pattern *pattern, const struct job *job, unsigned worker,
                        _Atomic uint64_t *cursor)
{
    uniform_init(pattern, job, worker, cursor);
    pattern->length_steps = length_steps(job);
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

uint64_t pattern_stream_number(const struct job *job, uint64_t worker)
{
    enum test writer = test_is_sequential(job->load.test) ? TEST_SW : TEST_RW;
    return (uint64_t)(job->load.verify_earlier && job->load.test != TEST_MX ? writer
                                                                            : job->load.test)
               << 32 |
           worker;
}

static bool tiled_suits(const struct job *job)
{
    return (job_is_sequential(job) && !job->load.stream_per_op) || job->load.each_once;
}

static void tiled_init(struct pattern *pattern, const struct job *job, unsigned worker,
                       _Atomic uint64_t *cursor)
{
    struct pattern_tables *tables = pattern->tables = memory_zeroed(1, sizeof *tables);
    uint64_t owner = job->load.stream == STREAM_SHARED ? 0 : worker;
    tiling_init(&tables->tiling, job);
    tables->first_record = init_stream(pattern, job, tables->tiling.records, worker, cursor);
    tables->tile_has_ops = job->write_records[0];
    tables->scattered = !job_is_sequential(job);
    tables->scatter_seed = random_stream(~job->load.seed, pattern_stream_number(job, owner)).state;
    pattern_begin_pass(tables, 0, pattern->stream.records);
}

static bool sequential_suits(const struct job *job)
{
    return test_is_sequential(job->load.test) && job->record_min == job->record_max;
}

static void sequential_init(struct pattern *pattern, const struct job *job, unsigned worker,
                            _Atomic uint64_t *cursor)
{
    uint64_t first = init_stream(pattern, job, job->size / job->record_max, worker, cursor);
    pattern->grid.base = job->offset + first * job->record_max;
}

static bool spread_suits(const struct job *job)
{
    return job->files.count > 0;
}

static void spread_init(struct pattern *pattern, const struct job *job, unsigned worker,
                        _Atomic uint64_t *cursor)
{
    (void)cursor;
    pattern->tables = memory_zeroed(1, sizeof *pattern->tables);
    pattern->tables->spread = spread_open(job, worker);
}

static bool walked_suits(const struct job *job)
{
    return walk_suits(job);
}

static void walked_init(struct pattern *pattern, const struct job *job, unsigned worker,
                        _Atomic uint64_t *cursor)
{
    spread_init(pattern, job, worker, cursor);
}

#define GENERATOR_ROW(name, ...) {name##_suits, name##_init},
static const struct {
    bool (*suits)(const struct job *job);
    void (*init)(struct pattern *pattern, const struct job *job, unsigned worker,
                 _Atomic uint64_t *cursor);
} generators[] = {GENERATORS(GENERATOR_ROW, 0)};

void pattern_init(struct pattern *pattern, const struct job *job, unsigned worker,
                  _Atomic uint64_t *cursor)
{
    *pattern = (struct pattern){
        .remaining =
            job->load.count ? share_of(job->load.count, job->load.workers, worker) : UINT64_MAX,
        .length = job->record_min,
        .op = operations_pick(operations_of(job), 0),
        .operations = operations_of(job),
        .random = random_stream(job->load.seed, pattern_stream_number(job, worker)),
    };
    while (!generators[pattern->generator].suits(job))
        pattern->generator++;
    generators[pattern->generator].init(pattern, job, worker, cursor);
}

void pattern_free(struct pattern *pattern)
{
    if (pattern->tables)
        spread_close(pattern->tables->spread);
    free(pattern->tables);
}
