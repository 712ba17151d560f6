#include <stdlib.h>

#include "base/random.h"
#include "check.h"
#include "result/latency.h"

#define MOST_VALUES 5000

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Log-uniform around a centre anywhere from nanoseconds to minutes, with a long tail. */
static uint64_t draw(struct random *random, double centre)
{
    double spread = random_below(random, 20) == 0 ? 8 : 2;
    return 1 + (uint64_t)exp2(centre + spread * (double)random_below(random, 1000000) / 1e6);
}

static void percentiles_are_within_one_percent_of_exact(void)
{
    static uint64_t values[MOST_VALUES];
    static struct histogram parts[3], whole;
    static const unsigned thousandths[] = {10, 250, 500, 900, 990, 999, 1000};
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct random random = random_stream(seed, 0);
        size_t count = 1 + (size_t)random_below(&random, MOST_VALUES);
        double centre = (double)random_below(&random, 34);
        memset(parts, 0, sizeof parts);
        memset(&whole, 0, sizeof whole);
        for (size_t i = 0; i < count; i++)
            histogram_add(&parts[i % 3], values[i] = draw(&random, centre));
        for (size_t i = 0; i < 3; i++)
            histogram_merge(&whole, &parts[i]);
        qsort(values, count, sizeof *values, ascending);
        CHECK_EQUAL(histogram_count(&whole), count);
        CHECK_EQUAL(histogram_min(&whole), values[0]);
        for (size_t i = 0; i < COUNT_OF(thousandths); i++) {
            size_t rank = (count * thousandths[i] + 999) / 1000;
            CHECK_NEAR(histogram_percentile(&whole, thousandths[i] / 10.0), values[rank - 1], 0.01);
        }
    }
}

static void every_bucket_holds_its_own_middle(void)
{
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        CHECK_EQUAL(histogram_bucket(histogram_bucket_middle(bucket)), bucket);
    CHECK_EQUAL(histogram_bucket(UINT64_MAX), HISTOGRAM_BUCKETS - 1);
}

static void stored_latencies_merge_by_their_buckets(void)
{
    static struct histogram quick, slow;
    struct latency total = {0}, more = {0};
    histogram_add_many(&quick, 1000, 980);
    histogram_add_many(&slow, 5000000, 20);
    latency_from_histogram(&total, &quick);
    latency_from_histogram(&more, &slow);
    latency_merge(&total, &more);
    CHECK_EQUAL(total.min, 1000);
    CHECK_EQUAL(total.max, 5000000);
    CHECK_EQUAL(total.mean, 100980);
    CHECK_NEAR(total.p50, 1000, 0.01);
    CHECK_NEAR(total.p99, 5000000, 0.01);
    schema_free(&latency_schema, &total);
    schema_free(&latency_schema, &more);
}

static void the_mean_of_an_hours_backlog_does_not_wrap(void)
{
    static struct histogram waits;
    struct latency latency = {0};
    histogram_add_many(&waits, UINT64_C(1800000000000), 36000000);
    latency_from_histogram(&latency, &waits);
    CHECK_NEAR(latency.mean, 1.8e12, 0.008);
    schema_free(&latency_schema, &latency);
}

int main(void)
{
    RUN(percentiles_are_within_one_percent_of_exact);
    RUN(every_bucket_holds_its_own_middle);
    RUN(stored_latencies_merge_by_their_buckets);
    RUN(the_mean_of_an_hours_backlog_does_not_wrap);
    return check_summary();
}
