#include "cmd/fs/sequence.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/evidence.h"
#include "cmd/fs/big_file.h"
#include "cmd/fs/small_files.h"
#include "platform/files/files.h"
#include "platform/files/private_dir.h"
#include "platform/page_cache.h"
#include "process/cleanup.h"
#include "process/interrupt.h"
#include "process/rendezvous.h"

/* Each pass costs a fork and more, so a test of next to nothing must end somewhere. */
#define MOST_PASSES 1000

static bool is_timed(struct fs_run *run, enum test test)
{
    const struct fs_totals *totals = fs_totals_of(run, test);
    if (totals->passes == 0 ||
        (test == TEST_SEEKS && fs_work_done(&totals->work, test).ios % run->plan->load.seeks != 0))
        return false;
    return totals->elapsed_ns >= run->plan->least_ns || totals->passes >= MOST_PASSES;
}

static bool run_pass(struct fs_run *run, enum test test, struct error *error)
{
    struct fs_totals *totals = fs_totals_of(run, test);
    struct fs_pass pass =
        fs_test_is_small_files(test)
            ? fs_small_files_pass(run->plan, test)
            : fs_big_file_pass(run->plan, test, fs_work_done(&totals->work, test).ios);
    bool ok = fs_pass_run(run, pass, error);
    totals->complete = ok && is_timed(run, test);
    return ok;
}

/* One pass, and with `until_timed` as many more as that takes. */
static bool run_test(struct fs_run *run, enum test test, bool until_timed,
                     const struct fs_hooks *hooks, struct error *error)
{
    /* Hosts may need different numbers of passes, so they meet only before the first. */
    if (fs_totals_of(run, test)->passes == 0 && !rendezvous_wait(error))
        return false;
    if (hooks->before && !hooks->before(test, hooks->context, error))
        return false;
    bool ok = run_pass(run, test, error);
    while (ok && until_timed && !is_timed(run, test))
        ok = run_pass(run, test, error);
    if (hooks->after)
        hooks->after(ok, hooks->context);
    return ok;
}

static bool run_big_file_tests(struct fs_run *run, const struct fs_hooks *hooks,
                               struct error *error)
{
    for (enum test turn = TEST_PUTC; turn <= TEST_SEEKS; turn++) {
        enum test test = turn;
        if (run->plan->mode == FS_AS_BONNIE && (test == TEST_PUT_BLOCK || test == TEST_REWRITE))
            test = test == TEST_REWRITE ? TEST_PUT_BLOCK : TEST_REWRITE;
        bool skipped = (fs_test_is_per_char(test) && run->plan->load.per_char_bytes == 0) ||
                       (test == TEST_SEEKS && run->plan->load.seeks == 0);
        if (!skipped && !run_test(run, test, true, hooks, error))
            return false;
    }
    return true;
}

/* A delete can be repeated only after another create. */
static bool run_small_file_tests(struct fs_run *run, enum test create, const struct fs_hooks *hooks,
                                 struct error *error)
{
    enum test stat = create + 1, delete = create + 2;
    while (!is_timed(run, create) || !is_timed(run, delete))
        if (!run_test(run, create, false, hooks, error) ||
            (!is_timed(run, stat) && !run_test(run, stat, true, hooks, error)) ||
            !run_test(run, delete, false, hooks, error))
            return false;
    return true;
}

/* A worker that an interrupt caught in a long flush is only slow, and worth waiting for. */
static uint64_t cleanup_limit_ns(const struct fs_run *run)
{
    return run->hung && !interrupt_pending() ? NS_PER_S / 2 : run->plan->flush_stall_ns;
}

static bool open_big_files(struct fs_run *run, unsigned *opened, struct error *error)
{
    while (*opened < run->plan->workers) {
        int fd = file_make_nameless(run->target->fd);
        if (fd < 0)
            return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot make a file in %s%s",
                              run->target->path, errno == EMFILE ? " for each worker" : "");
        run->big_files[(*opened)++] = fd;
        if (run->plan->load.direct && !page_cache_bypass(fd, true))
            return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot use direct I/O in %s",
                              run->target->path);
    }
    return true;
}

