/* Seeded properties of the check of a read: sound data has no fault, and no damage passes. */
#include "phase/verify/read_check.h"

#include "base/random.h"
#include "check.h"
#include "data/data_record.h"

#define SECTORS 32
#define LENGTH ((size_t)SECTORS * DATA_SECTOR)
#define SEEDS 1500

static unsigned char disk[LENGTH], whole[LENGTH];
static struct fault_log found;

/* In reads of that length. */
static struct verification judge_reads(const struct write_history *history, uint16_t version,
                                       uint64_t base, enum earlier_data rule, uint32_t length)
{
    static struct stray_log strays;
    struct run_table runs = {0};
    struct verification counts = {0};
    struct read_check check = {history, &found,  &counts, DATA_SECTOR, rule,
                               &runs,   &strays, false,   NULL,        0};
    found.faults = (fault_array){found.room, 0};
    strays.count = 0;
    for (size_t at = 0; at < LENGTH; at += length)
        read_check_extent(&check, disk + at, (struct history_extent){base + at, length, version});
    read_check_strays(&check);
    CHECK_EQUAL(counts.checked_bytes + counts.unchecked_bytes, LENGTH);
    return counts;
}

static struct verification judge(const struct write_history *history, uint16_t version,
                                 uint64_t base, enum earlier_data rule)
{
    return judge_reads(history, version, base, rule, LENGTH);
}

static size_t below(struct random *random, size_t limit)
{
    return (size_t)random_below(random, limit);
}

static uint64_t some_base(struct random *random)
{
    return below(random, 2) ? 0 : random_next(random) >> 24 << 9;
}

static struct span some_sectors(struct random *random)
{
    size_t count = 1 + below(random, below(random, 2) ? 4 : SECTORS);
    return (struct span){below(random, SECTORS - count + 1) * DATA_SECTOR, count * DATA_SECTOR};
}

static struct data_stamp new_stamp(struct random *random, uint64_t marks)
{
    uint64_t run = random_next(random) | 1;
    return (struct data_stamp){run, marks | below(random, 1000), DATA_BENCHMARK};
}

static uint32_t some_zeros(struct random *random)
{
    return below(random, 2) ? 0 : (uint32_t)min_u64(DATA_ALL_ZEROS, below(random, 90000));
}

static void write_record(struct random *random, uint64_t base, struct span span, uint64_t marks)
{
    struct data_stamp stamp = new_stamp(random, marks);
    data_fill_record(disk + span.offset, (size_t)span.length, base + span.offset, &stamp,
                     some_zeros(random));
}

/* Trims, text, tables of small numbers, noise, and rawio's files within a file system. */
static void write_foreign(struct random *random, uint64_t base, struct span span)
{
    unsigned char *to = disk + span.offset;
    size_t length = (size_t)span.length, kind = below(random, 7);
    struct data_stamp stamp = new_stamp(random, 0);
    memset(to, kind == 0 ? 0xff : 0, length);
    for (size_t at = kind == 2 ? 1 + below(random, length) : 0; at > 0; at--)
        to[at - 1] = (unsigned char)"hello, world\n"[at % 13];
    for (size_t left = kind == 3 ? below(random, length / 8) : 0; left > 0; left--)
        to[below(random, length / 4) * 4] = (unsigned char)left;
    for (size_t at = 0; kind == 4 && at < length; at++)
        to[at] = (unsigned char)random_next(random);
    if (kind >= 5) {
        uint64_t source = base + LENGTH + (kind == 5 ? 0 : below(random, 64) * 8);
        size_t file_length = 1 + below(random, length);
        data_fill_record(to, file_length, source, &stamp, some_zeros(random));
    }
}

/* A trim that is not on sectors but reaches the edge of one, or a partition table. */
static void write_foreign_part(struct random *random)
{
    size_t edge = (1 + below(random, SECTORS - 1)) * DATA_SECTOR;
    size_t before = below(random, 64) * 8, after = below(random, 64) * 8;
    if (below(random, 2)) {
        memset(disk + edge - before, 0, before + after);
        return;
    }
    for (size_t at = edge - 72; at < edge; at++)
        disk[at] = below(random, 2) ? 0 : (unsigned char)random_next(random);
    disk[edge - 2] = 0x55;
    disk[edge - 1] = 0xaa;
}

static void no_mixture_of_foreign_and_sound_data_has_a_fault(void)
{
    uint64_t checked = 0, foreign = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = random_stream(seed, 0);
        uint64_t base = some_base(&random);
        memset(disk, 0, sizeof disk);
        for (size_t writes = 1 + below(&random, 20); writes > 0; writes--) {
            size_t kind = below(&random, 4), length = 3 + below(&random, seed % 3 ? 2000 : 40);
            struct span odd = {below(&random, LENGTH - length), length};
            struct span span = kind == 1 ? odd : some_sectors(&random);
            if (kind == 0)
                write_foreign(&random, base, span);
            else if (kind == 3)
                write_foreign_part(&random);
            else
                write_record(&random, base, span, below(&random, 2) * DATA_UNVERIFIED);
        }
        struct verification counts = judge(NULL, VERSION_UNWRITTEN, base, EARLIER_POSSIBLE);
        checked += counts.checked_bytes;
        foreign += counts.foreign_bytes;
        if (!CHECK_EQUAL(found.faults.count, 0))
            fprintf(stderr, "    seed %" PRIu64 "\n", seed);
    }
    CHECK(checked > SEEDS * LENGTH / 8 && foreign > SEEDS * LENGTH / 8);
}

