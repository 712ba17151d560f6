#include <ctype.h>

#include "base/compiler.h"
#include "check.h"
#include "data/data_kernel.h"
#include "data/data_record.h"

#define LENGTH ((size_t)16 * DATA_SECTOR)

static const struct data_stamp stamp = {0x0123456789abcdef, 7, DATA_ACCEPTANCE};
static const uint64_t offset = UINT64_C(20) << 40;
static unsigned char buffer[LENGTH + 1], other[LENGTH + 1];

static void every_kernel_gives_the_same_bytes(void)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct random random = random_stream(seed, 0);
        struct data_stamp any = {random_next(&random), random_next(&random) >> 16, DATA_BENCHMARK};
        struct data_key key = data_key_of(&any);
        uint64_t at = random_next(&random) >> 10 << 9;
        size_t flipped = (size_t)random_below(&random, LENGTH);
        data_fill(buffer, LENGTH, at, &any);
        for (const struct data_kernel *const *kernel = data_kernels(); *kernel; kernel++) {
            (*kernel)->fill(other + 1, LENGTH, at, &key);
            CHECK(memcmp(buffer, other + 1, LENGTH) == 0);
            CHECK_EQUAL((*kernel)->check(other + 1, LENGTH, at, &key), LENGTH);
            other[1 + flipped] ^= 0x10;
            CHECK_EQUAL((*kernel)->check(other + 1, LENGTH, at, &key),
                        flipped - flipped % DATA_SECTOR);
        }
    }
}

static void a_sector_says_where_and_when_it_was_written(void)
{
    data_fill(buffer, LENGTH, offset, &stamp);
    for (size_t at = 0; at < LENGTH; at += DATA_SECTOR) {
        uint64_t found_offset = 0;
        struct data_stamp found = {0};
        CHECK(data_identify(buffer + at, &found_offset, &found));
        CHECK_EQUAL(found_offset, offset + at);
        CHECK_EQUAL(found.run, stamp.run);
        CHECK_EQUAL(found.generation, stamp.generation);
        CHECK_EQUAL(found.purpose, stamp.purpose);
    }
}

