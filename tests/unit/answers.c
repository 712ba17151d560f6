/* The profiles' answers, and the choice among probes, on recorded figures. */
#include "analysis/answers.h"

#include "analysis/probes.h"
#include "check.h"

static struct document document = {.complete = true};
static char said[4096];

static struct result *add_row(enum test test, const char *load, uint32_t record, double iops)
{
    struct result *row = LIST_ADD(document.results);
    *row = (struct result){.test = test,
                           .id = "sdb",
                           .complete = true,
                           .workers = 1,
                           .depth = 1,
                           .ios = 1000,
                           .iops = iops,
                           .kib_per_s = iops * record / 1024,
                           .job = {.load.mix = load_spec_of(test).load.mix,
                                   .record_max = record,
                                   .load.time_ns = 60 * NS_PER_S}};
    TEXT_COPY(row->load, load);
    return row;
}

/* Gives the exit status and the verdict, and leaves the sentences in `said`. */
static void check_answer(enum profile_kind kind, enum error_class status,
                         enum answer_verdict verdict)
{
    struct error error = {0};
    CHECK_EQUAL(answers_conclude(&profiles[kind], &document, true, &error), status == ERROR_NONE);
    CHECK_EQUAL(error.class, status);
    said[0] = '\0';
    if (CHECK_EQUAL(document.answers.count, 1)) {
        CHECK_EQUAL(document.answers.items->verdict, verdict);
        FOR_EACH (const struct remark, sentence, document.answers.items->sentences)
            TEXT_APPEND(said, "%s ", sentence->message);
    }
    document_free(&document);
    document.complete = true;
}

static void test_overview_counts_in_powers_of_ten(void)
{
    add_row(TEST_SR, "SEQ1M-Q8T1", MIB, 500)->latency_ns.p99 = 20 * NS_PER_MS;
    add_row(TEST_RR, "RND4K-Q1T1", 4096, 1000);
    add_row(TEST_SW, "SEQ1M-Q8T1", MIB, 2000);
    add_row(TEST_RW, "RND4K-Q1T1", 4096, 5)->complete = false;
    check_answer(PROFILE_OVERVIEW, ERROR_NONE, ANSWER_MEASURED);
    CHECK_CONTAINS(said, "SEQ1M-Q8T1 reads 524.3 MB/s (p99 20.0ms) and writes 2097 MB/s");
    CHECK_CONTAINS(said, "RND4K-Q1T1 reads 4.10 MB/s (1000 IOPS,");
    CHECK(!strstr(said, "5.0 IOPS"));
}

static void check_etcd(uint64_t ios, uint64_t p50, uint64_t p99, enum error_class status,
                       enum answer_verdict verdict)
{
    struct result *row = add_row(TEST_SW, "wal", 2300, 500);
    row->ios = ios;
    row->flush_ns = (struct latency){.p50 = p50, .p99 = p99, .max = NS_PER_S};
    check_answer(PROFILE_ETCD, status, verdict);
}

static void test_etcd_needs_enough_flushes_under_ten_milliseconds(void)
{
    check_etcd(100, NS_PER_MS, 10 * NS_PER_MS - 1, ERROR_NONE, ANSWER_KEPT);
    check_etcd(100, NS_PER_MS, 10 * NS_PER_MS, ERROR_VERDICT, ANSWER_MISSED);
    check_etcd(99, NS_PER_MS, NS_PER_MS, ERROR_FAILED, ANSWER_UNCLEAR);
    check_etcd(20, 30 * NS_PER_MS, 40 * NS_PER_MS, ERROR_VERDICT, ANSWER_MISSED);
}

static bool journal_blames_a_cache(uint64_t p50_us, bool rotational)
{
    struct result *row = add_row(TEST_SW, "1-writer", 4096, 1e6 / (double)p50_us);
    row->latency_ns.p50 = p50_us * NS_PER_US;
    row->target.rotational = rotational;
    /* Many writers reach a rate that one could only have from a cache. */
    add_row(TEST_SW, "16-writers", 4096, 100000)->latency_ns.p50 = 100 * NS_PER_US;
    check_answer(PROFILE_JOURNAL, ERROR_NONE, ANSWER_MEASURED);
    return strstr(said, "only possible from a cache") && strstr(said, "rawio powercut");
}

static void test_a_commit_faster_than_the_medium_is_from_a_cache(void)
{
    CHECK(journal_blames_a_cache(30, false));
    CHECK(!journal_blames_a_cache(900, false));
    CHECK(journal_blames_a_cache(900, true));
    CHECK(!journal_blames_a_cache(8300, true));
}

