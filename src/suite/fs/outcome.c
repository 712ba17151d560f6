#include "suite/fs/outcome.h"

#include <inttypes.h>

#include "base/arith.h"

/* The share of the work that the cache may have done before a figure is called the cache's. */
#define MOST_CACHED 0.1
#define LEAST_INODE_BYTES 128

static const char *remedy(const struct fs_plan *plan)
{
    return plan->manner == FS_AS_RAWIO
               ? "Use a file of twice the memory (-s)."
               : "`rawio fs` empties the cache first, and needs no file larger than memory.";
}

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)whole;
}

static void judge_reads(const struct fs_run *run, const struct fs_tally *tally,
                        warning_list *warnings)
{
    const struct fs_plan *plan = run->plan;
    const struct fs_residue *residue = &tally->work.residue;
    const char *type = run->site->facts.file_system;
    uint64_t bytes = tally->work.done.bytes;
    /* Where nothing is dropped, reading a file larger than memory pushes out what was cached. */
    double most_left = plan->manner == FS_AS_RAWIO ? MOST_CACHED : 1 - MOST_CACHED;
    if (!tally->disk_unknown && (double)tally->disk.read_bytes < (1 - MOST_CACHED) * (double)bytes)
        warning_add(warnings, "cached",
                    "the cache answered: the device read %s for the test's %s. %s",
                    size_label(tally->disk.read_bytes).text, size_label(bytes).text, remedy(plan));
    else if ((double)residue->cached_bytes > most_left * (double)residue->examined_bytes)
        warning_add(warnings, "cached",
                    "the cache answered: it held %.0f%% of the data as the test began. %s",
                    percent(residue->cached_bytes, residue->examined_bytes), remedy(plan));
    else if (tally->disk_unknown)
        warning_add(warnings, "cached",
                    "a cache may have answered: this file system%s%s%s has no device whose "
                    "counters could confirm the reads. Trust them only with a file of twice the "
                    "memory, a server's included.",
                    *type ? " (" : "", type, *type ? ")" : "");
    else if (residue->unknown && plan->manner == FS_AS_RAWIO)
        warning_add(warnings, "cached",
                    "the cache may have answered: the system would not say whether the file's "
                    "pages were gone. %s",
                    remedy(plan));
}

static void judge_unflushed_writes(const struct fs_tally *tally, warning_list *warnings)
{
    uint64_t bytes = tally->work.done.bytes;
    if (tally->disk_unknown)
        warning_add(warnings, "cached",
                    "the cache may hold what was written: Bonnie times no flush. `rawio fs` does.");
    else if ((double)tally->disk.written_bytes < (1 - MOST_CACHED) * (double)bytes)
        warning_add(warnings, "cached",
                    "the cache took the writes: the device got %s of %s, since Bonnie times no "
                    "flush. `rawio fs` does.",
                    size_label(tally->disk.written_bytes).text, size_label(bytes).text);
}

static void judge_stats(const struct fs_tally *tally, warning_list *warnings)
{
    double inode_bytes = (double)tally->work.done.ios * LEAST_INODE_BYTES;
    if (tally->disk_unknown || (double)tally->disk.read_bytes < (1 - MOST_CACHED) * inode_bytes)
        warning_add(warnings, "cached",
                    "the cache %s: names and inodes stay in memory once they are made.",
                    tally->disk_unknown ? "may have answered" : "answered");
}

static bool creates(enum test test)
{
    return test == TEST_SEQ_CREATE || test == TEST_RAN_CREATE;
}

static bool only_writes(enum test test)
{
    return test == TEST_PUTC || test == TEST_PUT_BLOCK || creates(test) || test == TEST_SEQ_DEL ||
           test == TEST_RAN_DEL;
}

static void judge(const struct fs_run *run, const struct fs_tally *tally, struct result *result)
{
    const char *memory = run->site->facts.memory;
    if (*memory)
        warning_add(&result->warnings, "cached", "memory answered, not a disk: %s.", memory);
    else if (!only_writes(result->test) && result->bytes > 0 && !run->hung)
        judge_reads(run, tally, &result->warnings);
    else if (run->plan->manner == FS_AS_BONNIE)
        judge_unflushed_writes(tally, &result->warnings);
    else if (run->plan->manner == FS_AS_BONNIEPP && !only_writes(result->test))
        judge_stats(tally, &result->warnings); /* Bonnie++'s table has no legend to say it */
    if (tally->complete && tally->elapsed_ns < run->plan->least_ns)
        warning_add(&result->warnings, "too-short",
                    "%" PRIu32 " passes took only %s in all. Ask for %s.", tally->passes,
                    duration_label(tally->elapsed_ns).text,
                    fs_test_is_small_files(result->test) ? "more files" : "a larger file");
}

static struct job job_of(const struct fs_plan *plan, const struct result *result)
{
    bool small = fs_test_is_small_files(result->test);
    uint32_t chunk = small ? plan->small_chunk_bytes : plan->load.chunk_bytes;
    return (struct job){
        .test = result->test,
        .engine = ENGINE_SYNC,
        .workers = result->workers,
        .depth = 1,
        .record_min = chunk,
        .record_max = chunk,
        .align = chunk,
        .read_pct = only_writes(result->test)      ? 0
                    : result->test == TEST_REWRITE ? 50
                    : result->test == TEST_SEEKS   ? 90
                                                   : 100,
        .size = small ? 0 : plan->load.file_bytes,
        .time_ns = plan->least_ns,
        .stall_ns = plan->stall_ns,
        .flush_stall_ns = plan->flush_stall_ns,
        .seed = plan->seed,
        .cached = !plan->load.direct,
    };
}

void fs_outcome(struct fs_run *run, enum test test, struct result *result)
{
    const struct fs_plan *plan = run->plan;
    const struct fs_tally *tally = fs_tally_of(run, test);
    result_init(result, test, run->site->id);
    result->workers = test == TEST_SEEKS ? plan->load.seekers : plan->workers;
    result->depth = 1;
    result->complete = tally->complete;
    result->ios = tally->work.done.ios;
    result->bytes = tally->work.done.bytes;
    result->started_unix_us = tally->started_unix_us;
    result_set_times(result, tally->elapsed_ns, tally->cpu.user_ns, tally->cpu.sys_ns);
    result->achieved_depth = seconds_from_ns(tally->work.latency.sum) / result->seconds;
    result->job = job_of(plan, result);
    if (job_writes(&result->job))
        result->flush_seconds = seconds_from_ns(tally->flush_ns);
    latency_from_histogram(&result->latency_ns, &tally->work.latency);
    series_from_timeline(&result->series, &tally->work.timeline, tally->span_ns);
    result->target = run->site->facts;
    result->fs = plan->load;
    result->fs.run = 1;
    result->fs.passes = tally->passes;
    if (!fs_test_is_per_char(test)) {
        result->fs.per_char = FS_PER_CHAR_NONE;
        result->fs.per_char_bytes = 0;
    }
    judge(run, tally, result);
}
