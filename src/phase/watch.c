/*
 * What the parent sees of running jobs. It takes differences of the workers' own counts, which only
 * grow, so watching costs an I/O nothing and the intervals add up to the result.
 */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "phase/running_job.h"

struct job_watch {
    struct progress_meter meter;
    struct histogram charted;
    struct latency_series chart;
    uint64_t charted_ns;
    struct io_stats reported;
    uint64_t reported_ns;
    bool ended;
};

struct watch {
    const struct running_job *jobs;
    size_t count;
    const struct run_context *context;
    struct job_watch *of;
    struct progress *lines;
    /* Of the job being looked at. */
    struct io_stats now;
    struct histogram latency, change;
};

struct watch *watch_open(const struct running_job *jobs, size_t count,
                         const struct run_context *context)
{
    struct watch *watch = memory_zeroed(1, sizeof *watch);
    watch->jobs = jobs;
    watch->count = count;
    watch->context = context;
    watch->of = memory_zeroed(count, sizeof *watch->of);
    watch->lines = memory_zeroed(count, sizeof *watch->lines);
    return watch;
}

static void describe_progress(struct watch *watch, size_t index, uint64_t elapsed_ns)
{
    const struct job *job = watch->jobs[index].job;
    const struct result *result = watch->jobs[index].result;
    struct series_point done = io_stats_done(&watch->now);
    double fraction = fmax(job->load.time_ns ? (double)elapsed_ns / (double)job->load.time_ns : 0,
                           job->load.count ? (double)done.ios / (double)job->load.count : 0);
    struct progress *line = &watch->lines[index];
    *line = progress_measure(&watch->of[index].meter, elapsed_ns, done, fraction);
    line->p99_ns = histogram_percentile(&watch->latency, 99);
    const char *label = watch->context->label;
    TEXT_FORMAT(line->label, "%s %s%s%s%s%s", test_names[job->load.test], result->id,
                result->load[0] ? " " : "", result->load, label ? " " : "", label ? label : "");
}

static void chart(struct watch *watch, struct job_watch *seen, uint64_t elapsed_ns)
{
    uint64_t middle_ns = (seen->charted_ns + elapsed_ns) / 2;
    unsigned last = histogram_bucket(watch->latency.max);
    for (unsigned i = histogram_bucket(histogram_min(&watch->latency)); i <= last; i++)
        if (watch->latency.buckets[i] > seen->charted.buckets[i]) {
            latency_series_add(&seen->chart, middle_ns, histogram_bucket_middle(i),
                               watch->latency.buckets[i] - seen->charted.buckets[i]);
            seen->charted.buckets[i] = watch->latency.buckets[i];
        }
    seen->charted_ns = elapsed_ns;
}

static void report_interval(struct watch *watch, size_t index, uint64_t end_ns, uint64_t ago_ns)
{
    const struct running_job *running = &watch->jobs[index];
    struct job_watch *seen = &watch->of[index];
    uint64_t reading_back_ns = 0;
    for (unsigned i = 0; i < running->job->load.workers; i++)
        reading_back_ns =
            max_u64(reading_back_ns, read_back_timer_ns(&running->shared->of[i], end_ns));
    FOR_EACH_MIX_OP (op) {
        if (!job_does(running->job, op) && !(op == IO_READ && job_reads_back(running->job)))
            continue;
        const struct op_stats *now = &watch->now.of[op];
        struct op_stats *before = &seen->reported.of[op];
        histogram_since(&watch->change, &now->latency, &before->latency);
        watch->context->observer->interval(&(struct interval){
            .test = running->job->load.test,
            .id = running->result->id,
            .load = running->result->load,
            .job = index,
            .op = op,
            .unix_us = (clock_unix_ns() - ago_ns) / NS_PER_US,
            .end_ns = running_delay_ns(running) + end_ns,
            .length_ns = end_ns - seen->reported_ns,
            .reading_back_ns = reading_back_ns,
            .ios = now->ios - before->ios,
            .bytes = now->bytes - before->bytes,
            .latency = &watch->change,
            .failure = seen->ended ? running_failure(running) : 0,
        });
        if (!seen->ended)
            *before = *now;
    }
    seen->reported_ns = end_ns;
}

