#include "target/contents.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "platform/platform.h"
#include "process/interrupt.h"
#include "process/worker_pool.h"
#include "target/areas.h"
#include "target/read_rate.h"
#include "target/reader.h"

#define ALWAYS_READ (64 * MIB) /* of a target or a range that is no larger */
#define SURVEY_NS (2 * NS_PER_S)
#define LEAD_NS (SURVEY_NS / 2)    /* for what sequential writes reach first */
#define PACING_NS (SURVEY_NS / 10) /* to learn whether all can be read in time */
#define OUTSIDE_NS (SURVEY_NS / 4)
#define LEAST_RANGE_SAMPLES 256
#define LEAST_OUTSIDE_SAMPLES 64
#define SAMPLE_BYTES (16 * KIB)
#define MOST_READERS 8 /* so that a slow disk's waits overlap */

/* The readers take their turns from the counters, and finish what they take. */
struct area_progress {
    _Atomic uint64_t pieces, samples;
    struct read_rate done; /* of the pieces */
};

struct survey_shared {
    struct readers_shared readers;
    atomic_uint extent_starts;
    struct area_progress inside, outside;
    struct contents found[MOST_READERS];
    struct extent_map map; /* of what lies between the two ends */
};

struct survey {
    struct target *target;
    const struct target_access *access;
    uint64_t step, piece; /* as the readers have them */
    uint64_t seed;
    struct area inside, outside; /* what will be written, and the rest */
    uint64_t least_depth;        /* so much of each stretch inside is read, whatever it takes */
    void (*read)(const struct survey *survey, const struct reader *reader);
    struct progress_meter meter;
    struct survey_shared *shared;
};

/* `wanted` is in the map's positions. */
static void examine_mapped(const struct survey *survey, const struct reader *reader,
                           struct span wanted)
{
    const struct extent_map *map = &survey->shared->map;
    for (uint64_t at = wanted.offset, end = min_u64(span_end(wanted), map->bytes); at < end;) {
        struct span span = map_locate(map, at);
        span.length = min_u64(span.length, end - at);
        reader_examine(reader, reader->bytes, span);
        at += span.length;
    }
}

static void examine_sample(const struct survey *survey, const struct reader *reader,
                           uint64_t position)
{
    uint64_t step = survey->step;
    examine_mapped(survey, reader,
                   (struct span){round_down(position, step), round_up(SAMPLE_BYTES, step)});
}

static void examine_extent_starts(const struct survey *survey, const struct reader *reader)
{
    struct survey_shared *shared = survey->shared;
    for (unsigned next; reader_goes_on(reader) &&
                        (next = atomic_fetch_add(&shared->extent_starts, 1)) < shared->map.count;)
        examine_sample(survey, reader, shared->map.extents[next].position);
}

/* How much of the start of every stretch the readers have taken. */
static uint64_t depth_taken(const struct survey *survey, const struct area *area,
                            const struct area_progress *progress)
{
    return progress->pieces / max_u64(1, area->stretches.count) * survey->piece;
}

static bool is_taken(const struct survey *survey, const struct area *area,
                     const struct area_progress *progress)
{
    return depth_taken(survey, area, progress) >= area->longest;
}

/* What is read of an area whatever it takes, and until when the rest is. */
struct budget {
    uint64_t least_depth, least_samples;
    uint64_t lead_end;    /* pieces are read until then, */
    uint64_t deadline;    /* and for as long as all of them will be read by then; */
    uint64_t samples_end; /* otherwise samples are, until then */
};

static bool examine_next_piece(const struct survey *survey, const struct reader *reader,
                               const struct area *area, struct area_progress *progress)
{
    if (!reader_goes_on(reader) || is_taken(survey, area, progress))
        return false;
    uint64_t start = clock_now();
    struct span piece = area_piece(area, atomic_fetch_add(&progress->pieces, 1), survey->piece);
    examine_mapped(survey, reader, piece);
    read_rate_add(&progress->done, piece.length, start, clock_now());
    return true;
}

