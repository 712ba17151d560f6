/* What the guard makes of sectors that it has read. */
#include "target/sectors.h"
#include "base/compiler.h"
#include "check.h"
#include "data/data.h"

#define LENGTH ((size_t)16 * DATA_SECTOR)

static const uint64_t offset = UINT64_C(3) << 30;
static const char users_word[] = "my data";
static unsigned char buffer[LENGTH];

static void fill_with_zeros(void)
{
    memset(buffer, 0, LENGTH);
}

static void fill_with_ones(void)
{
    memset(buffer, 0xff, LENGTH);
}

static void fill_with_two_writes(void)
{
    const size_t first = (size_t)5 * DATA_SECTOR;
    data_fill(buffer, first, offset, &(struct data_stamp){1, 1, DATA_BENCHMARK});
    data_fill(buffer + first, LENGTH - first, offset + first,
              &(struct data_stamp){2, 9, DATA_ACCEPTANCE});
}

static void a_users_word_is_found_in_any_sector_of_a_run(void)
{
    void (*const fills[])(void) = {fill_with_zeros, fill_with_ones, fill_with_two_writes};
    for (size_t kind = 0; kind < COUNT_OF(fills); kind++) {
        struct contents clean = {0};
        fills[kind]();
        CHECK(contents_add(&clean, buffer, (struct span){offset, LENGTH}));
        CHECK(!clean.foreign && clean.own == (fills[kind] == fill_with_two_writes));
        for (size_t at = 0; at < LENGTH; at += DATA_SECTOR) {
            struct contents found = {0};
            fills[kind]();
            memcpy(buffer + at + 200, users_word, sizeof users_word);
            CHECK(!contents_add(&found, buffer, (struct span){offset, LENGTH}) && found.foreign);
            CHECK_EQUAL(found.foreign_at, offset + at);
        }
    }
}

static void one_sector_over_and_over_is_not_blank(void)
{
    struct contents found = {0};
    fill_with_zeros();
    for (size_t at = 0; at < LENGTH; at += DATA_SECTOR)
        memcpy(buffer + at + 200, users_word, sizeof users_word);
    CHECK(!contents_add(&found, buffer, (struct span){offset, LENGTH}));
    CHECK_EQUAL(found.foreign_at, offset);
}

int main(void)
{
    RUN(a_users_word_is_found_in_any_sector_of_a_run);
    RUN(one_sector_over_and_over_is_not_blank);
    return check_summary();
}
