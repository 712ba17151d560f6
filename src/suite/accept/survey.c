#include "suite/accept/survey.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/units.h"

#define SAMPLES 256
#define SAMPLES_PER_DAMAGED 128
#define TARGET_END MIB    /* partition tables and superblocks lie within this of an end */
#define KINDRED_BITS 1800 /* unrelated sectors differ in 2048 bits, give or take 32 */

struct lookout {
    const struct ledger *ledger;
    struct survey survey;
    struct pass_tally tally;
    fault_list unreadable;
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
    return data_wrong_bits(sector, offset, &stamp) < KINDRED_BITS ||
           memcmp(sector, written, 32) == 0 ||
           memcmp(sector + DATA_SECTOR - 8, written + DATA_SECTOR - 8, 8) == 0;
}

static bool is_damaged_own(const struct ledger *ledger, const unsigned char *sector,
                           uint64_t offset)
{
    /* A partitioner keeps the boot code that it finds, and so most of our first sector. */
    if (offset == 0 && sector[510] == 0x55 && sector[511] == 0xaa)
        return false;
    return resembles(sector, offset, ledger_stamp(ledger, ERRAND_PASS, ledger->pass)) ||
           resembles(sector, offset,
                     ledger_stamp(ledger, ERRAND_PASS, ledger->pass - !!ledger->pass)) ||
           resembles(sector, offset, ledger_stamp(ledger, ERRAND_PROBE, 0)) ||
           resembles(sector, offset, ledger_stamp(ledger, ERRAND_RANDOM, 0));
}

/* Whether foreign data here would be news. */
static bool is_accounted_for(const struct ledger *ledger, uint64_t offset)
{
    if ((ledger->step == STEP_SPEED || ledger->step == STEP_RESTORE) &&
        holds(ledger_window(ledger), offset))
        return false;
    return ledger->was_blank || offset - ledger->range.offset < ledger_bytes_written(ledger);
}

static void add_sighting(struct survey *survey, const struct data_stamp *stamp, bool sample)
{
    size_t i = 0;
    while (i < survey->sighting_count &&
           (survey->sightings[i].stamp.run != stamp->run ||
            survey->sightings[i].stamp.generation != stamp->generation))
        i++;
    if (i == SURVEY_MOST_STAMPS)
        return;
    survey->sighting_count += i == survey->sighting_count;
    survey->sightings[i].stamp = *stamp;
    survey->sightings[i].samples += sample;
}

static uint64_t hash_of(const unsigned char *sector, uint64_t offset)
{
    uint64_t hash = offset;
    for (size_t i = 0; i < DATA_SECTOR; i++)
        hash = (hash ^ sector[i]) * UINT64_C(0x100000001b3);
    return random_scramble(hash);
}

static void look_at_sector(struct lookout *lookout, const unsigned char *sector, uint64_t offset)
{
    const struct ledger *ledger = lookout->ledger;
    struct survey *survey = &lookout->survey;
    struct span disk = {0, ledger->target.size_bytes};
    bool blank = sector_is_blank(sector), inside = holds(ledger->range, offset);
    bool at_end = is_at_end(ledger->range, ledger_end_size(ledger), offset);
    if (!blank && (!inside || !ledger_writes(ledger)) && is_at_end(disk, TARGET_END, offset))
        survey->fingerprint += hash_of(sector, offset);
    if (!inside)
        return;

    uint64_t source;
    struct data_stamp stamp;
    bool foreign = false;
    if (!data_identify(sector, &source, &stamp)) {
        bool own = !blank && is_damaged_own(ledger, sector, offset);
        survey->marked |= own;
        foreign = !blank && !own;
    } else if (stamp.purpose == DATA_ACCEPTANCE) {
        survey->marked |= stamp.run == ledger->run;
        add_sighting(survey, &stamp, !at_end);
    }
    survey->blank &= !foreign;
    foreign = foreign && !faults_within(&ledger->faults, offset, DATA_SECTOR);
    if (at_end) {
        survey->foreign_at_ends |= foreign;
    } else if (is_accounted_for(ledger, offset)) {
        survey->samples++;
        survey->foreign_samples += foreign;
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

static span_list places_to_look(const struct ledger *ledger)
{
    uint64_t block = ledger->target.logical_block;
    uint64_t size = round_down(ledger->target.size_bytes, block);
    uint64_t disk_end = min_u64(size, round_up(TARGET_END, block)), end = ledger_end_size(ledger);
    struct span range = ledger->range;
    bool fingerprints_all = !ledger_writes(ledger);
    span_list spans = {0};
    add_span(&spans, 0, fingerprints_all ? disk_end : min_u64(disk_end, range.offset));
    add_span(&spans, range.offset, range.offset + end);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t at =
            range.offset + end + round_down((range.length - 2 * end) / SAMPLES * i, block);
        if (!fingerprints_all || at < size - disk_end)
            add_span(&spans, at, at + block);
    }
    add_span(&spans, min_u64(span_end(range) - end, fingerprints_all ? size - disk_end : size),
             span_end(range));
    add_span(&spans, max_u64(span_end(range), size - disk_end), size);
    return spans;
}

bool survey_take(const struct ledger *ledger, const struct job *job, struct target *target,
                 struct survey *survey, struct error *error)
{
    struct lookout *lookout = process_map_shared(sizeof *lookout, error);
    if (!lookout)
        return false;
    lookout->ledger = ledger;
    lookout->survey.blank = true;
    lookout->unreadable.items = lookout->room;
    span_list spans = places_to_look(ledger);
    struct pass pass = {.kind = PASS_READ,
                        .job = job,
                        .layout = layout_listed(&spans, job->record_max),
                        .tally = &lookout->tally,
                        .faults = &lookout->unreadable,
                        .inspect = look_at,
                        .context = lookout};
    pass.end = pass.layout.count;
    bool ok = pass_run(&pass, target, error);
    *survey = lookout->survey;
    survey->failure = lookout->tally.failure;
    survey->dead = lookout->tally.dead;
    FOR_EACH (const struct fault, fault, lookout->unreadable)
        if (survey->unreadable_count < SURVEY_MOST_UNREADABLE)
            survey->unreadable[survey->unreadable_count++] =
                (struct span){fault->offset, fault->length};
    free(spans.items);
    process_unmap(lookout, sizeof *lookout);
    return ok;
}

/* A foreign sample or two is more likely damage than somebody's data. */
bool survey_vouches(const struct survey *survey, const struct ledger *ledger)
{
    bool ends_are_ours = ledger->step != STEP_PROBE || ledger->was_blank;
    return survey->marked && ends_are_ours && !survey->foreign_at_ends &&
           survey->foreign_samples * SAMPLES_PER_DAMAGED <= survey->samples &&
           survey->fingerprint == ledger->fingerprint;
}
