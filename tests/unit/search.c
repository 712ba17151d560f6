/* The search for the highest rate under a latency limit, on queueing models. No clock is read. */
#include "cmd/sweep/judge/search.h"

#include <stdlib.h>

#include "base/random.h"
#include "check.h"

#define SECONDS 5.0
#define MOST_CHANNELS 16

struct model {
    unsigned channels;
    double service_s;
    double (*p99_s)(const struct model *model, double rate);
    double noise; /* each p99 is off by up to this share */
    bool cpu_bound;
};

static struct random chance;

static double uniform(void)
{
    return (double)(random_next(&chance) >> 11) * 0x1p-53;
}

static double capacity(const struct model *model)
{
    return model->channels / model->service_s;
}

/* Even arrivals at channels of one fixed service time, played I/O by I/O. The wait never falls. */
static double even_p99(const struct model *model, double rate)
{
    double free_at[MOST_CHANNELS] = {0}, latency = 0;
    for (unsigned i = 0; i < ceil(0.99 * rate * SECONDS); i++) {
        double due = i / rate, *channel = &free_at[i % model->channels];
        *channel = fmax(*channel, due) + model->service_s;
        latency = *channel - due;
    }
    return latency;
}

/* In an M/M/1 queue the time in the system is exponential, with a rate of mu - lambda. */
static double poisson_p99(const struct model *model, double rate)
{
    return rate < capacity(model) ? log(100) / (capacity(model) - rate) : SECONDS;
}

static struct limit search(const struct model *model, double limit_s)
{
    struct limit limit = {.max_p99_ns = (uint64_t)(limit_s * 1e9)};
    *LIST_ADD(limit.runs) = (struct run_summary){.in_flight = 128,
                                                 .iops = capacity(model),
                                                 .p99_ns = (uint64_t)(128e9 / capacity(model)),
                                                 .cpu_bound = model->cpu_bound};
    for (double rate;
         limit.runs.count < 100 && (rate = search_next_rate(&limit.runs, SECONDS)) > 0;) {
        double p99 = model->p99_s(model, rate) * (1 + model->noise * (2 * uniform() - 1));
        *LIST_ADD(limit.runs) = (struct run_summary){.rate = rate,
                                                     .ios = (uint64_t)(rate * SECONDS),
                                                     .iops = rate,
                                                     .kib_per_s = 4 * rate,
                                                     .p99_ns = (uint64_t)(p99 * 1e9),
                                                     .kept = p99 <= limit_s};
    }
    search_conclude(&limit);
    CHECK(limit.runs.count <= 12);
    return limit;
}

static void check_lands_just_below(struct limit limit, double truth)
{
    CHECK(limit.met);
    CHECK(limit.iops <= truth);
    CHECK_NEAR(limit.iops, truth, 0.05);
    CHECK(limit.high_iops >= truth * (1 - 1e-9));
    CHECK_NEAR(limit.high_iops, truth, 0.05);
    free(limit.runs.items);
}

/* A generous limit would let a rate above the capacity pass a short run. */
static void test_a_disk_with_channels_is_found_at_its_capacity(void)
{
    for (int i = 0; i < 100; i++) {
        struct model model = {1 + (unsigned)random_below(&chance, MOST_CHANNELS),
                              0.001 * pow(30, uniform()), .p99_s = even_p99};
        check_lands_just_below(search(&model, model.service_s * pow(100, 0.01 + uniform())),
                               capacity(&model));
    }
}

static void test_any_answer_from_a_sixtieth_of_the_capacity_up_is_found(void)
{
    for (int i = 0; i < 5000; i++) {
        struct model model = {1, 1 / (2000 * pow(2000, uniform())), .p99_s = poisson_p99};
        double truth = 0.999 * capacity(&model) / pow(60, uniform());
        check_lands_just_below(search(&model, log(100) / (capacity(&model) - truth)), truth);
    }
}

static void test_under_noise_an_answer_has_been_kept_twice_and_never_missed(void)
{
    unsigned met = 0, searches = 2000;
    for (unsigned i = 0; i < searches; i++) {
        struct model model = {1, 1e-4, poisson_p99, .noise = 0.1};
        double truth = 5000 + 4500 * uniform();
        struct limit limit = search(&model, log(100) / (capacity(&model) - truth));
        unsigned kept = 0;
        FOR_EACH (const struct run_summary, run, limit.runs) {
            kept += run->kept && run->rate == limit.iops;
            CHECK(run->kept || run->rate == 0 || run->rate > limit.iops);
        }
        CHECK(limit.met ? kept == 2 && limit.runs.items[limit.runs.count - 1].kept
                        : limit.iops == 0);
        met += limit.met;
        free(limit.runs.items);
    }
    CHECK(met >= searches * 9 / 10);
}

static void check_says(struct limit limit, const char *words, bool met, bool cpu_bound)
{
    CHECK_CONTAINS(limit.sentence, words);
    CHECK_EQUAL(limit.met, met);
    CHECK_EQUAL(limit.cpu_bound, cpu_bound);
    CHECK_EQUAL(strstr(limit.sentence, "CPU") != NULL, cpu_bound);
    free(limit.runs.items);
}

