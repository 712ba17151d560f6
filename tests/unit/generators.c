#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "check.h"
#include "phase/generators/arrivals.h"
#include "phase/generators/pattern.h"
#include "result/latency_series.h"

#define DRAWS 400000
#define CLASSES 64

/* Its 99.9th percentile, by Wilson and Hilferty. */
static double chi_squared_bound(unsigned classes)
{
    double freedom = classes - 1, spread = 2 / (9 * freedom);
    return freedom * pow(1 - spread + 3.09 * sqrt(spread), 3);
}

static bool fits(const double *seen, const double *weights, unsigned classes)
{
    double total = 0, draws = 0, sum = 0;
    for (unsigned i = 0; i < classes; i++)
        total += weights[i], draws += seen[i];
    for (unsigned i = 0; i < classes; i++)
        sum += pow(seen[i] - draws * weights[i] / total, 2) / (draws * weights[i] / total);
    return sum < chi_squared_bound(classes);
}

static unsigned class_of_rank(uint64_t rank, uint64_t count)
{
    return rank <= 48 ? (unsigned)rank - 1 : 48 + (unsigned)((rank - 49) * 16 / (count - 48));
}

static void zipf_follows_its_law_for_any_theta(void)
{
    static const double thetas[] = {0.3, 0.99, 1, 1.2};
    static struct zipf zipf;
    const uint64_t count = 10007;
    for (size_t t = 0; t < COUNT_OF(thetas); t++) {
        double seen[CLASSES] = {0}, weights[CLASSES] = {0}, flatter[CLASSES] = {0};
        struct random random = random_stream(1, t);
        zipf_init(&zipf, count, thetas[t]);
        for (uint64_t rank = 1; rank <= count; rank++) {
            weights[class_of_rank(rank, count)] += pow((double)rank, -thetas[t]);
            flatter[class_of_rank(rank, count)] += pow((double)rank, 0.02 - thetas[t]);
        }
        for (unsigned i = 0; i < DRAWS; i++)
            seen[class_of_rank(zipf_next(&zipf, &random), count)]++;
        CHECK(fits(seen, weights, CLASSES));
        CHECK(!fits(seen, flatter, CLASSES));
    }
}

static void zipf_takes_any_count(void)
{
    static const uint64_t counts[] = {1, 2, 33, UINT64_C(5) << 30, INT64_MAX};
    static struct zipf zipf;
    struct random random = random_stream(2, 0);
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        uint64_t most = 0;
        zipf_init(&zipf, counts[c], 0.5);
        for (unsigned i = 0; i < 2000; i++)
            most = max_u64(most, zipf_next(&zipf, &random));
        CHECK(most <= counts[c] && most > counts[c] / 2);
    }
}

static void scatter_is_a_permutation_of_any_count(void)
{
    for (uint64_t count = 1; count < 5000; count += 1 + count / 8) {
        struct scatter scatter;
        unsigned char *seen = memory_zeroed((size_t)count, 1);
        uint64_t distinct = 0;
        scatter_init(&scatter, count, random_stream(3, count));
        for (uint64_t i = 0; i < count; i++)
            distinct += seen[scatter_map(&scatter, i)]++ == 0;
        CHECK_EQUAL(distinct, count);
        free(seen);
    }
}

/* A stride would be a permutation too, and a disk would notice it. */
static void a_scattered_place_says_nothing_of_the_next(void)
{
    static const uint64_t counts[] = {262144, 1000003, UINT64_C(5) << 30};
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        double seen[CLASSES] = {0}, even[CLASSES];
        struct scatter scatter;
        scatter_init(&scatter, counts[c], random_stream(4, c));
        for (uint64_t i = 0; i < 100000; i += 2)
            seen[scatter_map(&scatter, i) * 8 / counts[c] * 8 +
                 scatter_map(&scatter, i + 1) * 8 / counts[c]]++;
        for (unsigned i = 0; i < CLASSES; i++)
            even[i] = 1;
        CHECK(fits(seen, even, CLASSES));
    }
}

static void poisson_gaps_are_exponential_and_even_ones_do_not_drift(void)
{
    struct job job = {.load.rate = 3000, .load.workers = 2, .load.arrivals = ARRIVALS_POISSON};
    struct arrival_times arrivals = arrivals_of(&job, 1, 0);
    double seen[CLASSES] = {0}, even[CLASSES];
    for (unsigned i = 0; i < DRAWS; i++) {
        uint64_t before = arrivals.due;
        arrivals_advance(&arrivals);
        seen[(unsigned)(exp(-(double)(arrivals.due - before + 1) * 1500 / 1e9) * CLASSES)]++;
        even[i % CLASSES] = 1;
    }
    CHECK(fits(seen, even, CLASSES));
    job.load.arrivals = ARRIVALS_EVEN;
    arrivals = arrivals_of(&job, 1, 0);
    for (unsigned i = 1; i < 150000; i++)
        arrivals_advance(&arrivals);
    CHECK(llabs((long long)arrivals.due - 100 * (long long)NS_PER_S) <= 1);
}

static void reads_and_writes_keep_their_own_sizes_in_any_order(void)
{
    for (int order = 0; order < 3; order++) {
        struct job job = {.load.test = TEST_MX,
                          .load.mix.read_pct = 30,
                          .load.workers = 1,
                          .record_min = 4096,
                          .record_max = 65536,
                          .records = "4k/90:8k/10",
                          .write_records = "16k/25:64k/75",
                          .load.align = 4096,
                          .size = GIB,
                          .load.each_once = order == 1,
                          .load.sequential_pct = order == 2 ? 100 : 0};
        struct pattern pattern;
        double small_reads = 0, reads = 0, small_writes = 0;
        pattern_init(&pattern, &job, 0, NULL);
        for (unsigned i = 0; i < DRAWS; i++) {
            struct io io;
            pattern_next(&pattern, &io);
            reads += io.op == IO_READ;
            small_reads += io.op == IO_READ && io.length == 4096;
            small_writes += io.op == IO_WRITE && io.length == 16384;
            if (io.offset + io.length > GIB)
                CHECK(false);
        }
        CHECK_NEAR(reads / DRAWS, 0.3, 0.01);
        CHECK_NEAR(small_reads / reads, 0.9, 0.01);
        CHECK_NEAR(small_writes / (DRAWS - reads), 0.25, 0.01);
        pattern_free(&pattern);
    }
}

static void latency_over_time_stays_bounded_and_loses_nothing(void)
{
    struct latency_series series = {0};
    uint64_t count = 0;
    for (uint64_t second = 0; second < 100000; second++)
        latency_series_add(&series, second * NS_PER_S, second < 90000 ? 1100 : 1600, 2);
    FOR_EACH (const struct latency_cell, cell, series.cells) {
        count += cell->count;
        CHECK(cell->ns == 1024 || (cell->interval + 1) * series.interval_ns > 90000 * NS_PER_S);
    }
    CHECK_EQUAL(count, 200000);
    CHECK(series.cells.count <= LATENCY_INTERVALS + 1);
    free(series.cells.items);
}

int main(void)
{
    RUN(zipf_follows_its_law_for_any_theta);
    RUN(zipf_takes_any_count);
    RUN(scatter_is_a_permutation_of_any_count);
    RUN(a_scattered_place_says_nothing_of_the_next);
    RUN(poisson_gaps_are_exponential_and_even_ones_do_not_drift);
    RUN(reads_and_writes_keep_their_own_sizes_in_any_order);
    RUN(latency_over_time_stays_bounded_and_loses_nothing);
    return check_summary();
}
