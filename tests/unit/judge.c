/* Warnings and promises on made-up results, where a real run would depend on the machine. */
#include "analysis/judge.h"
#include "analysis/evidence.h"
#include "base/units.h"
#include "check.h"
#include "cmd/fs/judge/fs_cache.h"
#include "cmd/run/judge/promises.h"

static struct result ten_seconds(void)
{
    struct result result = {.complete = true, .workers = 8, .depth = 1, .ios = 10000};
    result.job = (struct job){.load.workers = 8, .load.depth = 1};
    result.host.cpus = 64;
    result.achieved_depth = 8;
    result_set_times(&result, 10001 * NS_PER_MS, 0, 0);
    return result;
}

static bool says(const struct result *result, const char *code, const char *words)
{
    const struct warning *warning = warning_find(&result->warnings, code);
    return warning && strstr(warning->message, words);
}

static struct result slowing_to(uint64_t later_iops)
{
    struct result result = ten_seconds();
    result.series = (struct series){
        .interval_ns = NS_PER_S, .span_ns = 10 * NS_PER_S, .loaded_ns = 10 * NS_PER_S};
    for (uint64_t second = 0, ios = 4000; second < 10;
         second++, ios = second < 3 ? 4000 : later_iops)
        *LIST_ADD(result.series.points) = (struct series_point){ios, ios * 4096};
    return result;
}

static void advice_names_only_options_that_the_command_takes(void)
{
    struct result other = slowing_to(500), plain = slowing_to(500), repeated = slowing_to(500);
    judge_result(&other);
    judge_run(false, false, &plain);
    judge_run(false, true, &repeated);
    CHECK(says(&other, "unsteady", "with -t") && !says(&other, "unsteady", "--"));
    CHECK(says(&plain, "unsteady", "--warmup or --steady."));
    CHECK(says(&repeated, "unsteady", "--warmup."));
    result_free(&other);
    result_free(&plain);
    result_free(&repeated);
}

static void a_small_change_of_rate_is_steady(void)
{
    struct result even = slowing_to(3800), drifting = slowing_to(3200);
    judge_result(&even);
    judge_result(&drifting);
    CHECK_EQUAL(even.warnings.count, 0);
    CHECK(says(&drifting, "unsteady", "span 23% of their mean"));
    result_free(&even);
    result_free(&drifting);
}

static void turns_of_writing_and_reading_back_are_no_change_of_rate(void)
{
    for (uint64_t turns = 1; turns <= 2; turns++) {
        struct result result = slowing_to(500);
        result.counts.read_backs = turns;
        judge_result(&result);
        CHECK_EQUAL(warning_find(&result.warnings, "unsteady") != NULL, turns == 1);
        result_free(&result);
    }
}

static bool bound_by(const char *cpus)
{
    struct result result = ten_seconds();
    result.total_pct = 190;
    TEXT_COPY(result.job.load.cpus, cpus);
    evidence_warn(&(struct evidence){.sleeps = 1000, .busiest_ns = 3 * NS_PER_S}, &result);
    bool bound = says(&result, "cpu-bound", "of the 200% CPU that --cpus allows");
    CHECK_EQUAL(result.warnings.count, bound);
    result_free(&result);
    return bound;
}

static void pinned_workers_are_judged_by_their_own_processors(void)
{
    CHECK(bound_by("2,3") && bound_by("2,3,2"));
    CHECK(!bound_by("") && !bound_by("0-7"));
}

static void workers_with_no_io_to_wait_for_were_not_short_of_cpu(void)
{
    for (uint64_t sleeps = 2; sleeps <= 3; sleeps++) {
        struct result result = ten_seconds();
        result.ios = 3;
        evidence_warn(&(struct evidence){.sleeps = sleeps}, &result);
        CHECK_EQUAL(says(&result, "cpu-bound", "never had to wait"), sleeps < 3);
        result_free(&result);
    }
}

static void a_count_on_schedule_reached_its_rate(void)
{
    struct result result = ten_seconds();
    result.job.load.rate = 1000;
    result.job.load.count = result.ios;
    result.series.span_ns = 10050 * NS_PER_MS;
    evidence_warn(&(struct evidence){.sleeps = 1000}, &result);
    CHECK_EQUAL(result.warnings.count, 0);
    result.series.span_ns = 10200 * NS_PER_MS;
    evidence_warn(&(struct evidence){.sleeps = 1000}, &result);
    CHECK(says(&result, "rate-not-reached", "due within 10 s, but took 10.2 s"));
    result_free(&result);
}

