#include "analysis/held_back.h"

#include "base/units.h"
#include "check.h"

static const struct host_limits none;
static const double idle[IO_LIMIT_KINDS];

static struct result run_of_a_second(void)
{
    return (struct result){.complete = true, .ios = 1000, .seconds = 1};
}

/* The message of that warning, or "none". */
static const char *judged(const char *code, const struct host_limits *before,
                          const struct host_limits *after, const double *per_second,
                          struct result result)
{
    static struct warning kept;
    warn_held_back(before, after, per_second, &result);
    const struct warning *found = warning_find(&result.warnings, code);
    kept = found ? *found : (struct warning){.message = "none"};
    result_free(&result);
    return kept.message;
}

static void an_io_limit_is_blamed_only_when_it_was_reached(void)
{
    static const struct {
        double rate;
        uint64_t members;
        const char *expected;
    } cases[] = {{201, 1, "reads ran at 201 IOPS"},
                 {170, 1, "riops=200"},
                 {120, 1, "none"},
                 {5000, 1, "none"},
                 {790, 4, "riops=200"},
                 {0, 1, "none"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct host_limits limits = {.io[LIMIT_READ_IOPS] = {"riops=200", 200, cases[i].members}};
        double rates[IO_LIMIT_KINDS] = {
            [LIMIT_READ_IOPS] = cases[i].rate, [LIMIT_WRITE_IOPS] = 200};
        CHECK_CONTAINS(judged("throttled", &limits, &limits, rates, run_of_a_second()),
                       cases[i].expected);
    }
}

static void the_cpu_limit_that_struck_during_the_run_is_named(void)
{
    struct host_limits before = {.cpu = {{"inner", 2, 90 * NS_PER_S}, {"outer", 0.1, NS_PER_S}}};
    struct host_limits after = before;
    after.cpu[0].throttled_ns += 5 * NS_PER_MS;
    CHECK_TEXT(judged("throttled", &before, &after, idle, run_of_a_second()), "none");
    after.cpu[1].throttled_ns += 700 * NS_PER_MS;
    CHECK_CONTAINS(judged("throttled", &before, &after, idle, run_of_a_second()),
                   "outer allows 10% of a core");
}

static void a_rebuild_counts_at_either_end_of_the_run(void)
{
    struct host_limits busy = {.array = "md0 is resyncing"};
    CHECK_CONTAINS(judged("rebuilding", &busy, &none, idle, run_of_a_second()), "md0");
    CHECK_CONTAINS(judged("rebuilding", &none, &busy, idle, run_of_a_second()), "md0");
    CHECK_TEXT(judged("rebuilding", &none, &none, idle, run_of_a_second()), "none");
}

static void records_straddle_only_where_aligning_them_would_help(void)
{
    static const struct {
        uint32_t record_kib, align_kib, chunk_kib, offset_kib;
        const char *expected;
    } cases[] = {{64, 4, 64, 0, "1.94"},  {64, 4, 512, 0, "1.12"}, {128, 4, 64, 0, "2.94"},
                 {64, 64, 64, 0, "none"}, {4, 4, 64, 0, "none"},   {8, 4, 512, 0, "none"},
                 {48, 4, 64, 0, "none"},  {64, 4, 64, 4, "none"},  {64, 4, 0, 0, "none"},
                 {128, 64, 64, 0, "none"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct result result = run_of_a_second();
        result.job.record_min = result.job.record_max = cases[i].record_kib * 1024;
        result.job.load.align = cases[i].align_kib * 1024;
        result.target.stripe_chunk = cases[i].chunk_kib * KIB;
        result.target.stripe_offset = cases[i].offset_kib * KIB;
        CHECK_CONTAINS(judged("straddles", &none, &none, idle, result), cases[i].expected);
        result.job.load.test = TEST_SR;
        CHECK_TEXT(judged("straddles", &none, &none, idle, result), "none");
    }
}

int main(void)
{
    RUN(an_io_limit_is_blamed_only_when_it_was_reached);
    RUN(the_cpu_limit_that_struck_during_the_run_is_named);
    RUN(a_rebuild_counts_at_either_end_of_the_run);
    RUN(records_straddle_only_where_aligning_them_would_help);
    return check_summary();
}
