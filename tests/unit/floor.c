#include "analysis/floor.h"

#include "check.h"

static struct floor_miss end_cycle(const struct load *load, struct floor_cycle *cycle, uint64_t ms,
                                   uint64_t reads, uint64_t writes)
{
    struct series_point done[MIX_OPS] = {{reads, reads * 4096}, {writes, writes * 4096}};
    CHECK(floor_cycle_is_over(load, cycle, ms * NS_PER_MS));
    return floor_end_cycle(load, cycle, ms * NS_PER_MS, done);
}

static void each_cycle_is_judged_by_itself_once_the_job_has_settled(void)
{
    struct load load = {.floors[IO_READ] = 100, .floor_cycle_ns = NS_PER_S / 2};
    struct floor_cycle cycle = {0};
    CHECK(!floor_cycle_is_over(&load, &cycle, 1999 * NS_PER_MS));
    CHECK(!end_cycle(&load, &cycle, 2000, 1, 0).to_ns);
    CHECK(!floor_cycle_is_over(&load, &cycle, 2499 * NS_PER_MS));
    CHECK(!end_cycle(&load, &cycle, 2500, 9001, 0).to_ns);
    CHECK(!end_cycle(&load, &cycle, 3000, 9051, 0).to_ns);
    struct floor_miss miss = end_cycle(&load, &cycle, 3500, 9100, 0);
    CHECK_EQUAL(miss.to_ns - miss.from_ns, NS_PER_S / 2);
    CHECK_NEAR(miss.rate, 98, 1e-9);
}

static void a_cycle_may_be_as_long_as_one_io_takes_to_come(void)
{
    struct load load = {
        .floors[IO_READ] = 1024, .floor_in_bytes = true, .floor_cycle_ns = NS_PER_S};
    struct floor_cycle cycle = {0};
    CHECK(!end_cycle(&load, &cycle, 3277, 1, 0).to_ns);
    CHECK(!end_cycle(&load, &cycle, 6554, 2, 0).to_ns);
    CHECK(end_cycle(&load, &cycle, 10600, 3, 0).to_ns);
}

static void an_operation_is_judged_once_it_has_begun(void)
{
    struct result result = {.job.load = {.floors = {1, 50}, .floor_cycle_ns = NS_PER_S}};
    struct floor_cycle cycle = {0};
    floor_warn(end_cycle(&result.job.load, &cycle, 2000, 10, 0), &result);
    floor_warn(end_cycle(&result.job.load, &cycle, 3000, 20, 1), &result);
    CHECK(!floor_warning(&result));
    floor_warn(end_cycle(&result.job.load, &cycle, 4000, 30, 41), &result);
    if (CHECK(floor_warning(&result)))
        CHECK_CONTAINS(floor_warning(&result)->message, "its writes made 40");
    result_free(&result);
}

int main(void)
{
    RUN(each_cycle_is_judged_by_itself_once_the_job_has_settled);
    RUN(a_cycle_may_be_as_long_as_one_io_takes_to_come);
    RUN(an_operation_is_judged_once_it_has_begun);
    return check_summary();
}
