#include "analysis/evidence.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/terms.h"
#include "base/units.h"
#include "load/cpu_list.h"

/* Shorter than this, CPU time is too coarse to judge by. */
#define LEAST_CPU_SECONDS 0.05
#define LEAST_SECONDS_BEHIND 0.1
#define LEAST_FOREIGN_BYTES (256 * KIB)

/* Of the pieces in which Linux hands an I/O to a disk's queue. */
#define LEAST_PIECE 512
#define LARGEST_PIECE MIB

static void warn_unwritten(const struct evidence *evidence, struct result *result)
{
    if (result->target.kind == TARGET_NULL || evidence->zero_reads * 10 <= evidence->sampled_reads)
        return;
    warning_give(
        &result->warnings, "unwritten",
        BRIEF(.figure = 100 * (double)evidence->zero_reads / (double)evidence->sampled_reads),
        "%" PRIu64 " of %" PRIu64 " sampled reads were all zeros. Holes, and blocks never "
        "written, are often answered without touching the medium. Write the range first: "
        "%s does.",
        evidence->zero_reads, evidence->sampled_reads, term(TERM_PREFILL));
}

/* For a message that needs one of several endings. */
struct remedy {
    char text[128];
};

static struct remedy remedy_for_cache(const struct job *job, const char *otherwise)
{
    struct remedy remedy;
    if (job->load.cached)
        TEXT_FORMAT(remedy.text, "To be sure of the disk, %s or use a range larger than memory.",
                    term(TERM_GO_DIRECT));
    else
        TEXT_COPY(remedy.text, otherwise);
    return remedy;
}

static void warn_cached(const struct evidence *evidence, struct result *result)
{
    const struct job *job = &result->job;
    uint64_t written = evidence->written_bytes,
             read = result->bytes - min_u64(result->bytes, written + result->of[IO_TRIM].bytes);
    bool reads_missed = evidence->disk.read_bytes < read / 2 &&
                        (job->load.cached || !warning_find(&result->warnings, "unwritten"));
    bool writes_missed = evidence->disk.written_bytes < written / 2;
    uint64_t unseen = (reads_missed ? read - evidence->disk.read_bytes : 0) +
                      (writes_missed ? written - evidence->disk.written_bytes : 0);
    if (result->target.kind == TARGET_NULL)
        return;
    if (result->target.memory[0])
        warning_give(&result->warnings, "cached",
                     BRIEF(.cause = "memory", .subject = result->target.memory),
                     "Memory answered, not a disk: %s. Test the disk itself for its figures.",
                     result->target.memory);
    else if (evidence->counted && (reads_missed || writes_missed))
        warning_give(
            &result->warnings, "cached",
            BRIEF(.cause = job->load.cached ? "page-cache" : "cache",
                  .figure = 100 * (double)unseen / (double)(read + written)),
            "The disk saw only %s of the %s %s, so a cache took the rest. %s",
            size_label(reads_missed ? evidence->disk.read_bytes : evidence->disk.written_bytes)
                .text,
            size_label(reads_missed ? read : written).text, reads_missed ? "read" : "written",
            remedy_for_cache(job, "Test the device under the file system.").text);
    else if (!evidence->counted && (job->load.cached || result->target.file_system[0]) && read > 0)
        warning_give(&result->warnings, "cached",
                     BRIEF(.cause = job->load.cached ? "page-cache-uncounted" : "uncounted"),
                     "No disk's counters confirm that these reads left memory. %s",
                     remedy_for_cache(job, "Use a range larger than any cache on the way.").text);
}

void disk_work_add(struct disk_work *work, const struct evidence *evidence,
                   const struct result *result)
{
    const struct job *job = &result->job;
    FOR_EACH_MIX_OP (op) {
        const struct op_figures *done = &result->of[op];
        /* Of those that go through the page cache, any number may reach the disk. */
        uint64_t ios = job->load.cached ? 0 : done->ios + evidence->failed[op].ios;
        work->sent[op].ios += ios;
        work->sent[op].bytes += done->bytes + evidence->failed[op].bytes;
        work->neighbours[op] += job_has_neighbours(job) ? ios : 0;
        work->pieces[op] += job->record_max > LARGEST_PIECE ? done->bytes / LARGEST_PIECE : 0;
    }
    work->cached |= job->load.cached;
    work->in_file |= result->target.file_system[0] != '\0';
}

/*
 * How many of the I/Os that were sent are sure to have lost a request of their own. The counters
 * also hold other programs' merges, and those of an I/O's own pieces; and splitting adds requests.
 * `unsent` of them may never have reached the disk.
 */