static void do_damage(struct random *random, uint64_t base)
{
    struct span span = some_sectors(random);
    size_t at = below(random, LENGTH), length = (size_t)span.length;
    size_t bytes = 1 + below(random, LENGTH - at);
    switch (below(random, 6)) {
    case 0:
        disk[at] ^= (unsigned char)(1U << below(random, 8));
        break;
    case 1:
        memset(disk + at, 0, bytes);
        break;
    case 2:
        write_foreign(random, base, span);
        break;
    case 3:
        memmove(disk + span.offset, disk + round_down(min_u64(at, LENGTH - length), DATA_SECTOR),
                length);
        break;
    case 4: /* what was there before, where a write was lost */
        write_record(random, base, span, DATA_UNVERIFIED);
        break;
    default:
        write_record(random, base, (struct span){at, bytes}, DATA_UNVERIFIED);
    }
}

static void check_that_the_faults_are_the_damage(uint64_t base, uint64_t seed)
{
    for (size_t at = 0; at < LENGTH; at += DATA_SECTOR)
        if (!CHECK_EQUAL(faults_at(&found.faults, base + at) != NULL,
                         memcmp(disk + at, whole + at, DATA_SECTOR) != 0))
            fprintf(stderr, "    seed %" PRIu64 ", byte %zu\n", seed, at);
}

static void no_damage_passes_where_an_earlier_run_wrote_everything(void)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = random_stream(seed, 1);
        uint64_t base = some_base(&random);
        write_record(&random, base, (struct span){0, LENGTH}, 0);
        for (size_t writes = below(&random, 6); writes > 0; writes--)
            write_record(&random, base, some_sectors(&random), 0);
        memcpy(whole, disk, LENGTH);
        for (size_t harms = below(&random, 4); harms > 0; harms--)
            do_damage(&random, base);
        CHECK_EQUAL(judge(NULL, VERSION_UNWRITTEN, base, EARLIER_REQUIRED).unchecked_bytes, 0);
        check_that_the_faults_are_the_damage(base, seed);
    }
}

static void a_misplaced_record_is_found_whatever_the_reads(void)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = random_stream(seed, 3);
        uint64_t base = some_base(&random);
        size_t record = (size_t)DATA_SECTOR << below(&random, 5), records = LENGTH / record;
        size_t from = below(&random, records),
               to = (from + 1 + below(&random, records - 1)) % records;
        write_record(&random, base, (struct span){0, LENGTH}, seed % 2 * DATA_UNVERIFIED);
        memcpy(whole, disk, LENGTH);
        memcpy(disk + to * record, whole + from * record, record);
        /* Plain zeros bear no address. */
        for (size_t at = to * record; at < (to + 1) * record; at += DATA_SECTOR)
            if (sector_is_blank(disk + at))
                memcpy(disk + at, whole + at, DATA_SECTOR);
        judge_reads(NULL, VERSION_UNWRITTEN, base, EARLIER_POSSIBLE,
                    (uint32_t)DATA_SECTOR << below(&random, 6));
        check_that_the_faults_are_the_damage(base, seed);
    }
}

static void no_damage_or_lost_write_passes_where_this_run_wrote(void)
{
    enum { OLDER = HISTORY_DATA_KINDS, LAST = 2 * HISTORY_DATA_KINDS };
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = random_stream(seed, 2);
        uint64_t base = some_base(&random);
        struct write_history history = {.run = seed + 1, .zeros = {some_zeros(&random)}};
        struct data_stamp last = history_stamp(&history, LAST);
        struct data_stamp older = history_stamp(&history, OLDER);
        struct span lost = some_sectors(&random);
        data_fill_record(whole, LENGTH, base, &last, history.zeros[0]);
        memcpy(disk, whole, LENGTH);
        data_fill_record(disk + lost.offset, (size_t)lost.length, base + lost.offset, &older,
                         history.zeros[0]);
        judge(&history, LAST, base, EARLIER_IGNORED);
        CHECK_EQUAL(faults_bytes(&found.faults), lost.length);
        do_damage(&random, base);
        judge(&history, LAST, base, EARLIER_IGNORED);
        check_that_the_faults_are_the_damage(base, seed);
    }
}

static void a_trim_may_leave_what_was_there_only_on_a_device(void)
{
    struct write_history history = {.run = 7};
    struct data_stamp stamp = history_stamp(&history, 8);
    const struct history_extent trimmed = {4096, 5 * DATA_SECTOR, HISTORY_TRIMMED};
    memset(disk, 0, DATA_SECTOR);
    memset(disk + DATA_SECTOR, 0xff, DATA_SECTOR);
    data_fill(disk + 1024, DATA_SECTOR, 4096 + 1024, &stamp);
    memset(disk + 1536, 'x', DATA_SECTOR);
    data_fill(disk + 2048, DATA_SECTOR, 65536, &stamp);
    for (int is_hole = 0; is_hole <= 1; is_hole++) {
        struct verification counts = {0};
        struct read_check check = {.history = &history,
                                   .log = &found,
                                   .counts = &counts,
                                   .block = DATA_SECTOR,
                                   .trims_to_zeros = is_hole};
        found.faults = (fault_array){found.room, 0};
        read_check_extent(&check, disk, trimmed);
        CHECK_EQUAL(faults_bytes(&found.faults), is_hole ? 2048 : 512);
        CHECK_EQUAL(counts.unchecked_bytes, is_hole ? 0 : 512);
        CHECK(faults_at(&found.faults, 4096 + 2048)->kind == FAULT_MISPLACED);
    }
}

int main(void)
{
    RUN(no_mixture_of_foreign_and_sound_data_has_a_fault);
    RUN(no_damage_passes_where_an_earlier_run_wrote_everything);
    RUN(a_misplaced_record_is_found_whatever_the_reads);
    RUN(no_damage_or_lost_write_passes_where_this_run_wrote);
    RUN(a_trim_may_leave_what_was_there_only_on_a_device);
    return check_summary();
}