static void any_flipped_bit_is_seen_and_counted(void)
{
    uint64_t found_offset;
    struct data_stamp found;
    data_fill(buffer, DATA_SECTOR, offset, &stamp);
    for (unsigned bit = 0; bit < DATA_SECTOR * 8; bit++) {
        buffer[bit / 8] ^= (unsigned char)(1U << bit % 8);
        CHECK_EQUAL(data_check(buffer, DATA_SECTOR, offset, &stamp), 0);
        CHECK_EQUAL(data_wrong_bits(buffer, offset, &stamp), 1);
        CHECK(!data_identify(buffer, &found_offset, &found));
        buffer[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
}

static void blank_and_spoiled_sectors_are_not_ours(void)
{
    uint64_t found_offset;
    struct data_stamp found;
    CHECK(!data_identify(memset(buffer, 0, DATA_SECTOR), &found_offset, &found));
    CHECK(!data_identify(memset(buffer, 0xff, DATA_SECTOR), &found_offset, &found));
    data_fill(buffer, LENGTH, offset, &stamp);
    data_spoil(buffer, LENGTH);
    for (size_t at = 0; at < LENGTH; at += DATA_SECTOR)
        CHECK(!data_identify(buffer + at, &found_offset, &found));
}

static void another_generation_differs_in_half_its_bits(void)
{
    struct data_stamp next = stamp;
    next.generation++;
    data_fill(buffer, DATA_SECTOR, offset, &stamp);
    CHECK_NEAR(data_wrong_bits(buffer, offset, &next), 2048, 0.15);
    CHECK_NEAR(data_wrong_bits(buffer, offset + DATA_SECTOR, &stamp), 2048, 0.15);
}

/* Disks hold these bytes, so they may never change. */
static void version_1_is_fixed(void)
{
    uint64_t hash = 0;
    data_fill(buffer, LENGTH, offset, &stamp);
    for (size_t i = 0; i < LENGTH; i++)
        hash = hash * 1000003 + buffer[i];
    CHECK_EQUAL(hash, UINT64_C(0x34c6caa1098e5439));
}

/* The rule of Linux's block/partitions/atari.c for the largest disk, and the mark of an MBR. */
static bool passes_for_a_table(const unsigned char *sector)
{
    bool atari = false;
    for (const unsigned char *entry = sector + 0x1c6; entry < sector + 0x1f6; entry += 12) {
        bool named = true;
        for (int i = 1; i <= 3; i++)
            named &= isalnum(entry[i]) || entry[i] >= 0xc0;
        atari |= named && entry[0] & 1;
    }
    return atari || (sector[510] == 0x55 && sector[511] == 0xaa);
}

static void sector_0_is_no_partition_table_and_is_still_ours(void)
{
    unsigned old_tables = 0;
    for (uint64_t run = 0; run < 5000; run++) {
        struct data_stamp any = {run, run % 3, DATA_ACCEPTANCE}, found;
        struct data_key key = data_key_of(&any);
        data_fill(buffer, LENGTH, 0, &any);
        data_kernels()[0]->fill(other, LENGTH, 0, &key);
        old_tables += passes_for_a_table(other);
        CHECK(!passes_for_a_table(buffer));
        for (int old = 0; old < 2; old++) {
            unsigned char *form = old ? other : buffer;
            uint64_t found_offset = 1;
            CHECK_EQUAL(data_check(form, LENGTH, 0, &any), LENGTH);
            CHECK(data_identify(form, &found_offset, &found));
            CHECK(found_offset == 0 && found.run == run && found.generation == run % 3);
            form[run % DATA_SECTOR] ^= 4;
            CHECK_EQUAL(data_check(form, LENGTH, 0, &any), 0);
            CHECK_EQUAL(data_wrong_bits(form, 0, &any), 1);
            CHECK(!data_identify(form, &found_offset, &found));
        }
    }
    CHECK(old_tables > 500);
}

static bool is_filled_with(const unsigned char *sector, int byte)
{
    return sector[0] == byte && memcmp(sector, sector + 1, DATA_SECTOR - 1) == 0;
}

static void records_of_any_shape_leave_sectors_that_are_known(void)
{
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct random random = random_stream(seed, 0);
        uint64_t base = seed % 2 ? offset : 0, found_offset;
        struct data_stamp any = {seed + 1, seed % 8 ? 0 : DATA_UNVERIFIED, DATA_BENCHMARK}, found;
        memset(buffer, seed % 3 ? 0 : 0xff, LENGTH);
        for (uint64_t writes = random_below(&random, 60); writes > 0; writes--, any.generation++) {
            size_t length = 8 + (size_t)random_below(&random, seed % 5 ? 3000 : 40);
            size_t at = (size_t)random_below(&random, LENGTH - length);
            data_fill_record(buffer + at, length, base + at, &any,
                             seed % 4 ? 0 : (uint32_t)random_below(&random, DATA_ALL_ZEROS));
        }
        for (size_t at = 0; at < LENGTH; at += DATA_SECTOR)
            CHECK(is_filled_with(buffer + at, 0) || is_filled_with(buffer + at, 0xff) ||
                  data_identify(buffer + at, &found_offset, &found) ||
                  data_identify_parts(buffer + at, base + at) != DATA_PARTS_NONE);
        CHECK(base != 0 || seed % 3 == 0 || !passes_for_a_table(buffer));
    }
}

static void a_users_bytes_are_not_taken_for_parts(void)
{
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct random random = random_stream(seed, 0);
        size_t at = 32 + (size_t)random_below(&random, DATA_SECTOR - 64);
        memset(buffer, 0, DATA_SECTOR);
        buffer[at] = (unsigned char)(1 + random_below(&random, 255));
        CHECK_EQUAL(data_identify_parts(buffer, offset), DATA_PARTS_NONE);
        if (seed % 2)
            data_fill(buffer, DATA_SECTOR, offset, &stamp);
        data_fill_record(buffer, 1 + (size_t)random_below(&random, 511), offset, &stamp, 0);
        memcpy(buffer + at, "the only copy of a password", 28);
        CHECK_EQUAL(data_identify_parts(buffer, offset), DATA_PARTS_NONE);
    }
}