static void a_promise_equal_to_the_rate_blames_the_rate(void)
{
    struct result result = ten_seconds();
    result.job.load.rate = 1000;
    CHECK(!judge_promises(&(struct load_spec){.min_iops = 1000}, 0, &result));
    CHECK(text_equal(result.promises.items[0].message,
                     "1000 IOPS narrowly misses the promised 1000 IOPS. --tolerance 0.1 would "
                     "allow it. --rate 1000 holds it below that: raise it."));
    result_free(&result);
}

/* Ten seconds in points of 20 ms, of 4k I/Os that each take 1 ms. */
static struct result measured(double (*iops_at)(double seconds))
{
    struct result result = ten_seconds();
    uint64_t step = 20 * NS_PER_MS;
    result.series =
        (struct series){.interval_ns = step, .span_ns = 500 * step, .loaded_ns = 500 * step};
    double done = 0;
    result.ios = 0;
    for (int point = 0; point < 500; point++) {
        for (int ms = 0; ms < 20; ms++)
            done += iops_at((point * 20 + ms + 0.5) / 1000) / 1000;
        uint64_t ios = (uint64_t)(done + 1e-6) - result.ios;
        *LIST_ADD(result.series.points) = (struct series_point){ios, ios * 4096};
        result.ios += ios;
    }
    result.bytes = result.ios * 4096;
    result.latency_ns.p50 = result.latency_ns.p99 = NS_PER_MS;
    result_set_times(&result, 10 * NS_PER_S, 0, 0);
    return result;
}

static double freezing_once(double seconds)
{
    return seconds > 3.21 && seconds < 3.71 ? 0 : 2000;
}

static double freezing_briefly(double seconds)
{
    return seconds > 3.2 && seconds < 3.35 ? 0 : 2000;
}

static double freezing_often(double seconds)
{
    return fmod(seconds, 2) > 1.4 && seconds < 9 ? 0 : 2000;
}

static double seldom(double seconds)
{
    return seconds < 10 ? 3 : 0;
}

static double in_lockstep(double seconds)
{
    return fmod(seconds, 0.5) > 0.48 ? 64 * 50 : 0;
}

static double bursting(double seconds)
{
    return seconds < 5 ? 5120 : 512;
}

static double at_its_cap(double seconds)
{
    return seconds < 10 ? 999 : 0;
}

static void a_freeze_is_a_stall_and_not_a_rate_that_had_not_settled(void)
{
    struct result once = measured(freezing_once), often = measured(freezing_often);
    judge_result(&once);
    judge_result(&often);
    CHECK(says(&once, "stalled", "for about 500 ms, from 3.21 s into the run. The figures"));
    CHECK(says(&often, "stalled", "the longest of 4 stalls, which took 2.4 s in all"));
    CHECK(once.warnings.count == 1 && often.warnings.count == 1);
    result_free(&once);
    result_free(&often);
}

static void a_change_of_company_is_named_as_the_cause(void)
{
    struct result partly = measured(bursting), wholly = measured(bursting);
    partly.overlap_seconds = 5;
    wholly.overlap_seconds = 10;
    judge_run(false, false, &partly);
    judge_run(false, false, &wholly);
    CHECK(says(&partly, "unsteady", "only 50% was beside") &&
          !says(&partly, "unsteady", "--warmup"));
    CHECK(says(&wholly, "unsteady", "Speed fell by 90%"));
    result_free(&partly);
    result_free(&wholly);
}

static bool is_stalled(struct result result)
{
    judge_result(&result);
    bool stalled = warning_find(&result.warnings, "stalled");
    result_free(&result);
    return stalled;
}

