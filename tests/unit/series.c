#include "result/series.h"
#include "analysis/cliff.h"
#include "base/random.h"
#include "base/units.h"
#include "check.h"

#define RECORD (128 * KIB)

/* One I/O at a time for so long, each with up to 30% of jitter, at a speed in MiB/s. */
static struct series simulate(double (*speed)(double at_s, double mib), double seconds,
                              uint64_t seed)
{
    static struct timeline timeline;
    struct random random = random_stream(seed, 0);
    struct series series = {0};
    memset(&timeline, 0, sizeof timeline);
    double at = 0;
    for (unsigned done = 0; at < seconds; done++) {
        timeline_add(&timeline, (uint64_t)(at * 1e9), (struct series_point){1, RECORD});
        at += 0.125 / speed(at, done * 0.125) * (0.7 + (double)random_below(&random, 601) / 1000);
    }
    series_from_timeline(&series, &timeline, (uint64_t)(seconds * 1e9));
    return series;
}

static double falling(double at_s, double mib)
{
    (void)at_s;
    return mib < 256 ? 200 : 40;
}

static double dipping(double at_s, double mib)
{
    return at_s > 0.4 && at_s < 0.7 ? 60 : falling(at_s, mib);
}

static double pause_at_mib, pause_seconds;

static double pausing(double at_s, double mib)
{
    return mib >= pause_at_mib && mib < pause_at_mib + 0.125 ? 0.125 / pause_seconds
                                                             : falling(at_s, mib);
}

/* As a throttle slows a volume: full speed for 32 MiB, then a wait. */
static double throttled(double at_s, double mib)
{
    (void)at_s;
    return mib >= 256 && (unsigned)(mib * 8) % 256 == 0 ? 0.125 / 0.64 : 200;
}

static double falling_twice(double at_s, double mib)
{
    return mib < 400 ? falling(at_s, mib) : 20;
}

static double even(double at_s, double mib)
{
    (void)at_s, (void)mib;
    return 200;
}

static double sloping(double at_s, double mib)
{
    (void)mib;
    return 200 - 10 * at_s;
}

static double stalling(double at_s, double mib)
{
    (void)mib;
    return at_s > 7 && at_s < 7.5 ? 0.0625 : 200;
}

static double stopping(double at_s, double mib)
{
    (void)mib;
    return at_s > 6 ? 0.001 : 200;
}

static double rising(double at_s, double mib)
{
    return 240 - falling(at_s, mib);
}

static void a_cliff_is_placed_however_long_the_run(void)
{
    static const double lengths[] = {2.5, 5, 20, 200};
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct series series = simulate(falling, lengths[seed % 4], seed);
        struct cliff cliff;
        series_find_cliff(&series, &cliff);
        CHECK_NEAR(cliff.at_bytes, 256 * MIB, 0.03);
        CHECK_NEAR(cliff.before_kib_per_s, 200 * KIB, 0.03);
        CHECK_NEAR(cliff.after_kib_per_s, 40 * KIB, 0.03);
        schema_free(&series_schema, &series);
    }
}

static void a_dip_before_it_does_not_hide_a_cliff(void)
{
    struct series series = simulate(dipping, 5, 1);
    struct cliff cliff;
    series_find_cliff(&series, &cliff);
    CHECK_NEAR(cliff.at_bytes, 256 * MIB, 0.03);
    schema_free(&series_schema, &series);
}

static void a_pause_near_a_cliff_does_not_move_it(void)
{
    for (uint64_t seed = 0; seed < 240; seed++) {
        uint64_t place = seed / 6, length = 1 + seed % 6;
        pause_at_mib = 186 + 2 * (double)place;
        pause_seconds = 0.05 * (double)length;
        struct series series = simulate(pausing, 5, seed);
        struct cliff cliff;
        series_find_cliff(&series, &cliff);
        CHECK_NEAR(cliff.at_bytes, 256 * MIB, 0.03);
        /* A pause on the slow side is part of the rate there. */
        CHECK(cliff.after_kib_per_s > 35 * KIB && cliff.after_kib_per_s < 41 * KIB);
        schema_free(&series_schema, &series);
    }
}

static void what_follows_a_cliff_does_not_move_it(void)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct series series = simulate(seed % 2 ? throttled : falling_twice, 8, seed);
        struct cliff cliff;
        series_find_cliff(&series, &cliff);
        CHECK_NEAR(cliff.at_bytes, 256 * MIB, 0.03);
        CHECK_NEAR(cliff.before_kib_per_s, 200 * KIB, 0.03);
        schema_free(&series_schema, &series);
    }
}

static void slopes_stalls_and_noise_are_no_cliff(void)
{
    double (*const speeds[])(double, double) = {even, sloping, stalling, stopping, rising};
    for (uint64_t seed = 0; seed < 25; seed++) {
        struct series series = simulate(speeds[seed % 5], 10, seed);
        struct cliff cliff;
        series_find_cliff(&series, &cliff);
        CHECK(cliff.before_kib_per_s == 0);
        schema_free(&series_schema, &series);
    }
}

static void a_year_fits_and_nothing_is_lost(void)
{
    static struct timeline brief, year;
    const uint64_t hour = 3600 * NS_PER_S, hours = 8760;
    struct series series = {0};
    for (uint64_t i = 0; i < hours; i++) {
        timeline_add(&year, i * hour, (struct series_point){1, 100});
        timeline_add(&brief, i * NS_PER_MS, (struct series_point){1, 100});
    }
    timeline_merge(&brief, &year, 0);
    series_from_timeline(&series, &brief, hours * hour);
    CHECK(series.points.count > SERIES_CELLS / 2 && series.points.count <= SERIES_CELLS);
    CHECK_EQUAL(series_ios_between(&series, 0, (double)series.span_ns), 2 * hours);
    CHECK_NEAR(series_bytes_between(&series, (double)series.span_ns / 2, (double)series.span_ns),
               50 * hours, 0.01);
    schema_free(&series_schema, &series);
}

static void appended_runs_keep_their_work(void)
{
    struct series total = {0}, run = simulate(even, 1.234, 1);
    double ios = series_ios_between(&run, 0, INFINITY);
    for (int i = 0; i < 30; i++)
        series_append(&total, &run);
    CHECK_EQUAL(total.span_ns, 30 * run.span_ns);
    CHECK(total.points.count <= SERIES_CELLS);
    CHECK_EQUAL(series_ios_between(&total, 0, INFINITY), 30 * ios);
    CHECK_NEAR(series_ios_between(&total, 10e9, 11e9), 1600, 0.03);
    schema_free(&series_schema, &total);
    schema_free(&series_schema, &run);
}

int main(void)
{
    RUN(a_cliff_is_placed_however_long_the_run);
    RUN(a_dip_before_it_does_not_hide_a_cliff);
    RUN(a_pause_near_a_cliff_does_not_move_it);
    RUN(what_follows_a_cliff_does_not_move_it);
    RUN(slopes_stalls_and_noise_are_no_cliff);
    RUN(a_year_fits_and_nothing_is_lost);
    RUN(appended_runs_keep_their_work);
    return check_summary();
}
