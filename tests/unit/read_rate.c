#include "target/read_rate.h"

#include "base/clock.h"
#include "base/units.h"
#include "check.h"

#define READS 24

/*
 * A disk that gives `at_once` MiB every 50 ms to readers who each ask again at once. The read
 * numbered `paused`, and so each later one, ends 5 s late.
 */
static void record(struct read_rate *rate, unsigned readers, unsigned at_once, unsigned paused)
{
    uint64_t ends[READS];
    for (unsigned i = 0; i < READS; i++) {
        ends[i] =
            NS_PER_S + (i / at_once + 1) * (50 * NS_PER_MS) + (i >= paused ? 5 * NS_PER_S : 0);
        read_rate_add(rate, MIB, i < readers ? NS_PER_S : ends[i - readers], ends[i]);
    }
}

static void the_mean_is_the_disks_however_many_reads_overlap(void)
{
    for (unsigned readers = 1; readers <= 8; readers *= 2)
        for (unsigned at_once = 1; at_once <= readers; at_once *= 2) {
            struct read_rate rate = {0};
            record(&rate, readers, at_once, READS);
            CHECK_NEAR(read_rate_mean(&rate), 20 * MIB * at_once, 1e-9);
        }
}

static void a_pause_anywhere_is_left_out(void)
{
    for (unsigned paused = 0; paused < READS; paused++) {
        struct read_rate rate = {0};
        record(&rate, 8, 1, paused);
        CHECK_NEAR(read_rate_mean(&rate), READS * MIB / 6.2, 1e-9);
        CHECK_NEAR(read_rate_unpaused(&rate), READS * MIB / 1.15, 1e-9);
    }
}

static void a_read_that_is_added_late_does_not_repeat_the_pause(void)
{
    struct read_rate rate = {0};
    read_rate_add(&rate, MIB, NS_PER_S, 6 * NS_PER_S);
    read_rate_add(&rate, MIB, NS_PER_S, 2 * NS_PER_S);
    read_rate_add(&rate, MIB, NS_PER_S, 7 * NS_PER_S);
    CHECK_NEAR(read_rate_unpaused(&rate), 3 * MIB, 1e-9);
}

static void time_without_reads_is_no_gap(void)
{
    struct read_rate rate = {0};
    read_rate_add(&rate, MIB, NS_PER_S, 2 * NS_PER_S);
    read_rate_add(&rate, MIB, 9 * NS_PER_S, 10 * NS_PER_S);
    CHECK_NEAR(read_rate_mean(&rate), MIB, 1e-9);
}

static void one_read_does_not_tell_a_pause_from_a_slow_disk(void)
{
    struct read_rate rate = {0};
    CHECK(read_rate_mean(&rate) == 0);
    read_rate_add(&rate, MIB, NS_PER_S, 6 * NS_PER_S);
    CHECK(read_rate_unpaused(&rate) == 0);
}

int main(void)
{
    RUN(the_mean_is_the_disks_however_many_reads_overlap);
    RUN(a_pause_anywhere_is_left_out);
    RUN(a_read_that_is_added_late_does_not_repeat_the_pause);
    RUN(time_without_reads_is_no_gap);
    RUN(one_read_does_not_tell_a_pause_from_a_slow_disk);
    return check_summary();
}