static bool piece_is_due(const struct survey *survey, const struct area *area,
                         const struct area_progress *progress, const struct budget *budget)
{
    uint64_t now = clock_now();
    if (depth_taken(survey, area, progress) < budget->least_depth || now < budget->lead_end)
        return true;
    return now < budget->deadline &&
           (double)(area->bytes - progress->done.bytes) <=
               read_rate_mean(&progress->done) * seconds_from_ns(budget->deadline - now);
}

static void examine_area(const struct survey *survey, const struct reader *reader,
                         const struct area *area, struct area_progress *progress,
                         struct budget budget)
{
    uint64_t most_samples = samples_wanted(area->longest) * area->stretches.count, position;
    while (piece_is_due(survey, area, progress, &budget) &&
           examine_next_piece(survey, reader, area, progress))
        continue;
    while (reader_goes_on(reader) && !is_taken(survey, area, progress) &&
           progress->samples < most_samples &&
           (progress->samples < budget.least_samples || clock_now() < budget.samples_end))
        if (area_sample(area, atomic_fetch_add(&progress->samples, 1), survey->seed,
                        depth_taken(survey, area, progress), &position))
            examine_sample(survey, reader, position);
    while (clock_now() < budget.samples_end && examine_next_piece(survey, reader, area, progress))
        continue;
}

static uint64_t range_count(const struct target_access *access)
{
    return max_u64(1, access->parts.count);
}

/* What will be written comes first, and the rest has what is left of the time. */
static void read_survey(const struct survey *survey, const struct reader *reader)
{
    struct survey_shared *shared = survey->shared;
    bool small = shared->map.bytes <= ALWAYS_READ;
    if (reader->worker->index == 0 && survey->target->facts.size_bytes > 0)
        reader_examine_ends(reader);
    if (!small) {
        reader_examine_volume_starts(reader);
        examine_extent_starts(survey, reader);
    }
    uint64_t start = clock_now(), end = start + SURVEY_NS;
    examine_area(
        survey, reader, &survey->inside, &shared->inside,
        (struct budget){.least_depth = small ? UINT64_MAX : survey->least_depth,
                        .least_samples = max_u64(LEAST_RANGE_SAMPLES * range_count(survey->access),
                                                 survey->inside.stretches.count),
                        .lead_end = start + (survey->access->streams ? LEAD_NS : PACING_NS),
                        .deadline = end,
                        .samples_end = end - (survey->outside.bytes ? OUTSIDE_NS : 0)});
    examine_area(survey, reader, &survey->outside, &shared->outside,
                 (struct budget){.least_depth = small ? UINT64_MAX : 0,
                                 .least_samples = LEAST_OUTSIDE_SAMPLES,
                                 .lead_end = min_u64(clock_now() + PACING_NS, end),
                                 .deadline = end,
                                 .samples_end = end});
    if (small && reader->found->foreign)
        reader_examine_volume_starts(reader);
}

static void read_inside(const struct survey *survey, const struct reader *reader)
{
    while (examine_next_piece(survey, reader, &survey->inside, &survey->shared->inside))
        continue;
}

static bool run_reader(struct worker *worker, void *context, struct error *error)
{
    const struct survey *survey = context;
    size_t piece = (size_t)survey->piece;
    bool reads_two_ends = worker->index == 0 && !reader_has_one_piece(survey->target);
    size_t room = reads_two_ends ? 2 * piece + (size_t)survey->step : piece;
    struct reader reader = {survey->target,
                            survey->access,
                            survey->step,
                            worker,
                            &survey->shared->readers,
                            &survey->shared->found[worker->index],
                            process_map_buffers(room, error)};
    if (!reader.bytes)
        return false;
    if (worker_start(worker))
        survey->read(survey, &reader);
    process_unmap(reader.bytes, room);
    return true;
}

static void map_between_ends(const struct survey *survey, uint64_t from, uint64_t to)
{
    map_add(&survey->shared->map, max_u64(round_down(from, survey->step), survey->piece),
            min_u64(round_up(to, survey->step), reader_tail_offset(survey->target)));
}

/* Whatever the system does not call a hole is data. */
static bool map_file(struct worker *worker, void *context, struct error *error)
{
    const struct survey *survey = context;
    uint64_t start, end = 0, reached = 0;
    int code = 0;
    (void)error;
    for (bool started = worker_start(worker);
         started && code == 0 && survey->shared->map.count < MOST_EXTENTS;) {
        worker_begin_call(worker, IO_OTHER, reached);
        code = node_next_extent(survey->target->guard_fd, &start, &end);
        worker_end_call(worker);
        if (code == 0)
            map_between_ends(survey, start, reached = end);
    }
    if (code != ENXIO)
        map_between_ends(survey, reached, survey->target->facts.size_bytes);
    return true;
}