/* Some file systems write out a file that was once truncated as it is closed, name or no name. */
static void discard_big_files(const void *context, atomic_uint *steps)
{
    const struct fs_run *run = context;
    for (unsigned i = 0; i < run->plan->workers; i++) {
        (void)!ftruncate(run->big_files[i], 0);
        atomic_fetch_add(steps, 1);
    }
}

static bool test_big_file(struct fs_run *run, const struct fs_hooks *hooks, struct error *error)
{
    struct cleanup cleanup;
    unsigned opened = 0;
    run->big_files = memory_zeroed(run->plan->workers, sizeof *run->big_files);
    bool ready = open_big_files(run, &opened, error) &&
                 cleanup_start(&cleanup, discard_big_files, run, error);
    bool ok = ready && run_big_file_tests(run, hooks, error);
    while (opened > 0)
        close(run->big_files[--opened]);
    free(run->big_files);
    if (ready && !cleanup_release(&cleanup, cleanup_limit_ns(run)) && ok)
        return FAIL(error, ERROR_FAILED, "%s is hung: the test file's space was not freed in %s",
                    run->target->path, duration_label(cleanup_limit_ns(run)).text);
    return ok;
}

static void remove_small_files(const void *context, atomic_uint *steps)
{
    struct error ignored;
    private_dir_remove(context, steps, &ignored);
}

/* Going over it again finds what the cleanup process could not remove, and why. */
static bool tidy_small_files(const struct fs_run *run, const struct private_dir *dir,
                             struct cleanup *cleanup, struct error *error)
{
    atomic_uint steps = 0;
    if (cleanup && !cleanup_release(cleanup, cleanup_limit_ns(run)))
        return FAIL(error, ERROR_FAILED, "%s/%s will be removed once the file system answers",
                    dir->parent_path, dir->name);
    return private_dir_remove(dir, &steps, error);
}

static bool test_small_files(struct fs_run *run, const struct fs_hooks *hooks, struct error *error)
{
    struct private_dir dir;
    struct cleanup cleanup;
    struct error leftover;
    if (!private_dir_make(&dir, run->target->fd, run->target->path, error))
        return false;
    run->small_files = dir.fd;
    bool ready = cleanup_start(&cleanup, remove_small_files, &dir, error);
    bool ok = ready && run_small_file_tests(run, TEST_SEQ_CREATE, hooks, error) &&
              run_small_file_tests(run, TEST_RAN_CREATE, hooks, error);
    bool tidy = tidy_small_files(run, &dir, ready ? &cleanup : NULL, &leftover);
    close(dir.fd);
    if (!tidy && ok)
        *error = leftover;
    else if (!tidy)
        error_append(error, "; %s", leftover.message);
    return ok && tidy;
}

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
        warning_give(
            &result->warnings, "too-short",
            BRIEF(.cause = fs_test_is_small_files(result->test) ? "few-files" : "small-file",
                  .figure = seconds_from_ns(totals->elapsed_ns)),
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

/* A test's totals as a result, with the reasons to doubt it. */
static void make_result(struct fs_run *run, enum test test, struct result *result)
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

bool fs_sequence_run(const struct fs_plan *plan, const struct fs_target *target,
                     const struct fs_hooks *hooks, struct document *document, struct error *error)
{
    struct fs_run *run = memory_zeroed(1, sizeof *run);
    run->plan = plan;
    run->target = target;
    run->observer = hooks->observer;
    run->start_at_unix_us = hooks->start_at_unix_us;
    bool ok = (plan->load.file_bytes == 0 || test_big_file(run, hooks, error)) &&
              (plan->load.files == 0 || test_small_files(run, hooks, error));
    if (!ok && run->began)
        error->class = ERROR_FAILED;
    for (enum test test = TEST_PUTC; test < TEST_COUNT; test++)
        if (fs_totals_of(run, test)->passes > 0)
            make_result(run, test, LIST_ADD(document->results));
    free(run);
    return ok;
}
