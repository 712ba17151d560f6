#include "phase/generators/spread.h"

#include <stdlib.h>

#include "phase/generators/file_turns.h"
#include "phase/generators/pattern.h"
#include "phase/generators/walk.h"

struct file_place {
    uint64_t records;       /* in a pass */
    uint64_t key;           /* sets its order apart from those of other files of its size */
    uint64_t ends[MIX_OPS]; /* of the I/O before, in each stream, from the range's start */
};

struct spread {
    const struct job *job;
    struct file_turns turns;
    struct file_place *places;
    struct random random;
    bool in_passes;   /* otherwise no file is ever done */
    unsigned stride;  /* workers that share a pass all walk it, and each takes one I/O in so many */
    uint64_t skipped; /* before the next that is taken */

    /* Records that lie end to end. */
    bool tiled;
    struct tiling tiling;
    struct scatter scatter; /* for the count that was last needed */
    struct random scatter_key;

    /* Others are drawn for the longest file, and scaled to the one whose turn it is. */
    struct job longest;
    struct pattern drawn;
    uint32_t follow_below;

    /* A walk may put them elsewhere. Its streams go on from one pass to the next. */
    struct walk walk;
    struct span (*lasts)[DRAWN_OPS]; /* the I/O before, in each stream of each file */
};

static void begin_pass(struct spread *spread)
{
    for (uint32_t i = 0; i < spread->turns.files; i++) {
        struct file_place *place = &spread->places[i];
        *place =
            (struct file_place){.records = place->records, .key = random_next(&spread->random)};
        spread->turns.left[i] = spread->in_passes || !place->records ? place->records : UINT64_MAX;
    }
    spread->scatter_key = (struct random){random_next(&spread->random)};
    spread->scatter.count = 0;
    file_turns_begin_pass(&spread->turns);
}

static void init_drawn(struct spread *spread, const struct job *job, unsigned worker)
{
    struct span range = job->files.count ? load_files_longest(job->files) : job_file_range(job, 0);
    struct load *load = &spread->longest.load;
    spread->longest = *job;
    spread->longest.files = (load_files){0};
    spread->longest.offset = range.offset;
    spread->longest.size = range.length;
    load->sequential_pct = 0;
    load->stream_per_op = false;
    load->test = job_gap(job) ? TEST_MX : load->test;
    load->gap = load->step_back = load->run_length = 0;
    load->skew[0] = '\0';
    load->align = job_length_step(job);
    load->any_length = false;
    spread->follow_below = job_follow_below(job);
    pattern_init(&spread->drawn, &spread->longest, worker, NULL);
}

struct spread *spread_open(const struct job *job, unsigned worker)
{
    struct spread *spread = memory_zeroed(1, sizeof *spread);
    bool in_passes = job_is_sequential(job) || job->load.each_once;
    bool shared = in_passes && job->load.stream != STREAM_SAME;
    unsigned owner = shared ? 0 : worker;
    spread->job = job;
    spread->in_passes = in_passes;
    spread->tiled = job->load.each_once || (in_passes && !job->load.stream_per_op && !job_gap(job));
    spread->stride = shared ? job->load.workers : 1;
    spread->random = random_stream(~job->load.seed, pattern_stream_number(job, owner));
    spread->places = memory_zeroed(job_file_count(job), sizeof *spread->places);
    file_turns_init(&spread->turns, job, (struct random){random_next(&spread->random)});
    tiling_init(&spread->tiling, job);
    uint64_t records = 0;
    for (size_t i = 0; i < job_file_count(job); i++) {
        tiling_aim(&spread->tiling, job, job_file_range(job, i));
        records += spread->places[i].records = spread->tiling.records;
    }
    uint64_t done =
        job_is_sequential(job) ? job->first_record : job->scattered_done * spread->stride;
    spread->skipped =
        (spread->turns.skewed ? done : done % max_u64(1, records)) + (shared ? worker : 0);
    if (!spread->tiled)
        init_drawn(spread, job, owner);
    if (walk_suits(job)) {
        walk_init(&spread->walk, job, (struct random){random_next(&spread->random)});
        spread->lasts = memory_zeroed(job_file_count(job), sizeof *spread->lasts);
    }
    return spread;
}

