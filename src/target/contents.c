#include "target/contents.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "model/data_record.h"
#include "platform/platform.h"
#include "process/interrupt.h"
#include "process/worker_pool.h"
#include "target/samples.h"
#include "target/signature.h"

#define READ_IN_FULL (64 * MIB)
#define VOLUME_STARTS 256 /* one at each MiB */
#define OLD_FIRST_SECTOR 63
#define SAMPLING_NS (2 * NS_PER_S)
#define LEAST_RANGE_SAMPLES 256
#define LEAST_OUTSIDE_SAMPLES 64
#define SAMPLE_BYTES (16 * KIB)
#define EXTENT_LIMIT 4096
#define DEVICE_READERS 8 /* so that a slow disk's waits overlap */
#define DEFAULT_STALL_NS (60 * NS_PER_S)

/* The readers take their work from the counters, and finish what they take. */
struct survey_shared {
    atomic_uint volume_starts, planned, outside_samples;
    atomic_bool settled, named;
    atomic_bool read_in_full;
    struct contents found[DEVICE_READERS];
    atomic_uint range_samples[];
};

struct survey {
    const struct target *target;
    const struct target_access *access;
    span_list ranges; /* that will be written */
    uint64_t step;    /* every read is aligned to it */
    uint64_t piece;   /* the longest read, and the length of each end */
    uint64_t seed;
    struct survey_shared *shared;
};

struct reader {
    const struct survey *survey;
    struct worker *worker;
    struct contents *found;
    unsigned char *bytes;
};

static bool is_excused(const struct survey *survey, uint64_t offset, const unsigned char *sector)
{
    const struct target_access *access = survey->access;
    return access->excuses && access->excuses(access->excuses_context, offset, sector);
}

/* Blanks rawio's sectors, whose bytes could spell any signature. Gives the first foreign one. */
static uint64_t first_foreign(const struct reader *reader, unsigned char *bytes, struct span span)
{
    uint64_t first = UINT64_MAX;
    for (uint64_t at = 0; at < span.length; at += DATA_SECTOR) {
        unsigned char *sector = bytes + at;
        struct contents one = {0};
        if (contents_add(&one, sector, (struct span){span.offset + at, DATA_SECTOR}))
            contents_merge(reader->found, &one);
        else if (is_excused(reader->survey, span.offset + at, sector))
            reader->found->own = true;
        else
            first = min_u64(first, span.offset + at);
        if (one.own || one.doubtful)
            memset(sector, 0, DATA_SECTOR);
    }
    return first;
}

/* Returns an errno. A last sector that is not whole is padded so that a blank one stays blank. */
static int read_span(const struct reader *reader, unsigned char *bytes, struct span span)
{
    const struct survey *survey = reader->survey;
    size_t length = (size_t)span.length, asked = (size_t)round_up(length, survey->step);
    worker_begin_call(reader->worker, IO_READ, span.offset);
    ssize_t got = pread(survey->target->guard_fd, bytes, asked, (off_t)span.offset);
    int code = got < 0 ? errno : (size_t)got < length ? EIO : 0;
    worker_end_call(reader->worker);
    if (code != 0)
        memset(bytes, 0, asked);
    else
        memset(bytes + length, bytes[length - 1], asked - length);
    return code;
}

/* Halves what cannot be read while any of it is excused, to see what lies beside a bad sector. */
static void read_or_note(const struct reader *reader, unsigned char *bytes, struct span span)
{
    const struct survey *survey = reader->survey;
    int code = read_span(reader, bytes, span);
    uint64_t excused = 0, half = round_down(round_up(span.length, survey->step) / 2, survey->step);
    for (uint64_t at = 0; code != 0 && at < span.length; at += DATA_SECTOR)
        excused += is_excused(survey, span.offset + at, NULL) ? DATA_SECTOR : 0;
    if (code == 0 || reader->found->unreadable || worker_stopping(reader->worker))
        return;
    if (excused > 0 && half > 0) {
        read_or_note(reader, bytes, (struct span){span.offset, half});
        read_or_note(reader, bytes + half, (struct span){span.offset + half, span.length - half});
    } else if (excused < span.length) {
        reader->found->unreadable = true;
        reader->found->unreadable_at = span.offset;
        reader->found->code = code;
    }
}