static struct result *add_promised(double iops, bool kept)
{
    struct result *row = add_row(TEST_RR, "iops", 16384, iops);
    *LIST_ADD(row->promises) = (struct promise){.promised = 3000, .measured = iops, .kept = kept};
    return row;
}

static void test_a_burst_is_seen_in_the_run_or_among_the_probes(void)
{
    struct run_summary probe = {.record = 16384, .in_flight = 1, .iops = 3100};
    struct result *row = add_promised(3050, true);
    *LIST_ADD(row->history) = probe;
    check_answer(PROFILE_CLOUD, ERROR_NONE, ANSWER_KEPT);
    CHECK_CONTAINS(said, "Reads keep the promised 3000 IOPS: 3050 IOPS with 16 KiB records and 1 "
                         "in flight. No burst");
    row = add_promised(300, false);
    *LIST_ADD(row->history) = probe;
    add_promised(3050, true);
    check_answer(PROFILE_CLOUD, ERROR_VERDICT, ANSWER_MISSED);
    CHECK_CONTAINS(said, "had reached 3100 IOPS, so that was a burst");
    add_promised(300, false)->cliff = (struct cliff){1, 12, 16 * 3100, 16 * 300};
    check_answer(PROFILE_CLOUD, ERROR_VERDICT, ANSWER_MISSED);
    CHECK_CONTAINS(said, "a burst: 3100 IOPS for 12.0 s, and then 300 IOPS.");
    CHECK(!strstr(said, "No burst"));
}

static void test_a_fall_at_the_very_end_is_no_pass(void)
{
    for (uint64_t last = 1; last <= 9; last += 8) {
        struct series *series = &add_promised(3050, true)->series;
        series->interval_ns = NS_PER_S;
        series->span_ns = series->loaded_ns = 4 * NS_PER_S;
        for (int i = 0; i < 4; i++)
            *LIST_ADD(series->points) = (struct series_point){1, i < 3 ? 10 : last};
        add_promised(3050, true);
        check_answer(PROFILE_CLOUD, last == 1 ? ERROR_FAILED : ERROR_NONE,
                     last == 1 ? ANSWER_UNCLEAR : ANSWER_KEPT);
    }
}

static void test_promises_that_were_not_all_tried_are_not_kept(void)
{
    add_promised(3050, true);
    document.complete = false;
    check_answer(PROFILE_CLOUD, ERROR_FAILED, ANSWER_UNCLEAR);
}

static void test_the_lightest_shape_that_is_as_good_as_any_is_chosen(void)
{
    CHECK_EQUAL(probe_choose((double[]){800, 3400}, 2, 3000), 1);
    CHECK_EQUAL(probe_choose((double[]){800, 2990, 3001, 3010}, 4, 3000), 2);
    CHECK_EQUAL(probe_choose((double[]){800, 1990, 2001, 1500}, 4, 3000), 1);
    CHECK_EQUAL(probe_choose((double[]){3010, 3250, 3200}, 3, 3000), 1);
    CHECK_EQUAL(probe_choose((double[]){800, 5000, 5010}, 3, INFINITY), 1);
}

static void test_ssd_is_steady_when_its_small_writes_are(void)
{
    for (int met = 0; met <= 1; met++) {
        add_row(TEST_RR, "ssd-4k-100/0", 4096, 90000)->steady =
            (struct steady){.rounds = 9, .met = !met};
        add_row(TEST_RW, "ssd-4k-0/100", 4096, 20000)->steady =
            (struct steady){.rounds = 9, .met = met};
        check_answer(PROFILE_SSD, ERROR_NONE, ANSWER_MEASURED);
        CHECK_CONTAINS(said, met ? "steady in round 9; the figures are those of rounds 5 to 9"
                                 : "not steady after 9 rounds");
        CHECK_CONTAINS(said, "90000 IOPS reading");
        CHECK(!strstr(said, "not a minute"));
    }
}

int main(void)
{
    RUN(test_overview_counts_in_powers_of_ten);
    RUN(test_etcd_needs_enough_flushes_under_ten_milliseconds);
    RUN(test_a_commit_faster_than_the_medium_is_from_a_cache);
    RUN(test_a_burst_is_seen_in_the_run_or_among_the_probes);
    RUN(test_a_fall_at_the_very_end_is_no_pass);
    RUN(test_promises_that_were_not_all_tried_are_not_kept);
    RUN(test_the_lightest_shape_that_is_as_good_as_any_is_chosen);
    RUN(test_ssd_is_steady_when_its_small_writes_are);
    return check_summary();
}