void spread_close(struct spread *spread)
{
    if (!spread)
        return;
    pattern_free(&spread->drawn);
    file_turns_free(&spread->turns);
    free(spread->places);
    free(spread->lasts);
    free(spread);
}

static void take_record(struct spread *spread, struct operations operations, struct io *io)
{
    const struct job *job = spread->job;
    const struct file_place *place = &spread->places[io->file];
    uint64_t record = place->records - 1 - spread->turns.left[io->file];
    if (job->load.each_once) {
        if (spread->scatter.count != place->records)
            scatter_init(&spread->scatter, place->records, spread->scatter_key);
        record = scatter_map(&spread->scatter, (record + place->key / 2) % place->records);
    }
    spread->tiling.offset = job->files.items[io->file].range.offset;
    spread->tiling.size = job->files.items[io->file].range.length;
    tiling_locate(&spread->tiling, record, io);
    io->op = job->write_records[0]
                 ? spread->tiling.ops[record % TILE_RECORDS]
                 : operations_pick(operations, (uint16_t)random_next(&spread->random));
}

/* From the start of the file's range. */
static ALWAYS_INLINE uint64_t scaled_offset(const struct spread *spread, const struct io *io,
                                            struct span range)
{
    const struct job *longest = &spread->longest;
    uint64_t at = io->offset - longest->offset, step = longest->load.align;
    if (range.length == longest->size)
        return at;
    uint64_t position = at / step, positions = (longest->size - io->length) / step + 1;
    uint64_t last = (range.length - io->length) / step;
    return min_u64((uint64_t)((double)position / (double)positions * (double)(last + 1)), last) *
           step;
}

static ALWAYS_INLINE void draw(struct spread *spread, struct operations operations,
                               struct span range, struct io *io)
{
    uint32_t file = io->file;
    spread->drawn.operations = operations;
    pattern_next(&spread->drawn, io);
    io->file = file;
    io->length = (uint32_t)min_u64(io->length, range.length);
}

static void take_drawn(struct spread *spread, struct operations operations, struct io *io)
{
    uint32_t file = io->file;
    struct span range = spread->job->files.items[file].range;
    draw(spread, operations, range, io);
    uint64_t *end = &spread->places[file].ends[spread->job->load.stream_per_op ? io->op : 0];
    uint64_t at = (uint16_t)random_next(&spread->random) >= spread->follow_below
                      ? scaled_offset(spread, io, range)
                  : *end + io->length <= range.length ? *end
                                                      : 0;
    io->offset = range.offset + at;
    *end = at + io->length;
}

static void take_walked(struct spread *spread, struct operations operations, struct io *io)
{
    struct span range = job_file_range(spread->job, io->file);
    draw(spread, operations, range, io);
    struct span *last = &spread->lasts[io->file][spread->job->load.stream_per_op ? io->op : 0];
    uint64_t at = walk_next(&spread->walk, io, range, scaled_offset(spread, io, range), *last);
    *last = (struct span){at, io->length};
    io->offset = range.offset + at;
}

static ALWAYS_INLINE void take(bool walks, struct spread *spread, struct operations operations,
                               struct io *io)
{
    do {
        while (!file_turns_next(&spread->turns, &io->file))
            begin_pass(spread);
        if (walks)
            take_walked(spread, operations, io);
        else if (spread->tiled)
            take_record(spread, operations, io);
        else
            take_drawn(spread, operations, io);
    } while (spread->skipped-- > 0);
    spread->skipped = spread->stride - 1;
}

void spread_take(struct spread *spread, struct operations operations, struct io *io)
{
    take(false, spread, operations, io);
}

void spread_walk(struct spread *spread, struct operations operations, struct io *io)
{
    take(true, spread, operations, io);
}
