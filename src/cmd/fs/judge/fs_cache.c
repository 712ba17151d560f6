#include "cmd/fs/judge/fs_cache.h"

#include "base/units.h"

/* The share of the work that the cache may have done before a figure is called the cache's. */
#define MOST_CACHED 0.1
#define LEAST_INODE_BYTES 128

static const char *remedy(const struct fs_evidence *evidence)
{
    return evidence->cache_dropped
               ? "Use a file of twice the memory (-s)."
               : "`rawio fs` empties the cache first, and needs no file larger than memory.";
}

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)whole;
}

static void judge_reads(const struct fs_evidence *evidence, struct result *result)
{
    const struct fs_cache_state *cache = &evidence->cache;
    const char *type = result->target.file_system;
    uint64_t bytes = result->bytes;
    /* Where nothing is dropped, reading a file larger than memory pushes out what was cached. */
    double most_left = evidence->cache_dropped ? MOST_CACHED : 1 - MOST_CACHED;
    if (evidence->counted && (double)evidence->disk.read_bytes < (1 - MOST_CACHED) * (double)bytes)
        warning_give(
            &result->warnings, "cached",
            BRIEF(.cause = "file-reads", .figure = 100 - percent(evidence->disk.read_bytes, bytes)),
            "the cache answered: the device read %s for the test's %s. %s",
            size_label(evidence->disk.read_bytes).text, size_label(bytes).text, remedy(evidence));
    else if ((double)cache->cached_bytes > most_left * (double)cache->examined_bytes)
        warning_give(&result->warnings, "cached",
                     BRIEF(.cause = "file-held",
                           .figure = percent(cache->cached_bytes, cache->examined_bytes)),
                     "the cache answered: it held %.0f%% of the data as the test began. %s",
                     percent(cache->cached_bytes, cache->examined_bytes), remedy(evidence));
    else if (!evidence->counted)
        warning_give(&result->warnings, "cached", BRIEF(.cause = "uncounted"),
                     "a cache may have answered: this file system%s%s%s has no device whose "
                     "counters could confirm the reads. Trust them only with a file of twice the "
                     "memory, a server's included.",
                     *type ? " (" : "", type, *type ? ")" : "");
    else if (cache->unknown && evidence->cache_dropped)
        warning_give(&result->warnings, "cached", BRIEF(.cause = "uncounted"),
                     "the cache may have answered: the system would not say whether the file's "
                     "pages were gone. %s",
                     remedy(evidence));
}

static void judge_unflushed_writes(const struct fs_evidence *evidence, struct result *result)
{
    uint64_t bytes = result->bytes;
    if (!evidence->counted)
        warning_give(
            &result->warnings, "cached", BRIEF(.cause = "writes-uncounted"),
            "the cache may hold what was written: Bonnie times no flush. `rawio fs` does.");
    else if ((double)evidence->disk.written_bytes < (1 - MOST_CACHED) * (double)bytes)
        warning_give(&result->warnings, "cached",
                     BRIEF(.cause = "file-writes",
                           .figure = 100 - percent(evidence->disk.written_bytes, bytes)),
                     "the cache took the writes: the device got %s of %s, since Bonnie times no "
                     "flush. `rawio fs` does.",
                     size_label(evidence->disk.written_bytes).text, size_label(bytes).text);
}

static void judge_stats(const struct fs_evidence *evidence, struct result *result)
{
    double inode_bytes = (double)result->ios * LEAST_INODE_BYTES;
    if (!evidence->counted || (double)evidence->disk.read_bytes < (1 - MOST_CACHED) * inode_bytes)
        warning_give(&result->warnings, "cached",
                     BRIEF(.cause = evidence->counted ? "names" : NULL),
                     "the cache %s: names and inodes stay in memory once they are made.",
                     evidence->counted ? "answered" : "may have answered");
}

void fs_warn_cached(const struct fs_evidence *evidence, struct result *result)
{
    const char *memory = result->target.memory;
    bool reads = job_does(&result->job, IO_READ);
    if (*memory)
        warning_give(&result->warnings, "cached", BRIEF(.cause = "memory", .subject = memory),
                     "memory answered, not a disk: %s.", memory);
    else if (reads && result->bytes > 0 && !evidence->hung)
        judge_reads(evidence, result);
    else if (!evidence->flush_timed)
        judge_unflushed_writes(evidence, result);
    else if (reads && !evidence->cache_dropped)
        judge_stats(evidence, result); /* Bonnie++'s table has no legend to say it */
}