static void gaps_with_another_cause_are_no_stalls(void)
{
    struct result slow = measured(in_lockstep), flushing = measured(freezing_often);
    struct result suspended = measured(freezing_once), throttled = measured(freezing_once);
    slow.latency_ns.p50 = 500 * NS_PER_MS;
    flushing.flush_ns.p50 = 600 * NS_PER_MS;
    warn_suspended(NS_PER_S, &suspended);
    warning_add(&throttled.warnings, "throttled", "by cpu.max");
    CHECK(!is_stalled(slow));
    CHECK(!is_stalled(flushing));
    CHECK(!is_stalled(suspended));
    CHECK(!is_stalled(throttled));
    CHECK(!is_stalled(measured(seldom)));
    CHECK(!is_stalled(measured(freezing_briefly)));
    CHECK(is_stalled(measured(in_lockstep))); /* with I/Os of 1 ms, nothing explains it */
}

static void a_flush_explains_its_own_gap_and_no_other(void)
{
    struct result there = measured(freezing_once), elsewhere = measured(freezing_once);
    struct result pooled = {0};
    series_add_flush(&there.series, (struct time_span){3200 * NS_PER_MS, 3500 * NS_PER_MS});
    series_add_flush(&there.series, (struct time_span){3400 * NS_PER_MS, 3700 * NS_PER_MS});
    series_add_flush(&elsewhere.series, (struct time_span){6 * NS_PER_S, 7 * NS_PER_S});
    CHECK_NEAR(series_flushing_between(&there.series, 0, INFINITY), 5e8, 1e-9);
    for (int run = 0; run < 2; run++)
        result_add_run(&pooled, &there);
    judge_result(&there);
    CHECK_EQUAL(there.warnings.count, 0);
    CHECK(!is_stalled(pooled));
    CHECK(is_stalled(elsewhere));
    result_free(&there);
}

static bool lacks_depth(double depth, struct evidence evidence, uint64_t others_flush_ns)
{
    struct result result = measured(at_its_cap);
    result.achieved_depth = depth;
    series_add_flush(&result.series, (struct time_span){0, others_flush_ns});
    evidence_warn(&evidence, &result);
    bool lacks = says(&result, "depth-not-reached", "of the 8 asked for");
    result_free(&result);
    return lacks;
}

static void flushes_and_failed_ios_are_no_lack_of_depth(void)
{
    CHECK(lacks_depth(4, (struct evidence){0}, 0));
    CHECK(!lacks_depth(4, (struct evidence){.flushing_ns = 5 * NS_PER_S}, 0));
    CHECK(!lacks_depth(4, (struct evidence){0}, 5 * NS_PER_S));
    CHECK(lacks_depth(2, (struct evidence){.flushing_ns = 5 * NS_PER_S}, 5 * NS_PER_S));
    CHECK(!lacks_depth(4, (struct evidence){.failed_ns = 40 * NS_PER_S}, 0));
    CHECK(lacks_depth(4, (struct evidence){.failed_ns = NS_PER_S}, 0));
}

static struct promise promise_of(struct result result, struct load_spec load, double tolerance_pct)
{
    judge_result(&result);
    bool kept = judge_promises(&load, tolerance_pct, &result);
    struct promise promise = result.promises.items[0];
    CHECK_EQUAL(kept, promise.kept);
    result_free(&result);
    return promise;
}

static void a_burst_keeps_no_promise(void)
{
    struct promise rate =
        promise_of(measured(bursting), (struct load_spec){.min_rate = 10 * MIB}, 0);
    CHECK(!rate.kept);
    CHECK_NEAR(rate.measured, 2 * MIB, 0.001);
    CHECK_CONTAINS(rate.message, "After the cliff, 2");
    struct promise iops = promise_of(measured(bursting), (struct load_spec){.min_iops = 2000}, 0);
    CHECK_TEXT(iops.message, "After the cliff, 512 IOPS misses the promised 2000 IOPS.");
    CHECK(promise_of(measured(bursting), (struct load_spec){.min_iops = 500}, 0).kept);
}

static void a_fall_too_late_for_a_cliff_is_said_beside_a_kept_promise(void)
{
    for (uint64_t last_ios = 10; last_ios <= 3000; last_ios += 2990) {
        struct result result = slowing_to(4000);
        result.series.points.items[9] = (struct series_point){last_ios, last_ios * 4096};
        result.iops = (double)(36000 + last_ios) / 10;
        struct promise promise = promise_of(result, (struct load_spec){.min_iops = 3500}, 0);
        CHECK(promise.kept);
        CHECK_EQUAL(strstr(promise.message, "last tenth") != NULL, last_ios == 10);
    }
}

