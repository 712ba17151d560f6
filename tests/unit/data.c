#include "base/compiler.h"
#include "check.h"
#include "model/data_kernel.h"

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

int main(void)
{
    RUN(every_kernel_gives_the_same_bytes);
    RUN(a_sector_says_where_and_when_it_was_written);
    RUN(any_flipped_bit_is_seen_and_counted);
    RUN(blank_and_spoiled_sectors_are_not_ours);
    RUN(another_generation_differs_in_half_its_bits);
    RUN(version_1_is_fixed);
    return check_summary();
}
