/*
 * Judgements on series that were recorded from the simulated disk on a busy machine, noise and all.
 * Each character is the number of I/Os that finished in 10 ms, in base 36.
 */
#include "analysis/judge.h"
#include "base/units.h"
#include "check.h"
#include "cmd/run/judge/promises.h"

struct recording {
    uint32_t workers, record;
    uint64_t span_ns, loaded_ns, p50_ns;
    const char *ios;
};

/* 40 MiB/s until 40 MiB are written, and then 5 MiB/s; a pause of 0.2 s at 35 MiB. */
static const struct recording write_cache = {
    8,
    131072,
    3193970857,
    3016368289,
    25296896,
    "033342163433343243343253315333342515343333343153343343333433325324342433433064153342430000"
    "000000000000000083433433334331010010100101001010010100101001010001100101001010010100101001"
    "010010100101001010010100101001010010100101001010010100101001001010100101001010010100101001"
    "01001010010100101001010010100101001010010100101001"};

/* Reads of 10 ms, and a freeze of 0.5 s at the 400th. */
static const struct recording freeze = {
    4,
    4096,
    3013066137,
    3004203809,
    10420224,
    "044404444444444444440444444444442244444444444444444440444444444444424244444444444044404444"
    "440444444440444404440000000000000000000000000000000000000000000000000340431434443444443441"
    "343144443442344444444444441444044444444044444414434444444144443144444413444443444444444434"
    "14344444444443414444144404414431"};

/* 10 MiB/s throughout. */
static const struct recording even = {
    8,
    16384,
    3013363815,
    3001518123,
    12517376,
    "57667767658658676676766467672b676676766677667577676665967667664976658766664a67667675687667"
    "667676765866677667675866757767662b676767664964976676755975775776677667672a7666773a57677667"
    "667676766767666776667676767667388585776758667676586766767577675686676677666776676757676587"
    "67577667676657867667676496586753"};

static struct result judged(const struct recording *recording)
{
    struct result result = {.complete = true, .workers = recording->workers, .depth = 1};
    result.series = (struct series){.interval_ns = 10 * NS_PER_MS,
                                    .span_ns = recording->span_ns,
                                    .loaded_ns = recording->loaded_ns};
    for (const char *digit = recording->ios; *digit; digit++) {
        uint64_t ios = (uint64_t)(*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
        *LIST_ADD(result.series.points) = (struct series_point){ios, ios * recording->record};
        result.ios += ios;
    }
    result.bytes = result.ios * recording->record;
    result.latency_ns.p50 = recording->p50_ns;
    result_set_times(&result, recording->span_ns, 0, 0);
    judge_result(&result);
    return result;
}

static void the_end_of_a_write_cache_is_a_cliff_and_decides_the_promise(void)
{
    struct result result = judged(&write_cache);
    CHECK_NEAR(result.cliff.at_bytes, 40 * MIB, 0.01);
    CHECK_NEAR(result.cliff.before_kib_per_s, 40 * KIB, 0.02);
    CHECK_NEAR(result.cliff.after_kib_per_s, 5 * KIB, 0.01);
    CHECK(result.warnings.count == 1 && warning_find(&result.warnings, "unsteady"));
    CHECK(result.kib_per_s > 10 * KIB);
    CHECK(!judge_promises(&(struct load_spec){.min_rate = 10 * MIB}, 0, &result));
    CHECK(judge_promises(&(struct load_spec){.min_rate = 5 * MIB}, 1, &result));
    result_free(&result);
}

static void a_freeze_is_a_stall_and_nothing_else(void)
{
    struct result result = judged(&freeze);
    CHECK(result.cliff.before_kib_per_s == 0);
    if (CHECK_EQUAL(result.warnings.count, 1))
        CHECK_CONTAINS(result.warnings.items[0].message,
                       "for about 490 ms, from 1.10 s into the run");
    result_free(&result);
}

static void an_even_disk_has_no_cliff_and_no_warning(void)
{
    struct result result = judged(&even);
    CHECK(result.cliff.before_kib_per_s == 0 && result.warnings.count == 0);
    result_free(&result);
}

int main(void)
{
    RUN(the_end_of_a_write_cache_is_a_cliff_and_decides_the_promise);
    RUN(a_freeze_is_a_stall_and_nothing_else);
    RUN(an_even_disk_has_no_cliff_and_no_warning);
    return check_summary();
}