static void a_burst_hides_no_latency(void)
{
    for (uint64_t slow_ios = 20; slow_ios <= 200; slow_ios += 180) {
        struct result result = measured(bursting);
        latency_series_add(&result.series.latency, NS_PER_S, NS_PER_MS / 2, 25600);
        latency_series_add(&result.series.latency, 7 * NS_PER_S, NS_PER_MS / 2, 2560 - slow_ios);
        latency_series_add(&result.series.latency, 8 * NS_PER_S, 20 * NS_PER_MS, slow_ios);
        struct promise p99 = promise_of(result, (struct load_spec){.max_p99_ns = 2 * NS_PER_MS}, 0);
        CHECK_TEXT(p99.message,
                   slow_ios == 20
                       ? "A p99 of 1.00ms meets the promised 2.00ms."
                       : "After the cliff, a p99 of at least 16.8ms misses the promised 2.00ms.");
    }
}

static void steady_rounds_after_the_cliff_are_judged_as_they_are(void)
{
    struct result result = measured(bursting);
    result.steady = (struct steady){.rounds = 25, .met = true};
    result.seconds = 2;
    result.iops = 520;
    CHECK_TEXT(promise_of(result, (struct load_spec){.min_iops = 515}, 0).message,
               "520 IOPS meets the promised 515 IOPS.");
}

static void steady_counts_the_writes_of_every_round(void)
{
    struct result writes = measured(at_its_cap), reads = measured(at_its_cap);
    writes.steady = reads.steady = (struct steady){.rounds = 5, .met = true};
    writes.steady.written_bytes = GIB;
    reads.job.load.mix.read_pct = 100;
    judge_result(&writes);
    judge_result(&reads);
    CHECK_EQUAL(writes.steady.written_bytes, GIB + 9990 * 4096);
    CHECK_EQUAL(reads.steady.written_bytes, 0);
    result_free(&writes);
    result_free(&reads);
}

static void a_near_miss_names_the_tolerance_that_allows_it(void)
{
    const struct load_spec cap = {.min_iops = 1000};
    struct promise strict = promise_of(measured(at_its_cap), cap, 0);
    CHECK(!strict.kept);
    CHECK_CONTAINS(strict.message,
                   "999 IOPS narrowly misses the promised 1000 IOPS. --tolerance 0.1 would");
    CHECK_TEXT(promise_of(measured(at_its_cap), cap, 0.1).message,
               "999 IOPS is within the tolerance of the promised 1000 IOPS.");
    CHECK(!promise_of(measured(at_its_cap), cap, 0.09).kept);
    CHECK(promise_of(measured(at_its_cap), (struct load_spec){.max_p99_ns = 990000}, 2).kept);
    struct promise far = promise_of(measured(at_its_cap), (struct load_spec){.min_iops = 2000}, 0);
    CHECK(!strstr(far.message, "--tolerance"));
}

static void a_miss_by_less_than_mb_against_mib_says_so(void)
{
    /* 999 IOPS of 4k are 4.09 MB/s, and 3.90 MiB/s. */
    struct promise near =
        promise_of(measured(at_its_cap), (struct load_spec){.min_rate = 4 * MIB}, 0);
    struct promise far =
        promise_of(measured(at_its_cap), (struct load_spec){.min_rate = 5 * MIB}, 0);
    struct promise exact =
        promise_of(measured(at_its_cap), (struct load_spec){.min_rate = 4100000}, 0);
    CHECK(!near.kept && strstr(near.message, "it was kept: give --min-rate 4000000."));
    CHECK(!strstr(far.message, "powers of ten") && !strstr(exact.message, "powers of ten"));
}

/* 9990 reads of 4k in ten seconds, and what the disk's counters made of them. */
static struct result counted(enum test test, struct evidence evidence, struct request_counts reads)
{
    struct result result = measured(at_its_cap);
    result.job.load.test = test;
    result.job.size = GIB;
    result.job.record_min = result.job.record_max = 4096;
    result.of[IO_READ] = (struct op_figures){.ios = result.ios, .bytes = result.bytes};
    TEXT_COPY(result.target.file_system, evidence.sampled_reads ? "ext4" : "");
    evidence.counted = true;
    evidence.sleeps = 1000;
    evidence.disk.read_bytes += result.bytes + evidence.beside.work.sent[IO_READ].bytes;
    evidence.disk.bottom[IO_READ] = reads;
    evidence_warn(&evidence, &result);
    return result;
}