static uint64_t count_merges(const struct disk_counters *disk, const struct disk_work *all,
                             enum io_op op, uint64_t unsent)
{
    uint64_t merges = disk->bottom[op].merges, sent = all->sent[op].ios - unsent;
    const uint64_t bytes[] = {disk->read_bytes, disk->written_bytes};
    _Static_assert(COUNT_OF(bytes) == DRAWN_OPS && COUNT_OF(disk->bottom) == DRAWN_OPS,
                   "each operation that moves data needs the disk's counters");
    uint64_t moved = bytes[op];
    uint64_t too_few = sent - min_u64(sent, disk->bottom[op].requests);
    uint64_t others = (moved - min_u64(moved, all->sent[op].bytes)) / LEAST_PIECE + all->pieces[op];
    /* A file system or a stripe may cut an I/O anywhere. */
    bool whole = !all->in_file && !all->cached && !disk->stacked;
    uint64_t own = whole ? merges - min_u64(merges, others) : 0;
    return min_u64(min_u64(merges, sent), max_u64(too_few, own));
}

/* The disk's merges are laid to the jobs whose I/Os lie side by side, if there are any. */
static double own_merges(const struct evidence *evidence, const struct disk_work *all,
                         const struct result *result, enum io_op op, uint64_t unsent)
{
    double ios = (double)result->of[op].ios;
    uint64_t merges = count_merges(&evidence->disk, all, op, unsent), near = all->neighbours[op];
    uint64_t of_near = min_u64(merges, near), far = all->sent[op].ios - near;
    return job_has_neighbours(&result->job) ? ios * (double)of_near / (double)near
                                            : ios * (double)(merges - of_near) / (double)far;
}

/* At most, going by the samples: zeros that were written look the same. */
static uint64_t reads_of_holes(const struct evidence *evidence, const struct result *result)
{
    if (!result->target.file_system[0] || !warning_find(&result->warnings, "unwritten"))
        return 0;
    return (uint64_t)((double)result->of[IO_READ].ios *
                      ((double)evidence->zero_reads / (double)evidence->sampled_reads));
}

static void count_requests(const struct evidence *evidence, const struct disk_work *all,
                           struct result *result)
{
    double merged = 0, most = 0;
    uint64_t requests = 0, holes = reads_of_holes(evidence, result);
    bool alone = true;
    /* The counters that are read leave out trims. */
    if (result->of[IO_TRIM].ios > 0)
        return;
    for (enum io_op op = IO_READ; op < DRAWN_OPS; op++) {
        if (result->of[op].ios == 0)
            continue;
        merged += own_merges(evidence, all, result, op, op == IO_READ ? holes : 0);
        most += own_merges(evidence, all, result, op, 0);
        requests += evidence->disk.bottom[op].requests;
        alone &= evidence->beside.work.sent[op].bytes == 0;
    }
    result->merged_ios = min_u64((uint64_t)round(merged), result->ios - 1);
    result->maybe_merged_ios = min_u64((uint64_t)round(most), result->ios - 1) - result->merged_ios;
    result->device_requests = result->maybe_merged_ios > 0 ? 0
                              : result->merged_ios > 0     ? result->ios - result->merged_ios
                              : alone                      ? requests
                                                           : 0;
}

static void warn_merged(struct result *result)
{
    if ((double)result->merged_ios > MOST_MERGED_SHARE * (double)result->ios)
        warning_give(&result->warnings, "merged",
                     BRIEF(.figure = 100 * (double)result->merged_ios / (double)result->ios),
                     "The kernel merged the %" PRIu64 " I/Os into %" PRIu64 " requests, so the "
                     "device itself served %s. To stop that, write 2 to queue/nomerges in the "
                     "disk's folder under /sys/block.",
                     result->ios, result->ios - result->merged_ios,
                     iops_label(result->iops * result_request_share(result)).text);
}

static void warn_small_trims(struct result *result)
{
    uint64_t unit = result->target.trim_unit;
    if (job_does(&result->job, IO_TRIM) && job_record_sizes(&result->job, IO_TRIM).min < unit)
        warning_give(&result->warnings, "small-trims", BRIEF(.figure = (double)unit),
                     "The device discards in units of %s, and may do nothing for a smaller trim. "
                     "Make %s a multiple of that.",
                     size_label(unit).text, term(TERM_RECORD));
}

