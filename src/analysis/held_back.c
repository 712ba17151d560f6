#include "analysis/held_back.h"

#include <math.h>

#include "base/arith.h"
#include "base/terms.h"
#include "base/text.h"
#include "base/units.h"

/* The kernel lets a burst through at first, and counts some I/Os that we do not. */
#define LEAST_OF_LIMIT 0.8
#define MOST_OF_LIMIT 1.5
#define LEAST_SHARE_THROTTLED 0.01
#define LEAST_EXTRA_MEMBER_IOS 1.05

static struct warning_brief explain_io_limit(const struct host_limits *limits,
                                             const double per_second[IO_LIMIT_KINDS],
                                             struct buffer *causes)
{
    for (enum io_limit_kind kind = 0; kind < IO_LIMIT_KINDS; kind++) {
        const struct io_limit *limit = &limits->io[kind];
        double most = (double)limit->per_second, rate = per_second[kind];
        bool reads = kind == LIMIT_READ_IOPS || kind == LIMIT_READ_BYTES;
        if (most == 0 || rate < LEAST_OF_LIMIT * most ||
            rate > MOST_OF_LIMIT * most * (double)limit->members)
            continue;
        buffer_format(causes, "The %s ran at ", reads ? "reads" : "writes");
        bool of_ios = kind == LIMIT_READ_IOPS || kind == LIMIT_WRITE_IOPS;
        if (of_ios)
            buffer_format(causes, "%.0f IOPS", rate);
        else
            buffer_add(causes, rate_label(rate).text);
        buffer_format(causes, ", which is a cgroup's limit: %s. ", limit->name);
        return BRIEF(of_ios ? "iops" : "rate", rate, reads ? "reads" : "writes", NULL);
    }
    return BRIEF(.cause = NULL);
}

static struct warning_brief explain_cpu_limit(const struct host_limits *before,
                                              const struct host_limits *after, double seconds,
                                              struct buffer *causes)
{
    const struct cpu_limit *worst = NULL;
    uint64_t worst_ns = (uint64_t)(LEAST_SHARE_THROTTLED * seconds * 1e9);
    for (size_t i = 0; i < MOST_CPU_LIMITS; i++) {
        uint64_t earlier = before->cpu[i].throttled_ns;
        uint64_t ns = max_u64(after->cpu[i].throttled_ns, earlier) - earlier;
        if (ns > worst_ns && text_equal(before->cpu[i].name, after->cpu[i].name)) {
            worst = &after->cpu[i];
            worst_ns = ns;
        }
    }
    if (!worst)
        return BRIEF(.cause = NULL);
    buffer_format(causes,
                  "The workers were kept off the processors for %s in all, and the latency "
                  "counts that: %s allows %.3g%% of a core. ",
                  latency_label((double)worst_ns).text, worst->name, 100 * worst->cores);
    return BRIEF(.cause = "cpu", .figure = round(1e4 * worst->cores) / 100);
}

static void warn_throttled(const struct host_limits *before, const struct host_limits *after,
                           const double per_second[IO_LIMIT_KINDS], struct result *result)
{
    struct buffer causes = {0};
    struct warning_brief io = explain_io_limit(after, per_second, &causes);
    struct warning_brief cpu = explain_cpu_limit(before, after, result->seconds, &causes);
    if (causes.length > 0)
        warning_give(&result->warnings, "throttled",
                     !cpu.cause  ? io
                     : !io.cause ? cpu
                                 : BRIEF(.cause = "both"),
                     "%sRaise the limit, or run outside it, to measure the device.", causes.data);
    buffer_free(&causes);
}

static void warn_rebuilding(const struct host_limits *before, const struct host_limits *after,
                            struct result *result)
{
    const char *state = after->array[0] ? after->array : before->array;
    if (state[0])
        warning_add(&result->warnings, "rebuilding",
                    "The array %s, so these are not its usual figures. Test it again once "
                    "rawio info shows it whole and idle.",
                    state);
}

/* On average, for records that start at any multiple of `align`. */
static double chunks_touched(uint64_t record, uint64_t align, uint64_t chunk)
{
    return 1 + (double)(record - min_u64(record, common_divisor(align, chunk))) / (double)chunk;
}

static void warn_straddles(struct result *result)
{
    const struct job *job = &result->job;
    uint64_t chunk = result->target.stripe_chunk, record = job->record_max;
    if (chunk == 0 || job_is_sequential(job) || job->load.each_once || job->record_min != record)
        return;
    uint64_t smaller = min_u64(record, chunk);
    bool fits =
        max_u64(record, chunk) % smaller == 0 && result->target.stripe_offset % smaller == 0;
    double now = chunks_touched(record, job->load.align, chunk);
    double aligned = chunks_touched(record, record, chunk);
    if (fits && now >= LEAST_EXTRA_MEMBER_IOS * aligned)
        warning_give(&result->warnings, "straddles", BRIEF(.figure = now),
                     "Records of %s at multiples of %s cross the stripe's %s chunks, so each "
                     "touches %.2f of them on average. With %s it would be %.0f.",
                     size_label(record).text, size_label(job->load.align).text,
                     size_label(chunk).text, now, term(TERM_ALIGN_RECORDS), aligned);
}

static void warn_maybe_merged(const struct host_limits *before, const struct host_limits *after,
                              struct result *result)
{
    const struct job *job = &result->job;
    if ((before->uncounted_merges || after->uncounted_merges) && !job->load.cached &&
        job_has_neighbours(job) && job->load.workers * job->load.depth > 1)
        warning_add(&result->warnings, "maybe-merged",
                    "The I/O scheduler may have merged these I/Os into fewer requests, and the "
                    "disk keeps no counters that would show it. Write 1 to queue/iostats, or 2 to "
                    "queue/nomerges, in the disk's folder under /sys/block.");
}

static void warn_buffered(struct result *result)
{
    if (result->target.buffers_writes && job_writes(&result->job) && !result->job.load.cached)
        warning_add(&result->warnings, "buffered",
                    "Btrfs sends direct writes to a file with checksums through the page cache, "
                    "and then to the disk. For direct I/O, use a file that was made in a folder "
                    "with chattr +C.");
}

void warn_held_back(const struct host_limits *before, const struct host_limits *after,
                    const double per_second[IO_LIMIT_KINDS], struct result *result)
{
    if (result->ios == 0 || !result->complete)
        return;
    warn_throttled(before, after, per_second, result);
    warn_rebuilding(before, after, result);
    warn_straddles(result);
    warn_buffered(result);
    warn_maybe_merged(before, after, result);
}
