#include "cmd/accept/disk/survey.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/units.h"

#define SAMPLES 256
#define TARGET_END MIB       /* partition tables and superblocks lie within this of an end */
#define RESEMBLING_BITS 1800 /* unrelated sectors differ in 2048 bits, give or take 32 */
#define MOST_EXPLAINED_FAULT (64 * KIB) /* a longer one has room for somebody's data */
#define MOST_FLIPPED_BITS 64
#define MOST_FAULTS_READ 8 /* each may take a disk seconds */

struct survey_context {
    const struct accept_state *state;
    struct survey survey;
    struct pass_counts counts;
    fault_array unreadable;
    struct fault room[FAULTS_MOST];
};

static bool holds(struct span span, uint64_t offset)
{
    return offset >= span.offset && offset < span_end(span);
}

static bool is_at_end(struct span span, uint64_t end_size, uint64_t offset)
{
    return holds(span, offset) &&
           (offset < span.offset + end_size || offset + end_size >= span_end(span));
}

static bool resembles(const unsigned char *sector, uint64_t offset, struct data_stamp stamp)
{
    unsigned char written[DATA_SECTOR];
    data_fill(written, sizeof written, offset, &stamp);
    return data_wrong_bits(sector, offset, &stamp) < RESEMBLING_BITS ||
           memcmp(sector, written, 32) == 0 ||
           memcmp(sector + DATA_SECTOR - 8, written + DATA_SECTOR - 8, 8) == 0;
}

/* The stamps that the run's latest writes, or the data under them, can bear. */
enum { RECENT_STAMPS = 4 };

static struct data_stamp recent_stamp(const struct accept_state *state, size_t index)
{
    const struct data_stamp stamps[RECENT_STAMPS] = {
        state_stamp(state, WRITE_PASS, state->pass),
        state_stamp(state, WRITE_PASS, state->pass - !!state->pass),
        state_stamp(state, WRITE_PROBE, 0), state_stamp(state, WRITE_RANDOM, 0)};
    return stamps[index];
}

static bool resembles_own(const struct accept_state *state, const unsigned char *sector,
                          uint64_t offset)
{
    for (size_t i = 0; i < RECENT_STAMPS; i++)
        if (resembles(sector, offset, recent_stamp(state, i)))
            return true;
    return false;
}

/* A partitioner keeps the boot code that it finds, and so most of our first sector. */
static bool is_partition_table(const unsigned char *sector, uint64_t offset)
{
    return offset == 0 && sector[510] == 0x55 && sector[511] == 0xaa;
}

/* The speed tests and earlier runs have other stamps, so their torn sectors are known by the start.
 */
static bool starts_as_rawios(const unsigned char *sector, uint64_t offset)
{
    uint64_t source = ~offset;
    struct data_stamp stamp;
    data_identify(sector, &source, &stamp);
    return source == offset;
}

/* Each word is held against all that rawio or a blank disk could have left there. */
static unsigned unexplained_bits(const struct accept_state *state, const unsigned char *sector,
                                 uint64_t offset)
{
    enum { WORDS = DATA_SECTOR / sizeof(uint64_t) };
    enum { BY_HEAD = RECENT_STAMPS, BY_TAIL, ZEROS, ONES, SOURCES };
    uint64_t words[WORDS], sources[SOURCES][WORDS] = {{0}}, said_offset;
    struct data_stamp head = recent_stamp(state, 0);
    unsigned bits = 0;
    memcpy(words, sector, sizeof words);
    data_identify(sector, &said_offset, &head);
    for (size_t i = 0; i <= BY_HEAD; i++) {
        struct data_stamp stamp = i == BY_HEAD ? head : recent_stamp(state, i);
        data_fill(sources[i], DATA_SECTOR, offset, &stamp);
    }
    data_regrow(sources[BY_TAIL], sector, WORDS - 1);
    /* Any word can be regrown, so it takes a second one to show that the tail is rawio's. */
    if (sources[BY_TAIL][WORDS - 2] != words[WORDS - 2])
        memset(sources[BY_TAIL], 0, DATA_SECTOR);
    memset(sources[ONES], 0xff, DATA_SECTOR);
    for (size_t word = 0; word < WORDS; word++) {
        uint64_t least = UINT64_MAX;
        for (size_t i = 0; i < SOURCES; i++)
            least = min_u64(least, (uint64_t)__builtin_popcountll(words[word] ^ sources[i][word]));
        bits += (unsigned)least;
    }
    return bits;
}