static void warn_other_io(const struct evidence *evidence, const struct disk_work *all,
                          struct result *result)
{
    uint64_t read = all->sent[IO_READ].bytes, written = all->sent[IO_WRITE].bytes;
    /* Read-ahead and a file system's journal are I/O that we cause but do not count. */
    bool own_reads_known = !all->cached;
    /* Some kernels and drivers count a trim as a write. */
    bool own_writes_known =
        all->sent[IO_TRIM].bytes == 0 && (written == 0 || (!all->in_file && !all->cached));
    uint64_t foreign =
        (own_reads_known ? evidence->disk.read_bytes - min_u64(evidence->disk.read_bytes, read)
                         : 0) +
        (own_writes_known
             ? evidence->disk.written_bytes - min_u64(evidence->disk.written_bytes, written)
             : 0);
    if (evidence->counted && !result->rank.sliced &&
        foreign > max_u64(LEAST_FOREIGN_BYTES, (read + written) / 10))
        warning_give(&result->warnings, "other-io", BRIEF(.figure = (double)foreign),
                     "Something else moved %s on this disk, beside the test's %s. Stop it, and run "
                     "the test again.",
                     size_label(foreign).text, size_label(read + written).text);
}

/* Then the cause is known, and more load would not help. */
static bool is_throttled(const struct result *result)
{
    return warning_find(&result->warnings, "throttled");
}

static struct remedy advice_on_rate(const struct result *result)
{
    struct remedy remedy;
    if (is_throttled(result))
        TEXT_FORMAT(remedy.text, "It was throttled, so lower %s.", term(TERM_RATE));
    else
        TEXT_FORMAT(remedy.text, "Lower the rate, or raise %s or %s.", term(TERM_WORKERS),
                    term(TERM_DEPTH));
    return remedy;
}

static void warn_cpu_bound(const struct evidence *evidence, struct result *result)
{
    double busiest_pct = 100 * seconds_from_ns(evidence->busiest_ns) / result->seconds;
    const struct job *job = &result->job;
    uint32_t cpus =
        job->load.cpus[0] ? cpu_list_used(job->load.cpus, job->load.workers) : result->host.cpus;
    /* A polling worker is busy however slow the device is. */
    if (job->load.poll || result->seconds < LEAST_CPU_SECONDS || is_throttled(result))
        return;
    double total_pct = result->total_pct + (job->load.cpus[0] ? 0 : evidence->beside.cpu_pct);
    char whose[64] = "there is";
    if (job->load.cpus[0])
        TEXT_FORMAT(whose, "that %s allows", term(TERM_CPUS));
    if (cpus > 0 && total_pct >= 85.0 * cpus)
        warning_give(&result->warnings, "cpu-bound",
                     BRIEF(.cause = "all", .figure = fmin(100, total_pct / cpus)),
                     "The workers used %.0f%% of the %" PRIu32 "00%% CPU %s, so the device "
                     "may be faster. Try larger records, or fewer workers with a greater depth.",
                     total_pct, cpus, whose);
    else if (busiest_pct >= 90)
        warning_give(&result->warnings, "cpu-bound",
                     BRIEF(.cause = "worker", .figure = fmin(100, busiest_pct)),
                     "A worker used %.0f%% of a core, so the device may be faster. Try more "
                     "workers, or larger records.",
                     busiest_pct);
    else if (evidence->sleeps < min_u64(result->workers, result->ios) &&
             result->flush_seconds < result->seconds / 10)
        warning_give(&result->warnings, "cpu-bound", BRIEF(.cause = "shared"),
                     "The workers never had to wait for the device, yet got only %.0f%% of a core: "
                     "other programs had the rest. Stop them, and run the test again.",
                     result->total_pct);
}

/* Failed I/Os were in flight too, and no queue can be kept full while the disk is flushed. */
static double depth_under_load(const struct evidence *evidence, const struct result *result)
{
    double span_ns = (double)result->series.span_ns;
    double flushing_ns =
        fmax((double)evidence->flushing_ns, series_flushing_between(&result->series, 0, span_ns));
    if (span_ns == 0)
        return result->achieved_depth;
    return (result->achieved_depth * span_ns + (double)evidence->failed_ns) /
           fmax(1, span_ns - flushing_ns);
}