static void test_what_is_said(void)
{
    struct model disk = {4, 0.004, .p99_s = even_p99};
    check_says(search(&disk, 0.002), "lightest load tried, 20.0 IOPS, misses: its p99 was 4.00ms",
               false, false);
    check_says(search(&disk, 0.01), "and 1000 IOPS, the speed with no pace.", true, false);
    check_says(search(&disk, 0.2), "a greater -q may find more", true, false);
    disk.cpu_bound = true;
    check_says(search(&disk, 0.01), "The CPU was the limit", true, true);
    /* Far below the speed at which the CPU runs out, it is not to blame. */
    struct model queue = {1, 1e-4, poisson_p99, .cpu_bound = true};
    check_says(search(&queue, log(100) / 7000), "which gave", true, false);
}

static void test_an_answer_from_too_few_ios_is_doubted(void)
{
    struct limit slow = search(&(struct model){1, 0.1, .p99_s = even_p99}, 0.2);
    struct limit quick = search(&(struct model){1, 0.04, .p99_s = even_p99}, 0.2);
    check_says(slow, "had only 48 I/Os, and a p99 takes 100: raise -t", true, false);
    CHECK(quick.met && !strstr(quick.sentence, "raise -t"));
    free(quick.runs.items);
}

static void test_a_run_is_judged_on_its_pace_too(void)
{
    struct result run = {.complete = true,
                         .ios = 900,
                         .iops = 450,
                         .kib_per_s = 1800,
                         .job = {.load.rate = 1000, .load.time_ns = NS_PER_S},
                         .latency_ns.p99 = 2000};
    struct run_summary judged = search_judge(&run, 2000);
    CHECK(judged.kept && !search_judge(&run, 1999).kept);
    /* A second's flush at the end does not lower the rate, but fewer arrivals do. */
    CHECK_NEAR(judged.iops, 900, 1e-9);
    CHECK_NEAR(judged.kib_per_s, 3600, 1e-9);
    run.service_ns.p99 = 100;
    CHECK(!search_judge(&run, 1000).cpu_bound);
    run.lateness_ns.p99 = 1900;
    CHECK(search_judge(&run, 1000).cpu_bound);
    warning_add(&run.warnings, "rate-not-reached", "some were left waiting");
    CHECK(!search_judge(&run, 2000).kept);
    result_free(&run);
}

static void add_run(struct limit *limit, double rate, bool kept)
{
    *LIST_ADD(limit->runs) = (struct run_summary){
        .rate = rate, .ios = 5000, .iops = rate, .p99_ns = kept ? 1000 : 3000, .kept = kept};
}

static void test_after_a_confirmation_that_missed_the_highest_kept_rate_is_next(void)
{
    static const double kept[] = {500, 707, 840, 916, 936, 946};
    struct limit limit = {.max_p99_ns = 2000};
    *LIST_ADD(limit.runs) = (struct run_summary){.iops = 1000};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        add_run(&limit, kept[i], true);
    for (int rate = 990; limit.runs.count < MOST_SEARCH_RUNS - 2; rate -= 15)
        add_run(&limit, rate, false);
    CHECK_NEAR(search_next_rate(&limit.runs, SECONDS), 946, 1e-9);
    add_run(&limit, 946, false);
    CHECK_NEAR(search_next_rate(&limit.runs, SECONDS), 936, 1e-9);
    add_run(&limit, 936, true);
    search_conclude(&limit);
    check_says(limit, "936 IOPS", true, false);
}

/* The disk serves 500 requests a second. The kernel merges whatever is beyond that, in good time.
 */
static struct run_summary merging_run(double rate, double most_iops)
{
    double iops = rate > 0 ? rate : most_iops;
    struct result run = {.complete = true,
                         .ios = (uint64_t)(iops * SECONDS),
                         .merged_ios = (uint64_t)(fmax(0, iops - 500) * SECONDS),
                         .iops = iops,
                         .job = {.load.rate = rate, .load.time_ns = (uint64_t)(SECONDS * 1e9)},
                         .latency_ns.p99 = 1000};
    if (iops > 510)
        warning_add(&run.warnings, "merged", "into fewer requests");
    struct run_summary judged = search_judge(&run, 2000);
    result_free(&run);
    return judged;
}

static void test_merged_ios_raise_no_answer(void)
{
    for (int most_iops = 1000; most_iops <= 128000; most_iops *= 2) {
        struct limit limit = {.max_p99_ns = 2000};
        double rate = 0;
        do
            *LIST_ADD(limit.runs) = merging_run(rate, most_iops);
        while ((rate = search_next_rate(&limit.runs, SECONDS)) > 0);
        search_conclude(&limit);
        CHECK(limit.iops <= 500.5 && limit.iops >= 475);
        check_says(limit, "where the kernel merged I/Os", true, false);
    }
}

int main(void)
{
    chance = random_stream(1, 0);
    RUN(test_a_disk_with_channels_is_found_at_its_capacity);
    RUN(test_any_answer_from_a_sixtieth_of_the_capacity_up_is_found);
    RUN(test_under_noise_an_answer_has_been_kept_twice_and_never_missed);
    RUN(test_what_is_said);
    RUN(test_an_answer_from_too_few_ios_is_doubted);
    RUN(test_a_run_is_judged_on_its_pace_too);
    RUN(test_after_a_confirmation_that_missed_the_highest_kept_rate_is_next);
    RUN(test_merged_ios_raise_no_answer);
    return check_summary();
}