static void check_requests(struct result result, uint64_t requests, bool merged)
{
    CHECK_EQUAL(result.device_requests, requests);
    CHECK_EQUAL(warning_find(&result.warnings, "merged") != NULL, merged);
    result_free(&result);
}

static void only_the_loads_own_merges_count_against_it(void)
{
    const struct evidence alone = {0}, stacked = {.disk.stacked = true};
    const struct evidence busy = {.disk.read_bytes = 20 * MIB};
    check_requests(counted(TEST_SR, alone, (struct request_counts){9990, 0}), 9990, false);
    check_requests(counted(TEST_SR, alone, (struct request_counts){4995, 4995}), 4995, true);
    check_requests(counted(TEST_RR, alone, (struct request_counts){4995, 4995}), 4995, true);
    check_requests(counted(TEST_RR, alone, (struct request_counts){9980, 10}), 9980, false);
    check_requests(counted(TEST_SR, stacked, (struct request_counts){4995, 4995}), 4995, true);
    /* Holes; a stripe that cuts and joins again; and another program's merges. */
    check_requests(counted(TEST_SR, alone, (struct request_counts){4995, 0}), 4995, false);
    check_requests(counted(TEST_SR, stacked, (struct request_counts){9990, 9000}), 9990, false);
    check_requests(counted(TEST_SR, busy, (struct request_counts){10100, 5000}), 10100, false);
}

static void merges_are_laid_to_the_load_with_neighbours(void)
{
    /* Beside it are 1000 sequential reads that became 100, or 1000 large ones cut into 8000. */
    const struct evidence stream = {
        .beside.work = {.sent = {{1000, 4 * MIB}}, .neighbours = {1000}}};
    const struct evidence large = {.beside.work = {.sent = {{1000, 1000 * MIB}}}};
    check_requests(counted(TEST_RR, stream, (struct request_counts){10090, 900}), 0, false);
    check_requests(counted(TEST_SR, large, (struct request_counts){12995, 4995}), 4995, true);
}

static struct promise merged_promise(struct load_spec load)
{
    return promise_of(counted(TEST_SR, (struct evidence){0}, (struct request_counts){5000, 4990}),
                      load, 0);
}

static void reads_of_holes_are_not_called_merged_but_keep_no_promise(void)
{
    const struct evidence holes = {.sampled_reads = 10, .zero_reads = 10};
    const struct evidence some = {.sampled_reads = 10, .zero_reads = 2};
    const struct evidence data = {.sampled_reads = 10};
    const struct request_counts disk = {100, 5000};
    check_requests(counted(TEST_SR, holes, disk), 0, false);
    check_requests(counted(TEST_SR, some, disk), 4990, true);
    check_requests(counted(TEST_SR, data, disk), 4990, true);
    struct load_spec load = {.min_iops = 750};
    struct promise doubted = promise_of(counted(TEST_SR, holes, disk), load, 0);
    CHECK(!doubted.kept && strstr(doubted.message, "500 IOPS that were merged or read holes"));
    CHECK_NEAR(doubted.measured, promise_of(counted(TEST_SR, data, disk), load, 0).measured, 1e-9);
}

static void a_promise_of_iops_is_judged_on_the_requests(void)
{
    struct promise missed = merged_promise((struct load_spec){.min_iops = 750});
    CHECK(!missed.kept);
    CHECK_TEXT(missed.message, "500 IOPS misses the promised 750 IOPS. That counts the device's "
                               "requests, into which the kernel merged 999 IOPS.");
    CHECK(merged_promise((struct load_spec){.min_iops = 490}).kept);
    struct promise bytes = merged_promise((struct load_spec){.min_rate = 3 * MIB});
    CHECK(bytes.kept && strstr(bytes.message, "for larger requests"));
}

