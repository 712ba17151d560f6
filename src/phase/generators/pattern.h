/*
 * Which I/O comes next: the generators, put together. The same job and worker give the same
 * sequence, so it can be replayed.
 */
#ifndef RAWIO_PHASE_GENERATORS_PATTERN_H
#define RAWIO_PHASE_GENERATORS_PATTERN_H

#include "phase/generators/lengths.h"
#include "phase/generators/operations.h"
#include "phase/generators/record_stream.h"
#include "phase/generators/scatter.h"
#include "phase/generators/spread.h"
#include "phase/generators/tiling.h"
#include "phase/generators/zipf.h"

/* The offsets at which a record may start. */
struct offset_grid {
    uint64_t base, positions, step;
};

/*
 * A generator is a row here and three functions. The first that suits a job is its generator.
 *
 *     NAME_suits(job)                          in pattern.c
 *     NAME_init(pattern, job, worker, cursor)  in pattern.c
 *     NAME_next(pattern, io)                   below: sets what pattern_preset() does not settle
 *
 * A loop may call NAME_next() on a copy of the pattern, and keeps only the copy's `random` and its
 * position in `stream`. Whatever else changes belongs in `tables`.
 */
#define GENERATORS(ROW, ...)                                                               \
    ROW(walked, __VA_ARGS__)     /* with gaps, runs, odd lengths or a skew but Zipf's */   \
    ROW(spread, __VA_ARGS__)     /* over several files */                                  \
    ROW(sequential, __VA_ARGS__) /* of one length and one operation */                     \
    ROW(tiled, __VA_ARGS__)      /* every record of the tiling, in turn or scattered */    \
    ROW(shaped, __VA_ARGS__)     /* random, with shares, a skew, or I/Os that follow on */ \
    ROW(varied, __VA_ARGS__)     /* random, with a range of lengths or a mix */            \
    ROW(uniform, __VA_ARGS__)    /* random, of one length and one operation */

#define GENERATOR_ID(name, ...) GENERATOR_##name,
enum generator { GENERATORS(GENERATOR_ID, 0) };

