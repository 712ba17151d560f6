/* Totals, and the differences of jobs, on made-up results. */
#include "analysis/total.h"
#include "analysis/job_difference.h"
#include "base/schema_field.h"
#include "base/units.h"
#include "check.h"

/* 4k I/Os, a quarter of them writes: `first` a second for 2 s, then `later` until `seconds`. */
static struct result disk(uint64_t first, uint64_t later, uint64_t seconds)
{
    struct result row = {.test = TEST_MX, .complete = true, .workers = 2, .started_unix_us = 1000};
    row.series = (struct series){.interval_ns = NS_PER_S, .span_ns = seconds * NS_PER_S};
    for (uint64_t second = 0; second < seconds; second++) {
        uint64_t ios = second < 2 ? first : later;
        *LIST_ADD(row.series.points) = (struct series_point){ios, ios * 4096};
        row.ios += ios;
    }
    row.bytes = row.ios * 4096;
    row.of[IO_WRITE] = (struct op_figures){.ios = row.ios / 4, .bytes = row.bytes / 4};
    row.of[IO_READ] =
        (struct op_figures){.ios = 3 * row.of[IO_WRITE].ios, .bytes = 3 * row.of[IO_WRITE].bytes};
    result_set_times(&row, seconds * NS_PER_S, 0, 0);
    return row;
}

static void a_total_has_every_count_but_only_the_speed_in_company(void)
{
    /* They share 800 IOPS, which the second has to itself after 2 s. Their means add up to 1000. */
    struct result brief = disk(400, 0, 2), longer = disk(400, 800, 4), pooled = {0};
    const struct result *rows[] = {&brief, &longer};
    struct result total = total_of(rows, 2);
    CHECK(total.total && total.complete && total.workers == 4);
    CHECK(total.ios == 3200 && total.of[IO_WRITE].ios == 800);
    result_add_run(&pooled, &total);
    result_add_run(&pooled, &total);
    CHECK_NEAR(total.iops, 800, 1e-9);
    CHECK_NEAR(pooled.iops, 800, 1e-9);
    CHECK_NEAR(pooled.of[IO_WRITE].iops, 200, 1e-9);
    CHECK_EQUAL(pooled.ios, 6400);
    result_free(&total);

    longer.started_unix_us += 4000000;
    total = total_of(rows, 2);
    CHECK_NEAR(total.iops, 3200.0 / 8, 1e-9); /* with no overlap, the work over the whole span */
    result_free(&total);
    result_free(&pooled);
    result_free(&brief);
    result_free(&longer);
}

static void a_row_that_never_started_leaves_the_total_incomplete(void)
{
    struct result ran = disk(400, 400, 2), failed;
    result_init(&failed, TEST_MX, "b");
    struct result total = total_of((const struct result *[]){&failed, &ran}, 2);
    CHECK(!total.complete);
    CHECK_NEAR(total.iops, 400, 1e-9);
    result_free(&total);
    result_free(&ran);
}

/* Of a disk among two that make 1000 IOPS. */
static bool is_flagged(uint64_t iops, const char *model, double alone_share)
{
    struct result rows[] = {disk(iops, 0, 2), disk(1000, 0, 2), disk(1000, 0, 2)}, total = {0};
    TEXT_COPY(rows[0].target.model, model);
    for (size_t i = 0; i < 3 && alone_share > 0; i++)
        rows[i].alone = (struct alone_figures){4000 * (i ? 1 : alone_share), 1000, 0};
    judge_together(&total, (struct result *[]){&rows[0], &rows[1], &rows[2]}, 3);
    CHECK_EQUAL(total.alone.iops, alone_share > 0 ? 3000 : 0);
    CHECK_EQUAL(rows[1].warnings.count + rows[2].warnings.count, 0);
    bool flagged = warning_find(&rows[0].warnings, "slow-outlier");
    for (size_t i = 0; i < 3; i++)
        result_free(&rows[i]);
    return flagged;
}

static void only_a_disk_much_slower_than_its_like_is_flagged(void)
{
    CHECK(is_flagged(700, "", 0));
    CHECK(!is_flagged(850, "", 0));
    CHECK(!is_flagged(700, "another model", 0));
    CHECK(!is_flagged(700, "", 1));
    CHECK(is_flagged(1000, "", 0.5));
}

/* So a member that is added to the job counts without a change here. */
static void every_member_that_shapes_the_work_is_a_difference(void)
{
    static const char *const others[] = {
        "test", "engine", "workers", "depth", "read_pct", "trim_pct", "stream", "size", "seed",
        "first_record", "stall_ns", "flush_stall_ns", "times_submission", "logs_each_io",
        /* Its place among other jobs, what judges it, and what it leaves. */
        "follows", "number", "group", "end_scope", "fails_alone", "failure_ends_phase",
        "read_floor", "write_floor", "trim_floor", "floor_in_bytes", "floor_cycle_ns",
        "keeps_cgroup", NULL};
    const struct result plain = {.job = {.load.workers = 1}};
    FOR_EACH_FIELD (field, &job_schema) {
        struct result other = plain;
        char *member = (char *)&other.job + field->offset;
        if (field->type == FIELD_DOUBLE)
            memcpy(member, &(double){1}, sizeof(double));
        else
            *member ^= 1;
        other.job.load.workers |= 2;
        if (!CHECK_EQUAL(*job_difference(&plain, &other).text != '\0',
                         text_index(others, field->key) < 0))
            fprintf(stderr, "    for %s\n", field->key);
    }
}

static void the_slices_of_ranks_are_one_job(void)
{
    struct result first = {.job = {.load.workers = 1, .size = MIB}}, second = first;
    second.job.offset = MIB;
    CHECK_TEXT(job_difference(&first, &second).text, "offset 0 B against 1 MiB");
    first.rank.sliced = second.rank.sliced = true;
    second.rank.index = 1;
    CHECK_TEXT(job_difference(&first, &second).text, "");
}

int main(void)
{
    RUN(a_total_has_every_count_but_only_the_speed_in_company);
    RUN(a_row_that_never_started_leaves_the_total_incomplete);
    RUN(only_a_disk_much_slower_than_its_like_is_flagged);
    RUN(every_member_that_shapes_the_work_is_a_difference);
    RUN(the_slices_of_ranks_are_one_job);
    return check_summary();
}
