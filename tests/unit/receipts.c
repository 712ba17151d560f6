/* A seeded property: no damage to a power cut's receipts gives a pass that the whole would not. */
#include <stdlib.h>

#include "base/random.h"
#include "check.h"
#include "cmd/powercut/judge/findings.h"

#define RECORDS 64
#define LENGTH ((size_t)RECORDS * DATA_SECTOR)
#define MOST_WRITES 700
#define TEST_WORKERS 8
#define SEEDS 1500

enum outcome { PASSES, FAILS, IN_DOUBT };

struct cut {
    struct write_plan plan;
    struct mark marks[MOST_WRITES];
    uint32_t issued;
    struct buffer receipts;
    unsigned char disk[LENGTH];
};

static size_t below(struct random *random, size_t limit)
{
    return (size_t)random_below(random, limit);
}

/* The workers take turns at random, each to begin a write or to finish its own. */
static void run_writers(struct cut *cut, struct random *random)
{
    uint32_t pending[TEST_WORKERS], writes = 20 + (uint32_t)below(random, MOST_WRITES - 20);
    memset(pending, 0xff, sizeof pending);
    buffer_add(&cut->receipts, receipts_heading(&cut->plan).text);
    for (cut->issued = 0; cut->issued < writes;) {
        uint32_t *own = &pending[below(random, (size_t)cut->plan.workers)], settled = cut->issued;
        for (size_t i = 0; i < TEST_WORKERS; i++)
            settled = (uint32_t)min_u64(settled, pending[i]);
        if (*own != UINT32_MAX) {
            buffer_add(&cut->receipts, receipt_for(&cut->plan, cut->marks[*own], *own).text);
            *own = UINT32_MAX;
        } else if (cut->issued - settled < plan_round(&cut->plan)) {
            *own = cut->issued++;
            cut->marks[*own] = (struct mark){MARK_WRITE, *own, settled};
        }
    }
}

/* It keeps the writes before `kept`, but for `lost`. */
static void fill_disk(struct cut *cut, uint32_t kept, uint32_t lost)
{
    struct data_stamp stamp = plan_stamp(&cut->plan, (struct mark){.kind = MARK_LAYOUT});
    data_fill(cut->disk, LENGTH, 0, &stamp);
    for (uint32_t write = 0; write < kept; write++) {
        uint64_t offset = plan_offset_of(&cut->plan, write);
        stamp = plan_stamp(&cut->plan, cut->marks[write]);
        if (write != lost)
            data_fill(cut->disk + offset, DATA_SECTOR, offset, &stamp);
    }
}

static enum outcome check_cut(const struct cut *cut, uint64_t *damaged_bytes)
{
    static struct findings findings;
    struct known_writes known = {.run = cut->plan.run};
    struct receipts receipts = {0};
    struct durability found = {0};
    if (!receipts_parse(&cut->receipts, &receipts, &(struct error){0}))
        return IN_DOUBT;
    known_writes_learn(&known, cut->disk, (struct span){0, LENGTH});
    known_writes_add_receipts(&known, &receipts);
    memset(&findings, 0, offsetof(struct findings, room));
    findings_start(&findings, &cut->plan, &known, DATA_SECTOR);
    findings_judge(&findings, cut->disk, (struct span){0, LENGTH});
    findings_finish(&findings, &(fault_array){0}, &receipts, &found);
    enum outcome outcome = found.faults.count ? FAILS : known.receipts_missing ? IN_DOUBT : PASSES;
    *damaged_bytes = receipts.damaged_bytes;
    schema_free(&durability_schema, &found);
    free(receipts.list.items);
    return outcome;
}

/* One wrong bit, or a stretch of NULs, blanks, other text or noise, which often reaches the end. */
static size_t do_damage(struct buffer *text, struct random *random)
{
    static const char fills[] = {0, ' ', '\n', '\xff'}, letter[] = "Dear Sir, the deed is done.\n";
    enum { TEXT = sizeof fills, NOISE, BIT, KINDS };
    size_t from_end = 1 + below(random, below(random, 2) ? text->length : 200);
    size_t length = 1 + below(random, below(random, 2) ? 6000 : 60), kind = below(random, KINDS);
    char *at = text->data + text->length - from_end;
    if (kind == BIT) {
        *at = (char)(*at ^ 1 << below(random, 8));
        return 1;
    }
    length = (size_t)min_u64(length, from_end);
    for (size_t i = 0; i < length; i++)
        at[i] = (char)(kind == NOISE  ? (char)(0x80 | random_next(random))
                       : kind == TEXT ? letter[i % (sizeof letter - 1)]
                                      : fills[kind]);
    return length;
}

static void no_damage_to_receipts_gives_a_pass_that_the_whole_would_not(void)
{
    unsigned counts[3][3] = {{0}};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        static struct cut cut;
        struct random random = random_stream(seed, 0);
        uint64_t damaged_bytes = 0;
        cut.plan = (struct write_plan){.run = seed << 16 | (plan_new_run(0, 0) & UINT16_MAX),
                                       .records = RECORDS,
                                       .record = DATA_SECTOR,
                                       .workers = 1 + below(&random, TEST_WORKERS)};
        run_writers(&cut, &random);
        uint32_t last = cut.issued - 1 - (uint32_t)below(&random, seed % 2 ? 12 : cut.issued);
        fill_disk(&cut, seed % 3 == 0 ? last : cut.issued, seed % 3 == 1 ? last : UINT32_MAX);
        enum outcome whole = check_cut(&cut, &damaged_bytes);
        CHECK(whole != IN_DOUBT && damaged_bytes == 0 && (seed % 3 != 2 || whole == PASSES));
        size_t length = do_damage(&cut.receipts, &random);
        enum outcome damaged = check_cut(&cut, &damaged_bytes);
        if (!CHECK(damaged == whole || damaged == IN_DOUBT) ||
            !CHECK(length <= 2 || damaged == IN_DOUBT || damaged_bytes + 1 >= length))
            fprintf(stderr, "    seed %" PRIu64 "\n", seed);
        counts[whole][damaged]++;
        buffer_free(&cut.receipts);
    }
    CHECK(counts[PASSES][PASSES] > SEEDS / 10 && counts[FAILS][FAILS] > SEEDS / 10);
    CHECK(counts[FAILS][IN_DOUBT] > 0);
}

int main(void)
{
    RUN(no_damage_to_receipts_gives_a_pass_that_the_whole_would_not);
    return check_summary();
}