static void a_short_sector_says_the_same_and_no_damage_passes_for_one(void)
{
    const struct data_stamp any = {5, 7, DATA_BENCHMARK};
    uint64_t found_offset = 0;
    struct data_stamp found = {0};
    data_fill_short(buffer, LENGTH, offset, &any);
    CHECK(data_identify(buffer + DATA_SECTOR, &found_offset, &found));
    CHECK_EQUAL(found_offset, offset + DATA_SECTOR);
    CHECK(found.run == 5 && found.generation == 7 && found.purpose == DATA_BENCHMARK);
    for (unsigned bit = 0; bit < DATA_SECTOR * 8; bit++) {
        buffer[bit / 8] ^= (unsigned char)(1U << bit % 8);
        CHECK(!data_identify(buffer, &found_offset, &found));
        buffer[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    data_fill(buffer, DATA_SECTOR, offset, &any);
    memset(buffer + DATA_SHORT_BYTES, 0, DATA_SECTOR - DATA_SHORT_BYTES);
    CHECK(!data_identify(buffer, &found_offset, &found));
}

static void a_few_bytes_before_zeros_are_not_taken_for_a_short_sector(void)
{
    struct random random = random_stream(1, 0);
    for (uint64_t tries = 0; tries < 20000; tries++) {
        uint64_t found_offset;
        struct data_stamp found;
        memset(buffer, 0, DATA_SECTOR);
        for (size_t at = 8 + (size_t)random_below(&random, DATA_SHORT_BYTES - 7); at-- > 0;)
            buffer[at] = (unsigned char)random_next(&random);
        CHECK(!data_identify(buffer, &found_offset, &found));
        CHECK_EQUAL(data_identify_parts(buffer, offset + tries * DATA_SECTOR), DATA_PARTS_NONE);
    }
}

static void one_wrong_bit_leaves_enough_to_restore_a_sector(void)
{
    const struct data_stamp any = {5, 7, DATA_BENCHMARK}, none = {0};
    unsigned char restored[DATA_SECTOR];
    for (unsigned bit = 0; bit < 2 * DATA_SECTOR * 8; bit++) {
        (bit % 2 ? data_fill : data_fill_short)(other, DATA_SECTOR, offset, &any);
        memcpy(buffer, other, DATA_SECTOR);
        buffer[bit / 16] ^= (unsigned char)(1U << bit / 2 % 8);
        CHECK(data_restore(restored, buffer, offset, &none) &&
              memcmp(restored, other, DATA_SECTOR) == 0);
        CHECK(!data_restore(restored, buffer, offset + 3 * LENGTH, &any));
    }
}

static void the_share_of_zeros_is_as_asked(void)
{
    for (uint32_t percent = 0; percent <= 100; percent++) {
        unsigned zero = 0;
        for (uint64_t at = 0; at < 125 * LENGTH; at += LENGTH) {
            data_fill_record(buffer, LENGTH, offset + at, &stamp, percent * DATA_ALL_ZEROS / 100);
            for (size_t i = 0; i < LENGTH; i += DATA_SECTOR)
                zero += is_filled_with(buffer + i, 0);
        }
        CHECK(zero + 1 >= 20 * percent && zero <= 20 * percent + 1);
    }
}

int main(void)
{
    RUN(every_kernel_gives_the_same_bytes);
    RUN(a_sector_says_where_and_when_it_was_written);
    RUN(any_flipped_bit_is_seen_and_counted);
    RUN(blank_and_spoiled_sectors_are_not_ours);
    RUN(another_generation_differs_in_half_its_bits);
    RUN(version_1_is_fixed);
    RUN(sector_0_is_no_partition_table_and_is_still_ours);
    RUN(records_of_any_shape_leave_sectors_that_are_known);
    RUN(a_users_bytes_are_not_taken_for_parts);
    RUN(a_short_sector_says_the_same_and_no_damage_passes_for_one);
    RUN(a_few_bytes_before_zeros_are_not_taken_for_a_short_sector);
    RUN(one_wrong_bit_leaves_enough_to_restore_a_sector);
    RUN(the_share_of_zeros_is_as_asked);
    return check_summary();
}
