/* Knees of known curves. */
#include "cmd/sweep/judge/knees.h"

#include "check.h"
#include "cli/commands.h"
#include "cmd/sweep/knee.h"

static struct result point(uint32_t record, uint32_t workers, uint32_t depth, double kib_per_s)
{
    return (struct result){
        .id = "disk",
        .workers = workers,
        .depth = depth,
        .kib_per_s = kib_per_s,
        .job = {.record_min = record,
                .record_max = record,
                .load.workers = workers,
                .load.depth = depth},
    };
}

static struct knee only_knee(const struct result *points, size_t count)
{
    struct document document = {0};
    struct knee knee = {0};
    knees_find(points, count, &document);
    if (CHECK_EQUAL(knees_of(&document).count, 1))
        knee = knees_of(&document).items[0];
    document_free(&document);
    return knee;
}

static void the_least_load_with_nine_tenths_of_the_peak(void)
{
    const struct result points[] = {point(4096, 1, 1, 500), point(4096, 1, 2, 899),
                                    point(4096, 1, 4, 900), point(4096, 1, 8, 1000),
                                    point(4096, 1, 16, 700)};
    struct knee knee = only_knee(points, COUNT_OF(points));
    CHECK(knee.axis == AXIS_DEPTH && knee.depth == 4 && !knee.still_rising);
    CHECK_NEAR(knee.peak_kib_per_s, 1000, 0);
    CHECK_CONTAINS(knee.sentence, "-c 4k -p 1 -q 4 gives 900 KiB/s, 90% of the peak.");
}

static void a_curve_that_still_rises(void)
{
    const struct result points[] = {point(4096, 8, 1, 100), point(65536, 8, 1, 900)};
    struct knee knee = only_knee(points, COUNT_OF(points));
    CHECK(knee.axis == AXIS_RECORD && knee.record_max == 65536 && knee.still_rising);
    CHECK_CONTAINS(knee.sentence, "The curve is still rising at -c 64k -p 8 -q 1: 900 KiB/s.");
}

static void workers_and_depth_together(void)
{
    const struct result points[] = {point(4096, 1, 1, 100), point(4096, 2, 1, 950),
                                    point(4096, 1, 8, 960), point(4096, 2, 8, 1000)};
    struct knee knee = only_knee(points, COUNT_OF(points));
    CHECK(knee.axis == AXIS_IN_FLIGHT && knee.workers == 2 && knee.depth == 1);
}

static void each_record_size_has_its_own(void)
{
    const struct result points[] = {point(4096, 1, 1, 10), point(4096, 4, 1, 40),
                                    point(65536, 1, 1, 950), point(65536, 4, 1, 1000)};
    struct document document = {0};
    knees_find(points, COUNT_OF(points), &document);
    if (CHECK_EQUAL(knees_of(&document).count, 2)) {
        CHECK(knee_is_at(&knees_of(&document).items[0], &points[1]));
        CHECK(knee_is_at(&knees_of(&document).items[1], &points[2]));
        CHECK(!knee_curve_has(&knees_of(&document).items[1], &points[0]));
    }
    document_free(&document);
}

int main(void)
{
    commands_register();
    RUN(the_least_load_with_nine_tenths_of_the_peak);
    RUN(a_curve_that_still_rises);
    RUN(workers_and_depth_together);
    RUN(each_record_size_has_its_own);
    return check_summary();
}