/* Whether it holds anything foreign. */
static bool examine(const struct reader *reader, unsigned char *bytes, struct span span)
{
    const struct target_access *access = reader->survey->access;
    uint64_t foreign_at;
    unsigned tries = 0;
    /* A sector that another rank is writing may be read half old and half new. */
    do {
        read_or_note(reader, bytes, span);
        foreign_at = first_foreign(reader, bytes, span);
    } while (foreign_at != UINT64_MAX && access->slices > 0 && !reader->found->foreign &&
             usage_retry(&tries));
    if (foreign_at != UINT64_MAX && !reader->found->foreign) {
        reader->found->foreign = true;
        reader->found->foreign_at = foreign_at;
    }
    if (reader->found->foreign || reader->found->unreadable)
        reader->survey->shared->settled = true;
    return foreign_at != UINT64_MAX;
}

static uint64_t tail_offset(const struct survey *survey)
{
    uint64_t size = survey->target->facts.size_bytes;
    return round_down(size - min_u64(size, survey->piece), survey->step);
}

static void note_name(const struct reader *reader, const char *name, uint64_t offset)
{
    if (!name || reader->found->name[0])
        return;
    TEXT_COPY(reader->found->name, name);
    reader->found->name_at = offset;
    reader->survey->shared->named = true;
}

static void examine_ends(const struct reader *reader)
{
    const struct survey *survey = reader->survey;
    uint64_t size = survey->target->facts.size_bytes, tail_at = tail_offset(survey);
    unsigned char *head = reader->bytes, *tail = head + survey->piece;
    struct disk_ends ends = {size, head, tail, (size_t)min_u64(size, survey->piece),
                             (size_t)(size - tail_at)};
    examine(reader, head, (struct span){0, ends.head_length});
    examine(reader, tail, (struct span){tail_at, ends.tail_length});
    if (!reader->found->foreign)
        return;
    note_name(reader, signature_name(&ends), 0);
    for (size_t sector = DATA_SECTOR; sector <= 4 * KIB; sector *= 8) {
        size_t at = OLD_FIRST_SECTOR * sector;
        if (at < ends.head_length)
            note_name(reader, signature_name_within(head + at, ends.head_length - at), at);
    }
}

/* A volume outlives the loss of its partition table. */
static void examine_volume_starts(const struct reader *reader)
{
    const struct survey *survey = reader->survey;
    uint64_t size = survey->target->facts.size_bytes;
    while (!survey->shared->named && !reader->found->unreadable &&
           !worker_stopping(reader->worker)) {
        uint64_t start = (atomic_fetch_add(&survey->shared->volume_starts, 1) + UINT64_C(1)) * MIB;
        if (start > VOLUME_STARTS * MIB || start >= size)
            return;
        uint64_t from = round_down(start, survey->step);
        uint64_t end = min_u64(round_up(start + SIGNATURE_START_REACH, survey->step), size);
        if (examine(reader, reader->bytes, (struct span){from, end - from}))
            note_name(reader,
                      signature_name_within(reader->bytes + (start - from), (size_t)(end - start)),
                      start);
    }
}

static bool goes_on(const struct reader *reader)
{
    return !reader->survey->shared->settled && !worker_stopping(reader->worker);
}

static void examine_samples(const struct reader *reader, struct span within, atomic_uint *taken,
                            unsigned least, uint64_t deadline)
{
    const struct survey *survey = reader->survey;
    uint64_t size = survey->target->facts.size_bytes, wanted = samples_wanted(within.length);
    uint64_t length = round_up(SAMPLE_BYTES, survey->step);
    while (goes_on(reader) && (*taken < least || clock_now() < deadline)) {
        unsigned index = atomic_fetch_add(taken, 1);
        if (index >= wanted)
            return;
        uint64_t at = within.offset + sample_offset(within.length, index, survey->seed);
        at = round_down(at, survey->step);
        examine(reader, reader->bytes, (struct span){at, min_u64(length, size - at)});
    }
}