/* Calls function(generator, ...) with a constant, so that a loop is made once for each. */
#define GENERATOR_CASE(name, function, ...)      \
    case GENERATOR_##name:                       \
        function(GENERATOR_##name, __VA_ARGS__); \
        break;
#define WITH_GENERATOR(generator, ...)          \
    switch (generator) {                        \
        GENERATORS(GENERATOR_CASE, __VA_ARGS__) \
    }

struct pattern_tables {
    struct spread *spread;
    struct lengths lengths[MIX_OPS];
    struct offset_grid grids[MIX_OPS][MOST_RECORD_SHARES];
    uint32_t follow_below;       /* a draw of 16 bits below this follows on */
    uint64_t last_ends[MIX_OPS]; /* of the I/O before, in each stream; 0 at the start */
    uint32_t stream_of_op;       /* a mask: all ones if each operation has its own stream */
    uint64_t end;                /* of the range */
    bool skewed, scattered, tile_has_ops;
    struct offset_grid blocks; /* that a skew ranks */
    struct scatter scatter;
    uint64_t scatter_lap, scatter_seed;
    uint64_t first_record; /* of this worker's part of the tiling */
    union {
        struct zipf zipf;
        struct tiling tiling;
    };
};

/* Small, so that a loop can keep a copy in registers. */
struct pattern {
    enum generator generator;
    uint32_t length; /* the least, or the only */
    uint32_t op;     /* unless mixed */
    uint32_t length_steps;
    struct operations operations;
    uint64_t remaining; /* of this worker's share of the count */
    struct random random;
    struct offset_grid grid; /* for a record of the least length */
    struct record_stream stream;
    struct pattern_tables *tables;
};

/* `cursor` starts at 0, in memory that the workers share. */
void pattern_init(struct pattern *pattern, const struct job *job, unsigned worker,
                  _Atomic uint64_t *cursor);
void pattern_free(struct pattern *pattern);

/* Each test has its own, so that a read test retraces a write test only to verify it. */
uint64_t pattern_stream_number(const struct job *job, uint64_t worker);

/* Each pass has an order of its own. */
COLD void pattern_begin_pass(struct pattern_tables *tables, uint64_t lap, uint64_t records);

/* Takes up to `wanted` I/Os from the job's count. Call pattern_next() once for each. */
static ALWAYS_INLINE unsigned pattern_claim(struct pattern *pattern, unsigned wanted)
{
    if (pattern->stream.cursor)
        return record_stream_claim(&pattern->stream, wanted);
    unsigned granted = (unsigned)min_u64(wanted, pattern->remaining);
    pattern->remaining -= granted;
    return granted;
}

/* A record that is `steps` longer than the grid's has that many positions fewer. */
static ALWAYS_INLINE uint64_t offset_pick(const struct offset_grid *grid, uint64_t draw,
                                          uint32_t steps)
{
    uint64_t unused;
    return grid->base + multiply_wide(draw, grid->positions - steps, &unused) * grid->step;
}

/* The offset takes a draw's top bits, so the length and the operation take the others, stirred. */
static ALWAYS_INLINE uint32_t length_bits(uint64_t draw)
{
    return (uint32_t)(draw * GOLDEN_GAMMA >> 32);
}

static ALWAYS_INLINE uint16_t operation_bits(uint64_t draw)
{
    return (uint16_t)(draw * GOLDEN_GAMMA >> 8);
}

/* Chooses by arithmetic, since a branch on the draw could not be predicted. */
static ALWAYS_INLINE void pattern_follow_on(struct pattern_tables *tables, uint64_t draw,
                                            struct io *io)
{
    uint64_t *last_end = &tables->last_ends[io->op & tables->stream_of_op], after = *last_end;
    if (UNLIKELY(after == 0 || after + io->length > tables->end))
        after = after || tables->stream_of_op ? tables->blocks.base : io->offset;
    io->offset ^= (io->offset ^ after) & -(uint64_t)((uint16_t)draw < tables->follow_below);
    *last_end = io->offset + io->length;
}

static ALWAYS_INLINE void shaped_next(struct pattern *pattern, struct io *io)
{
    struct pattern_tables *tables = pattern->tables;
    uint64_t draw = random_next(&pattern->random);
    enum io_op op = io->op = operations_pick(pattern->operations, operation_bits(draw));
    const struct lengths *lengths = &tables->lengths[op];
    unsigned share = lengths_share(lengths, length_bits(draw));
    uint32_t steps = lengths_steps(lengths->steps, length_bits(draw));
    const struct offset_grid *grid = &tables->grids[op][share];
    io->length = lengths->sizes[share] + steps * lengths->step;
    if (tables->skewed) {
        uint64_t rank = zipf_next(&tables->zipf, &pattern->random);
        io->offset =
            tables->blocks.base + scatter_map(&tables->scatter, rank - 1) * tables->blocks.step;
    } else {
        io->offset = offset_pick(grid, draw, steps);
    }
    if (tables->follow_below)
        pattern_follow_on(tables, random_next(&pattern->random), io);
}

static ALWAYS_INLINE void tiled_next(struct pattern *pattern, struct io *io)
{
    struct pattern_tables *tables = pattern->tables;
    uint64_t lap = pattern->stream.lap, record = record_stream_next(&pattern->stream);
    if (tables->scattered) {
        if (UNLIKELY(lap != tables->scatter_lap))
            pattern_begin_pass(tables, lap, pattern->stream.records);
        record = scatter_map(&tables->scatter, record);
    }
    record += tables->first_record;
    tiling_locate(&tables->tiling, record, io);
    io->op = tables->tile_has_ops
                 ? tables->tiling.ops[record % TILE_RECORDS]
                 : operations_pick(pattern->operations, (uint16_t)random_next(&pattern->random));
}

static ALWAYS_INLINE void spread_next(struct pattern *pattern, struct io *io)
{
    spread_take(pattern->tables->spread, pattern->operations, io);
}

static ALWAYS_INLINE void walked_next(struct pattern *pattern, struct io *io)
{
    spread_walk(pattern->tables->spread, pattern->operations, io);
}

static ALWAYS_INLINE void uniform_next(struct pattern *pattern, struct io *io)
{
    io->offset = offset_pick(&pattern->grid, random_next(&pattern->random), 0);
}

static ALWAYS_INLINE void sequential_next(struct pattern *pattern, struct io *io)
{
    io->offset = pattern->grid.base + record_stream_next(&pattern->stream) * pattern->length;
}

static ALWAYS_INLINE void varied_next(struct pattern *pattern, struct io *io)
{
    uint64_t draw = random_next(&pattern->random);
    uint32_t steps = lengths_steps(pattern->length_steps, length_bits(draw));
    io->offset = offset_pick(&pattern->grid, draw, steps);
    io->length = pattern->length + steps * (uint32_t)pattern->grid.step;
    io->op = operations_pick(pattern->operations, operation_bits(draw));
}

/* Sets what may be the same for every I/O. It holds until the I/O slot is put to another use. */
static ALWAYS_INLINE void pattern_preset(const struct pattern *pattern, struct io *io)
{
    io->file = 0;
    io->length = pattern->length;
    io->op = pattern->op;
}

#define GENERATOR_NEXT(name, pattern, io) \
    case GENERATOR_##name:                \
        name##_next(pattern, io);         \
        break;

/* For an I/O slot that was preset. `generator` is the pattern's, and may be a constant. */
static ALWAYS_INLINE void pattern_next_of(enum generator generator, struct pattern *pattern,
                                          struct io *io)
{
    switch (generator) {
        GENERATORS(GENERATOR_NEXT, pattern, io)
    default:
        __builtin_unreachable();
    }
}

/* Sets the I/O's file, offset, length and op. */
static ALWAYS_INLINE void pattern_next(struct pattern *pattern, struct io *io)
{
    pattern_preset(pattern, io);
    pattern_next_of(pattern->generator, pattern, io);
}

#endif