bool sector_is_damaged_own(const struct accept_state *state, const unsigned char *sector,
                           uint64_t offset)
{
    if (is_partition_table(sector, offset))
        return false;
    if (resembles_own(state, sector, offset))
        return unexplained_bits(state, sector, offset) <= MOST_FLIPPED_BITS;
    return starts_as_rawios(sector, offset) && unexplained_bits(state, sector, offset) == 0;
}

bool survey_explains(const struct accept_state *state, const unsigned char *sector, uint64_t offset)
{
    const struct fault *fault = faults_at(&state->faults, offset);
    if (fault && fault->kind != FAULT_STALE && fault->kind != FAULT_MISPLACED &&
        fault->length <= MOST_EXPLAINED_FAULT)
        return true;
    return (!is_partition_table(sector, offset) && resembles_own(state, sector, offset)) ||
           sector_is_damaged_own(state, sector, offset);
}

static void count_stamp(struct survey_context *surveying, const struct data_stamp *stamp,
                        uint64_t offset)
{
    struct survey *survey = &surveying->survey;
    struct span range = surveying->state->range;
    size_t i = 0;
    while (i < survey->stamp_count && (survey->stamps[i].stamp.run != stamp->run ||
                                       survey->stamps[i].stamp.generation != stamp->generation))
        i++;
    if (i == SURVEY_MOST_STAMPS)
        return;
    survey->stamp_count += i == survey->stamp_count;
    struct seen_stamp *seen = &survey->stamps[i];
    seen->stamp = *stamp;
    if (!is_at_end(range, state_end_size(surveying->state), offset))
        seen->samples++;
    else if (offset < range.offset + range.length / 2)
        seen->at_start++;
    else
        seen->at_end++;
}

static uint64_t hash_of(const unsigned char *sector, uint64_t offset)
{
    uint64_t hash = offset;
    for (size_t i = 0; i < DATA_SECTOR; i++)
        hash = (hash ^ sector[i]) * UINT64_C(0x100000001b3);
    return random_scramble(hash);
}

static void look_at_sector(struct survey_context *surveying, const unsigned char *sector,
                           uint64_t offset)
{
    const struct accept_state *state = surveying->state;
    struct survey *survey = &surveying->survey;
    struct span disk = {0, state->target.size_bytes};
    bool blank = sector_is_blank(sector), inside = holds(state->range, offset);
    if (blank)
        return;
    if (is_at_end(disk, TARGET_END, offset) && (!inside || !state_writes(state)))
        survey->fingerprint += hash_of(sector, offset);
    else if (!state_writes(state))
        survey->sample_fingerprint += hash_of(sector, offset);
    if (!inside)
        return;

    bool at_end = is_at_end(state->range, state_end_size(state), offset);
    survey->data_at_ends |= at_end;
    uint64_t source;
    struct data_stamp stamp;
    if (data_identify(sector, &source, &stamp)) {
        survey->marked |= stamp.purpose == DATA_ACCEPTANCE && stamp.run == state->run;
        if (stamp.purpose == DATA_ACCEPTANCE)
            count_stamp(surveying, &stamp, offset);
    } else if (!is_partition_table(sector, offset) && resembles_own(state, sector, offset)) {
        survey->marked = true;
    } else {
        survey->blank = false;
        survey->foreign_at_ends |= at_end && !survey_explains(state, sector, offset);
    }
}

static void look_at(void *context, const unsigned char *data, struct span span)
{
    for (size_t at = 0; at < span.length; at += DATA_SECTOR)
        look_at_sector(context, data + at, span.offset + at);
}