/* Adds what lies between the two ends, aligned and in pieces. */
static void plan_span(const struct survey *survey, span_list *plan, uint64_t from, uint64_t length)
{
    uint64_t end = min_u64(round_up(from + length, survey->step), tail_offset(survey));
    for (uint64_t at = max_u64(round_down(from, survey->step), survey->piece); at < end;
         at += survey->piece)
        *LIST_ADD(*plan) = (struct span){at, min_u64(survey->piece, end - at)};
}

/* True if the plan now covers every byte of the file that is not in a hole. */
static bool plan_extents(const struct reader *reader, span_list *plan)
{
    bool all = false;
    const struct survey *survey = reader->survey;
    span_list extents = {0};
    uint64_t allocated = 0;
    for (uint64_t start, end = 0; extents.count < EXTENT_LIMIT;) {
        worker_begin_call(reader->worker, IO_OTHER, 0);
        int code = node_next_extent(survey->target->guard_fd, &start, &end);
        worker_end_call(reader->worker);
        all = code == ENXIO;
        if (code != 0)
            break;
        *LIST_ADD(extents) = (struct span){start, end - start};
        allocated += end - start;
    }
    uint64_t most = allocated <= READ_IN_FULL ? READ_IN_FULL : READ_IN_FULL / EXTENT_LIMIT;
    FOR_EACH (const struct span, extent, extents)
        plan_span(survey, plan, extent->offset, min_u64(extent->length, most));
    all = all && allocated <= READ_IN_FULL;
    free(extents.items);
    return all;
}

/* What is read whatever it takes. True if that, with the two ends, is all of the target. */
static bool make_plan(const struct reader *reader, span_list *plan)
{
    const struct survey *survey = reader->survey;
    const struct target *target = survey->target;
    if (target->facts.kind == TARGET_FILE && plan_extents(reader, plan))
        return true;
    bool small = target->facts.size_bytes <= READ_IN_FULL;
    if (small)
        plan_span(survey, plan, 0, target->facts.size_bytes);
    FOR_EACH (const struct span, range, survey->ranges)
        if (!small && range->length <= READ_IN_FULL)
            plan_span(survey, plan, range->offset, range->length);
    return small;
}

static bool is_whole(const struct survey *survey)
{
    FOR_EACH (const struct span, range, survey->ranges)
        if (survey->target->facts.size_bytes - range->length < survey->step)
            return true;
    return false;
}

/* The ranges come first, each with its share of the time, and the rest has what is left. */
static void examine_by_samples(const struct reader *reader)
{
    const struct survey *survey = reader->survey;
    uint64_t start = clock_now(), sampled = 0, begun = 0;
    FOR_EACH (const struct span, range, survey->ranges)
        sampled += range->length > READ_IN_FULL;
    for (size_t i = 0; i < survey->ranges.count; i++)
        if (survey->ranges.items[i].length > READ_IN_FULL)
            examine_samples(reader, survey->ranges.items[i], &survey->shared->range_samples[i],
                            LEAST_RANGE_SAMPLES,
                            start + SAMPLING_NS * ++begun / max_u64(1, sampled));
    if (!is_whole(survey))
        examine_samples(reader, (struct span){0, survey->target->facts.size_bytes},
                        &survey->shared->outside_samples, LEAST_OUTSIDE_SAMPLES,
                        start + SAMPLING_NS);
}

static void examine_target(const struct reader *reader)
{
    struct survey_shared *shared = reader->survey->shared;
    span_list plan = {0};
    if (reader->worker->index == 0)
        examine_ends(reader);
    bool in_full = make_plan(reader, &plan);
    shared->read_in_full = in_full;
    if (!in_full)
        examine_volume_starts(reader);
    for (size_t next;
         goes_on(reader) && (next = atomic_fetch_add(&shared->planned, 1)) < plan.count;)
        examine(reader, reader->bytes, plan.items[next]);
    free(plan.items);
    if (!in_full)
        examine_by_samples(reader);
    else if (reader->found->foreign)
        examine_volume_starts(reader);
}