static void warn_load(const struct evidence *evidence, struct result *result)
{
    const struct job *job = &result->job;
    uint32_t asked = job->load.workers * job->load.depth;
    double depth = depth_under_load(evidence, result);
    /* Making a file is a part of the work, but no I/O in flight. */
    bool makes_files = job->files.count > 0 && job->files.items->to_make;
    if (job->load.rate == 0 && !job_pauses(job) && !makes_files &&
        job->load.engine != ENGINE_NULL && depth < 0.75 * asked)
        warning_give(&result->warnings, "depth-not-reached", BRIEF(.figure = 100 * depth / asked),
                     "On average %.1f I/Os were in flight, of the %" PRIu32 " asked for, so the "
                     "figures are those of a lighter load. %s",
                     depth, asked,
                     is_throttled(result) ? "It was throttled."
                     : job->load.verify   ? "Verifying takes time, and overlapping I/Os take turns."
                     : job->load.serializes_overlap ? "Overlapping I/Os take turns."
                     : warning_find(&result->warnings, "cpu-bound")
                         ? "The CPU could not keep the queue full."
                         : "Run for longer, so that starting and ending count for less.");
    if (evidence->unissued * 100 > result->ios)
        warning_give(&result->warnings, "rate-not-reached",
                     BRIEF(.cause = "waiting", .figure = (double)evidence->unissued),
                     "%" PRIu64 " I/Os were due but still waiting when time ran out; the latency "
                     "counts their wait so far. %s",
                     evidence->unissued, advice_on_rate(result).text);
}

/* A count has no deadline to leave I/Os waiting: they all go out, but late. */
static void warn_late_count(struct result *result)
{
    const struct job *job = &result->job;
    if (job->load.rate == 0 || job->load.capped || job->load.arrivals != ARRIVALS_EVEN ||
        result->ios != job->load.count)
        return;
    double due = (double)job->load.count / job->load.rate,
           took = seconds_from_ns(result->series.span_ns);
    if (took - due - seconds_from_ns(result->service_ns.max) >
        fmax(due / 100, LEAST_SECONDS_BEHIND))
        warning_give(
            &result->warnings, "rate-not-reached", BRIEF(.cause = "late", .figure = took - due),
            "The I/Os were all due within %s, but took %s; the latency counts their wait. %s",
            duration_label((uint64_t)(due * 1e9)).text, duration_label(result->series.span_ns).text,
            advice_on_rate(result).text);
}

void warn_suspended(uint64_t suspended_ns, struct result *result)
{
    if (suspended_ns > 0)
        warning_give(
            &result->warnings, "unsteady",
            BRIEF(.cause = "suspended", .figure = seconds_from_ns(suspended_ns)),
            "rawio itself stood still for about %s, as after Ctrl-Z, and the figures count "
            "that time as the device's. Run the test again.",
            duration_label(suspended_ns).text);
}

const char *advice_on_error(int code)
{
    return result_blames_medium(-code) ? " rawio accept finds the bad sectors." : "";
}

void evidence_warn(const struct evidence *evidence, struct result *result)
{
    if (result->job.load.engine == ENGINE_NULL)
        warning_add(&result->warnings, "no-io",
                    "The null engine does no I/O. These figures are rawio's own cost, and say "
                    "nothing of any storage.");
    if (result->job.fallback[0])
        warning_give(&result->warnings, "engine-fallback",
                     BRIEF(.cause = result->job.fallback_cause), "%s.", result->job.fallback);
    if (evidence->shortfall)
        warning_give(&result->warnings, "engine-fallback", BRIEF(.cause = "costly"),
                     "%s, so each I/O cost more CPU.", evidence->shortfall);
    if (result->counts.failed_ios > 0)
        warning_give(&result->warnings, "io-errors",
                     BRIEF(.figure = (double)result->counts.failed_ios,
                           .subject = strerror(result->counts.first_error)),
                     "%" PRIu64 " I/O%s failed (%s). The job went on, as it was told to, and the "
                     "figures leave those out.%s",
                     result->counts.failed_ios, result->counts.failed_ios > 1 ? "s" : "",
                     strerror(result->counts.first_error),
                     advice_on_error(result->counts.first_error));
    if (result->ios == 0)
        return;
    warn_suspended(evidence->suspended_ns, result);
    warn_unwritten(evidence, result);
    warn_small_trims(result);
    if (result->target.no_flush[0] && job_writes(&result->job))
        warning_add(&result->warnings, "no-flush",
                    "Nothing was flushed, since %s. The last writes may still have been in the "
                    "disks' caches, so run long enough to fill those many times.",
                    result->target.no_flush);
    /* After a failure, I/O that was in flight is in some counts and not in others. */
    if (!result->complete)
        return;
    struct disk_work all = evidence->beside.work;
    disk_work_add(&all, evidence, result);
    /* What the page cache sends to the disk is its own choice. */
    if (evidence->counted && !result->job.load.cached)
        count_requests(evidence, &all, result);
    warn_cached(evidence, result);
    warn_merged(result);
    warn_other_io(evidence, &all, result);
    warn_cpu_bound(evidence, result);
    warn_load(evidence, result);
    warn_late_count(result);
}