static bool run_workers(struct survey *survey, unsigned workers, struct pool_task task,
                        struct error *error)
{
    uint64_t stall_ns = survey->access->stall_ns;
    struct worker_group group = {.name = survey->target->facts.path,
                                 .workers = workers,
                                 .io_slots = 1,
                                 .stall_ns = stall_ns ? stall_ns : DEFAULT_IO_STALL_NS,
                                 .hung = &survey->target->hung};
    struct pool_outcome outcome;
    task.groups = &group;
    task.group_count = 1;
    task.context = survey;
    /* Workers that were stopped have not seen what they should. */
    return worker_pool_run(&task, &outcome, error) && interrupt_check(error);
}

/* survey_close() is due either way. */
static bool survey_open(struct survey *survey, struct target *target,
                        const struct target_access *access, struct error *error)
{
    *survey = (struct survey){
        .target = target,
        .access = access,
        .step = target->facts.logical_block,
        .piece = reader_piece(target),
        .seed = random_fresh(),
        .shared = process_map_shared(sizeof *survey->shared, error),
    };
    if (!survey->shared)
        return false;
    /* Where there is no direct I/O, the cache is all that there is to read. */
    (void)node_go_direct(target->guard_fd);
    if (target->facts.kind == TARGET_FILE && reader_tail_offset(survey->target) > survey->piece)
        return run_workers(survey, 1, (struct pool_task){.body = map_file}, error);
    map_between_ends(survey, 0, target->facts.size_bytes);
    return true;
}

static void survey_close(struct survey *survey)
{
    free(survey->inside.stretches.items);
    free(survey->outside.stretches.items);
    process_unmap(survey->shared, sizeof *survey->shared);
}

static bool survey_run(struct survey *survey, struct pool_task task, struct contents *contents,
                       struct error *error)
{
    uint64_t bytes = survey->inside.bytes + survey->outside.bytes;
    bool little = survey->target->facts.kind == TARGET_FILE && bytes <= ALWAYS_READ;
    unsigned readers = little ? 1 : MOST_READERS;
    task.body = run_reader;
    bool ok = run_workers(survey, readers, task, error);
    for (unsigned i = 0; i < readers; i++)
        contents_merge(contents, &survey->shared->found[i]);
    contents_conclude(contents);
    return ok;
}

/* From bytes of the target to the map's positions. */
static struct span mapped(const struct survey *survey, uint64_t from, uint64_t to)
{
    const struct extent_map *map = &survey->shared->map;
    uint64_t start = map_position(map, round_down(from, survey->step));
    return (struct span){start, map_position(map, round_up(to, survey->step)) - start};
}

/* Streams divide a range by whole records, so each stretch begins a little early. */
static void add_streams(struct survey *survey, struct span range)
{
    uint64_t streams = max_u64(1, survey->access->streams), each = range.length / streams;
    uint64_t early = min_u64(survey->piece, each), from = range.offset;
    bool small = mapped(survey, from, span_end(range)).length <= ALWAYS_READ;
    for (uint64_t i = 1; i <= streams; i++) {
        uint64_t to = i < streams ? range.offset + i * each - early : span_end(range);
        struct span stretch = mapped(survey, from, to);
        area_add(&survey->inside, stretch.offset, span_end(stretch));
        survey->least_depth = max_u64(survey->least_depth, small ? stretch.length : 1);
        from = to;
    }
}

/* Rounded up to what size_label() shows exactly, so that the promise is never overstated. */
static struct label gap_label(uint64_t gap)
{
    uint64_t unit = KIB;
    while (gap / unit >= KIB)
        unit *= KIB;
    return size_label(round_up(gap, unit));
}

/* No unread stretch inside is longer. */
static uint64_t widest_gap(const struct survey *survey)
{
    const struct area *area = &survey->inside;
    return samples_gap(area->longest,
                       max_u64(1, survey->shared->inside.samples / area->stretches.count));
}