static void repeats_are_judged_on_all_their_requests(void)
{
    struct result pooled = {0}, unknown = measured(at_its_cap);
    for (uint64_t merges = 0; merges <= 8000; merges += 8000) {
        struct result run =
            counted(TEST_SR, (struct evidence){0}, (struct request_counts){9990 - merges, merges});
        result_add_run(&pooled, &run);
        result_free(&run);
    }
    CHECK_EQUAL(pooled.device_requests, 11980);
    result_add_run(&pooled, &unknown);
    CHECK_EQUAL(pooled.device_requests, 0);
    CHECK_NEAR(promise_of(pooled, (struct load_spec){.min_iops = 750}, 0).measured,
               (3 * 9990 - 8000) / 30.0, 1e-6);
    result_free(&unknown);
}

static bool blames_others(struct evidence evidence)
{
    evidence.disk.read_bytes = 8 * MIB;
    struct result result = counted(TEST_RR, evidence, (struct request_counts){12038, 0});
    bool blames = says(&result, "other-io", "Something else moved 8 MiB");
    result_free(&result);
    return blames;
}

static void failed_ios_are_the_tests_own(void)
{
    CHECK(blames_others((struct evidence){0}));
    CHECK(!blames_others((struct evidence){.failed = {[IO_READ] = {2048, 8 * MIB}}}));
}

static bool is_cached(enum test test, struct fs_evidence evidence, const char *words)
{
    struct result result = {.test = test, .ios = 1024, .bytes = 8 * MIB};
    result.job.load.mix.read_pct = test == TEST_GET_BLOCK ? 100 : 0;
    fs_warn_cached(&evidence, &result);
    bool cached = says(&result, "cached", words);
    result_free(&result);
    return cached;
}

static void a_file_system_test_is_held_against_the_counters(void)
{
    struct fs_evidence own = {.cache_dropped = true, .flush_timed = true, .counted = true};
    CHECK(is_cached(TEST_GET_BLOCK, own, "the device read 0 B for the test's 8 MiB"));
    CHECK(!is_cached(TEST_PUT_BLOCK, own, ""));
    own.disk.read_bytes = 8 * MIB;
    CHECK(!is_cached(TEST_GET_BLOCK, own, ""));
    own.counted = false;
    CHECK(is_cached(TEST_GET_BLOCK, own, "has no device whose counters"));
    CHECK(
        is_cached(TEST_PUT_BLOCK, (struct fs_evidence){.counted = true}, "Bonnie times no flush"));
}

int main(void)
{
    RUN(a_freeze_is_a_stall_and_not_a_rate_that_had_not_settled);
    RUN(a_change_of_company_is_named_as_the_cause);
    RUN(gaps_with_another_cause_are_no_stalls);
    RUN(a_burst_keeps_no_promise);
    RUN(a_fall_too_late_for_a_cliff_is_said_beside_a_kept_promise);
    RUN(a_burst_hides_no_latency);
    RUN(steady_rounds_after_the_cliff_are_judged_as_they_are);
    RUN(steady_counts_the_writes_of_every_round);
    RUN(a_near_miss_names_the_tolerance_that_allows_it);
    RUN(a_miss_by_less_than_mb_against_mib_says_so);
    RUN(a_file_system_test_is_held_against_the_counters);
    RUN(advice_names_only_options_that_the_command_takes);
    RUN(a_small_change_of_rate_is_steady);
    RUN(turns_of_writing_and_reading_back_are_no_change_of_rate);
    RUN(pinned_workers_are_judged_by_their_own_processors);
    RUN(workers_with_no_io_to_wait_for_were_not_short_of_cpu);
    RUN(a_count_on_schedule_reached_its_rate);
    RUN(a_promise_equal_to_the_rate_blames_the_rate);
    RUN(a_flush_explains_its_own_gap_and_no_other);
    RUN(flushes_and_failed_ios_are_no_lack_of_depth);
    RUN(only_the_loads_own_merges_count_against_it);
    RUN(merges_are_laid_to_the_load_with_neighbours);
    RUN(reads_of_holes_are_not_called_merged_but_keep_no_promise);
    RUN(a_promise_of_iops_is_judged_on_the_requests);
    RUN(repeats_are_judged_on_all_their_requests);
    RUN(failed_ios_are_the_tests_own);
    return check_summary();
}