/* Spans come in order; what has been covered already is left out. */
static void add_span(span_list *spans, uint64_t from, uint64_t to)
{
    if (spans->count > 0)
        from = max_u64(from, span_end(spans->items[spans->count - 1]));
    if (from < to)
        *LIST_ADD(*spans) = (struct span){from, to - from};
}

/* A break in the probe's first writes may leave a single torn sample as the run's only mark. */
static uint64_t sample_offset(const struct accept_state *state, uint64_t index)
{
    uint64_t block = state->target.logical_block, end = state_end_size(state);
    uint64_t stride = probe_stride(state->range, block), between = SAMPLES / PROBE_SAMPLES;
    if (state->step == STEP_PROBE)
        return index / between * stride + round_down(index % between * stride / between, block);
    return end + round_down((state->range.length - 2 * end) / SAMPLES * index, block);
}

static span_list spans_to_survey(const struct accept_state *state)
{
    uint64_t block = state->target.logical_block;
    uint64_t size = round_down(state->target.size_bytes, block);
    uint64_t disk_end = min_u64(size, round_up(TARGET_END, block)), end = state_end_size(state);
    struct span range = state->range;
    bool fingerprints_all = !state_writes(state);
    span_list spans = {0};
    add_span(&spans, 0, fingerprints_all ? disk_end : min_u64(disk_end, range.offset));
    add_span(&spans, range.offset, range.offset + end);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t at = range.offset + sample_offset(state, i);
        if (at < span_end(range) - end && (!fingerprints_all || at < size - disk_end))
            add_span(&spans, at, at + block);
    }
    add_span(&spans, min_u64(span_end(range) - end, fingerprints_all ? size - disk_end : size),
             span_end(range));
    add_span(&spans, max_u64(span_end(range), size - disk_end), size);
    return spans;
}

static bool survey_spans(const struct accept_state *state, const struct job *job,
                         const span_list *spans,
                         void (*inspect)(void *, const unsigned char *, struct span),
                         struct target *target, struct survey *survey, struct error *error)
{
    struct survey_context *surveying = process_map_shared(sizeof *surveying, error);
    if (!surveying) {
        *survey = (struct survey){0};
        return false;
    }
    surveying->state = state;
    surveying->survey.blank = true;
    surveying->unreadable.items = surveying->room;
    struct layout layout = layout_listed(spans, job->record_max);
    struct pass pass = {.kind = PASS_READ,
                        .job = job,
                        .layout = layout,
                        .end = layout.count,
                        .counts = &surveying->counts,
                        .faults = &surveying->unreadable,
                        .spares_disk = true,
                        .inspect = inspect,
                        .context = surveying};
    bool whole = pass_run(&pass, target, error);
    *survey = surveying->survey;
    survey->counts = surveying->counts;
    FOR_EACH (const struct fault, fault, surveying->unreadable)
        if (survey->unreadable_count < SURVEY_MOST_UNREADABLE)
            survey->unreadable[survey->unreadable_count++] = *fault;
    process_unmap(surveying, sizeof *surveying);
    return whole;
}

bool survey_take(const struct accept_state *state, const struct job *job, struct target *target,
                 struct survey *survey, struct error *error)
{
    span_list spans = spans_to_survey(state);
    bool ok = survey_spans(state, job, &spans, look_at, target, survey, error);
    free(spans.items);
    return ok;
}

bool survey_faults(const struct accept_state *state, const struct job *job, struct target *target,
                   struct survey *survey, struct error *error)
{
    span_list spans = {0};
    FOR_EACH (const struct fault, fault, state->faults)
        if (spans.count < MOST_FAULTS_READ)
            add_span(&spans, fault->offset, fault->offset + state->target.logical_block);
    bool ok = survey_spans(state, job, &spans, NULL, target, survey, error);
    free(spans.items);
    return ok;
}

bool survey_saw_run(const struct survey *survey, uint64_t run)
{
    for (size_t i = 0; i < survey->stamp_count; i++)
        if (survey->stamps[i].stamp.run == run)
            return true;
    return false;
}
