#include "cmd/fs/fs_result.h"

#include <inttypes.h>

#include "analysis/evidence.h"

static void judge(const struct fs_run *run, const struct fs_totals *totals, struct result *result)
{
    struct fs_evidence evidence = {
        .cache_dropped = run->plan->mode == FS_AS_RAWIO,
        .flush_timed = run->plan->mode != FS_AS_BONNIE,
        .hung = run->hung,
        .cache = totals->work.cache,
        .counted = !totals->disk_unknown,
        .disk = totals->disk,
    };
    warn_suspended(totals->suspended_ns, result);
    fs_warn_cached(&evidence, result);
    if (totals->complete && totals->elapsed_ns < run->plan->least_ns)
        warning_add(&result->warnings, "too-short",
                    "%" PRIu32 " passes took only %s in all. Ask for %s.", totals->passes,
                    duration_label(totals->elapsed_ns).text,
                    fs_test_is_small_files(result->test) ? "more files" : "a larger file");
}

static struct job job_of(const struct fs_plan *plan, const struct result *result)
{
    bool small = fs_test_is_small_files(result->test);
    uint32_t chunk = small ? plan->small_chunk_bytes : plan->load.chunk_bytes;
    return (struct job){
        .load.test = result->test,
        .load.engine = ENGINE_SYNC,
        .load.workers = result->workers,
        .load.depth = 1,
        .record_min = chunk,
        .record_max = chunk,
        .load.align = chunk,
        .load.mix = mix_of_reads(fs_test_op(result->test) == IO_WRITE ? 0
                                 : result->test == TEST_REWRITE       ? 50
                                 : result->test == TEST_SEEKS         ? 90
                                                                      : 100),
        .size = small ? 0 : plan->load.file_bytes,
        .load.time_ns = plan->least_ns,
        .stall_ns = plan->stall_ns,
        .flush_stall_ns = plan->flush_stall_ns,
        .load.seed = plan->seed,
        .load.cached = !plan->load.direct,
    };
}

/* Only in the block tests is an operation one read or one write. */
static void store_counts(const struct fs_work *work, struct result *result)
{
    io_stats_store(&work->io, result);
    result->ios = fs_work_done(work, result->test).ios;
    if (result->test == TEST_PUT_BLOCK || result->test == TEST_GET_BLOCK)
        return;
    FOR_EACH_MIX_OP (op) {
        schema_free(&latency_schema, &result->of[op].latency_ns);
        result->of[op] = (struct op_figures){0};
    }
}

void fs_result(struct fs_run *run, enum test test, struct result *result)
{
    const struct fs_plan *plan = run->plan;
    const struct fs_totals *totals = fs_totals_of(run, test);
    result_init(result, test, run->target->id);
    result->workers = test == TEST_SEEKS ? plan->load.seekers : plan->workers;
    result->depth = 1;
    result->complete = totals->complete;
    store_counts(&totals->work, result);
    result->started_unix_us = totals->started_unix_us;
    result_set_times(result, totals->elapsed_ns, totals->cpu.user_ns, totals->cpu.sys_ns);
    result->achieved_depth =
        histogram_total(&totals->work.io.of[fs_test_op(test)].latency) / 1e9 / result->seconds;
    result->job = job_of(plan, result);
    if (job_writes(&result->job))
        result->flush_seconds = seconds_from_ns(totals->flush_ns);
    series_from_timeline(&result->series, &totals->work.timeline, totals->span_ns);
    result->target = run->target->facts;
    result->fs = plan->load;
    result->fs.run = 1;
    result->fs.passes = totals->passes;
    if (!fs_test_is_per_char(test)) {
        result->fs.per_char = FS_PER_CHAR_NONE;
        result->fs.per_char_bytes = 0;
    }
    judge(run, totals, result);
}