static bool read_share(struct worker *worker, void *context, struct error *error)
{
    const struct survey *survey = context;
    size_t piece = (size_t)survey->piece;
    size_t room = worker->index == 0 ? 2 * piece + (size_t)survey->step : piece;
    struct reader reader = {survey, worker, &survey->shared->found[worker->index],
                            process_map_buffers(room, error)};
    if (!reader.bytes)
        return false;
    if (worker_start(worker))
        examine_target(&reader);
    process_unmap(reader.bytes, room);
    return true;
}

/* Rounded up to what size_label() shows exactly, so that the promise is never overstated. */
static struct label gap_label(uint64_t gap)
{
    uint64_t unit = MIB;
    while (gap / unit >= KIB)
        unit *= KIB;
    return size_label(round_up(gap, unit));
}

/* The longest run of data in a range that may lie between samples; 0 if none was sampled. */
static uint64_t widest_gap(const struct survey *survey)
{
    uint64_t gap = 0;
    for (size_t i = 0; i < survey->ranges.count; i++) {
        uint64_t size = survey->ranges.items[i].length;
        if (size > READ_IN_FULL)
            gap = max_u64(gap, samples_gap(size, min_u64(survey->shared->range_samples[i],
                                                         samples_wanted(size))));
    }
    return gap;
}

static void state_limit(const struct survey *survey, struct target_facts *facts)
{
    if (survey->shared->read_in_full)
        return;
    uint64_t gap = widest_gap(survey);
    if (gap == 0)
        TEXT_COPY(facts->contents_limit, "the range was read in full");
    else
        TEXT_FORMAT(facts->contents_limit, "no run of data over %s%s can have been missed",
                    gap_label(gap).text, is_whole(survey) ? "" : " in the range");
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

bool contents_survey(struct target *target, const struct target_access *access,
                     struct contents *contents, struct error *error)
{
    struct span range = {target->offset, target->size};
    span_list ranges = access->parts.count ? access->parts : (span_list){&range, 1};
    size_t shared_size = sizeof(struct survey_shared) + ranges.count * sizeof(atomic_uint);
    struct survey survey = {
        .target = target,
        .access = access,
        .ranges = ranges,
        .step = target->facts.logical_block,
        .piece = round_up(SIGNATURE_REACH, target->facts.logical_block),
        .seed = random_fresh(),
        .shared = process_map_shared(shared_size, error),
    };
    if (!survey.shared)
        return false;
    /* Where there is no direct I/O, the cache is all that there is to read. */
    (void)node_go_direct(target->guard_fd);
    struct worker_group group = {.subject = target->facts.path,
                                 .workers = target->facts.kind == TARGET_FILE ? 1 : DEVICE_READERS,
                                 .io_slots = 1,
                                 .stall_ns = access->stall_ns ? access->stall_ns : DEFAULT_STALL_NS,
                                 .hung = &target->hung};
    struct pool_task task = {
        .groups = &group, .group_count = 1, .context = &survey, .body = read_share};
    struct pool_outcome outcome;
    /* Readers that were stopped have not seen what they should. */
    bool ok = worker_pool_run(&task, &outcome, error) && interrupt_check(error);
    *contents = (struct contents){0};
    for (unsigned i = 0; i < DEVICE_READERS; i++)
        contents_merge(contents, &survey.shared->found[i]);
    contents_conclude(contents);
    target->all_read = ok && survey.shared->read_in_full && !survey.shared->settled;
    if (ok)
        contents_describe(contents, &target->facts);
    if (ok && !contents->foreign && !contents->unreadable)
        state_limit(&survey, &target->facts);
    process_unmap(survey.shared, shared_size);
    return ok;
}