static void state_limit(const struct survey *survey, struct target_facts *facts)
{
    if (!survey->target->all_read)
        TEXT_FORMAT(facts->contents_limit, "the samples%s lie at most %s apart",
                    survey->outside.bytes ? " in the range" : "",
                    gap_label(widest_gap(survey)).text);
    else if (!is_taken(survey, &survey->outside, &survey->shared->outside))
        TEXT_COPY(facts->contents_limit, "the range was read in full");
}

void contents_describe(const struct contents *contents, struct target_facts *facts)
{
    facts->contents_limit[0] = '\0';
    if (contents->name[0]) {
        TEXT_COPY(facts->contents, contents->name);
        if (contents->name_at > 0)
            TEXT_APPEND(facts->contents, " at offset %" PRIu64, contents->name_at);
    } else if (contents->foreign) {
        TEXT_FORMAT(facts->contents, "unrecognised data at offset %" PRIu64, contents->foreign_at);
    } else if (contents->unreadable) {
        TEXT_FORMAT(facts->contents, "unreadable near offset %" PRIu64 ": %s",
                    contents->unreadable_at, strerror(contents->code));
    } else {
        TEXT_COPY(facts->contents, contents->own ? "rawio data" : "blank");
    }
}

/* The ends of any other file are read even where they are holes. */
static bool is_new_and_all_hole(const struct target *target, const struct target_access *access)
{
    uint64_t start, end = 0;
    return consent_has_made(access->script, &target->node) &&
           node_next_extent(target->guard_fd, &start, &end) == ENXIO;
}

bool contents_survey(struct target *target, const struct target_access *access,
                     struct contents *contents, struct error *error)
{
    struct span whole = {target->offset, target->size};
    span_list ranges = access->parts.count ? access->parts : (span_list){&whole, 1};
    struct survey survey;
    *contents = (struct contents){0};
    if (is_new_and_all_hole(target, access)) {
        target->all_read = true;
        contents_describe(contents, &target->facts);
        return true;
    }
    bool ok = survey_open(&survey, target, access, error);
    if (ok) {
        FOR_EACH (const struct span, range, ranges)
            add_streams(&survey, *range);
        area_add_rest(&survey.outside, survey.inside.stretches, survey.shared->map.bytes);
        survey.read = read_survey;
        ok = survey_run(&survey, (struct pool_task){0}, contents, error);
    }
    if (ok) {
        bool free_to_write = !contents->foreign && !contents->unreadable;
        target->all_read =
            free_to_write && is_taken(&survey, &survey.inside, &survey.shared->inside);
        target->read_rate = read_rate_mean(&survey.shared->inside.done);
        target->unpaused_rate = read_rate_unpaused(&survey.shared->inside.done);
        contents_describe(contents, &target->facts);
        if (free_to_write)
            state_limit(&survey, &target->facts);
    }
    survey_close(&survey);
    return ok;
}

static bool show_progress(uint64_t elapsed_ns, void *context, struct error *error)
{
    struct survey *survey = context;
    const struct area_progress *progress = &survey->shared->inside;
    struct series_point done = {.bytes = progress->done.bytes, .ios = progress->pieces};
    struct progress line = progress_measure(&survey->meter, elapsed_ns, done,
                                            (double)done.bytes / (double)survey->inside.bytes);
    (void)error;
    TEXT_FORMAT(line.label, "%.120s (checking for data)",
                text_base_name(survey->target->facts.path));
    observer_progress(survey->access->observer, &line, 1);
    return true;
}

bool contents_read_all(struct target *target, const struct target_access *access, span_list ranges,
                       struct contents *contents, struct error *error)
{
    struct survey survey;
    span_list positions = {0};
    *contents = (struct contents){0};
    bool ok = survey_open(&survey, target, access, error);
    if (ok) {
        FOR_EACH (const struct span, range, ranges)
            *LIST_ADD(positions) = mapped(&survey, range->offset, span_end(*range));
        area_add_union(&survey.inside, positions);
        survey.read = read_inside;
        ok = survey_run(&survey, (struct pool_task){.watch = show_progress}, contents, error);
    }
    free(positions.items);
    survey_close(&survey);
    return ok;
}