/* A sliver before the job's end stays with the last interval: alone, its rate would be noise. */
static bool interval_is_over(const struct running_job *running, const struct job_watch *seen,
                             uint64_t every_ns, uint64_t elapsed_ns)
{
    const struct job *job = running->job;
    uint64_t delay_ns = running_delay_ns(running), number = (delay_ns + elapsed_ns) / every_ns;
    bool near_end = job->load.time_ns && elapsed_ns + every_ns / 10 >= job->load.time_ns &&
                    elapsed_ns < job->load.time_ns + every_ns / 2;
    return number > (delay_ns + seen->reported_ns) / every_ns && !near_end;
}

/* Then the counts, which were taken after the time, may have reads that it leaves no time for. */
static bool began_reading_back_since(const struct running_job *running, uint64_t elapsed_ns)
{
    for (unsigned i = 0; i < running->job->load.workers; i++)
        if (read_back_timer_starts_after(&running->shared->of[i], elapsed_ns))
            return true;
    return false;
}

/* Returns the time at which the job's last I/O finished, or 0 if it is still running. */
static uint64_t take_counts(struct watch *watch, const struct running_job *running)
{
    bool finished = atomic_load(&running->shared->finished) == running->job->load.workers;
    uint64_t span_ns = 0;
    watch->now = (struct io_stats){0};
    for (unsigned i = 0; i < running->job->load.workers; i++) {
        io_stats_merge_live(&watch->now, &running->shared->of[i].io);
        if (finished)
            span_ns = max_u64(span_ns, running->shared->of[i].span_ns);
    }
    io_stats_latency(&watch->now, &watch->latency);
    return span_ns;
}

static void look_at(struct watch *watch, size_t index, uint64_t phase_ns, bool last)
{
    const struct observer *observer = watch->context->observer;
    const struct job *job = watch->jobs[index].job;
    struct job_watch *seen = &watch->of[index];
    uint64_t delay_ns = running_delay_ns(&watch->jobs[index]);
    uint64_t elapsed_ns = job->load.follows && !delay_ns ? 0 : elapsed_between(delay_ns, phase_ns);
    uint64_t span_ns = take_counts(watch, &watch->jobs[index]);
    uint64_t end_ns = max_u64(span_ns ? span_ns : elapsed_ns, seen->reported_ns);
    for (unsigned i = 0; watch->jobs[index].logs && i < job->load.workers; i++)
        io_log_take(&watch->jobs[index].logs[i], watch->context->unmeasured ? NULL : observer,
                    watch->jobs[index].result->load);
    if (observer && observer->progress)
        describe_progress(watch, index, elapsed_ns);
    if (seen->ended || elapsed_ns == 0)
        return;
    seen->ended = last || span_ns > 0;
    chart(watch, seen, end_ns);
    if (observer && observer->interval && !watch->context->unmeasured &&
        (seen->ended ||
         (interval_is_over(&watch->jobs[index], seen, observer->interval_ns, elapsed_ns) &&
          !began_reading_back_since(&watch->jobs[index], end_ns))))
        report_interval(watch, index, end_ns, elapsed_between(end_ns, elapsed_ns));
}

void watch_tick(struct watch *watch, uint64_t elapsed_ns)
{
    for (size_t i = 0; i < watch->count; i++)
        look_at(watch, i, elapsed_ns, false);
    observer_progress(watch->context->observer, watch->lines, watch->count);
}

void watch_close(struct watch *watch, uint64_t elapsed_ns)
{
    for (size_t i = 0; i < watch->count; i++) {
        look_at(watch, i, elapsed_ns, true);
        watch->jobs[i].result->series.latency = watch->of[i].chart;
    }
    free(watch->of);
    free(watch->lines);
    free(watch);
}
