/* From the workers' statistics to results, and the evidence for their warnings. */
#include <stdlib.h>
#include <string.h>

#include "analysis/evidence.h"
#include "analysis/held_back.h"
#include "analysis/links.h"
#include "base/clock.h"
#include "base/units.h"
#include "phase/loops/io_priorities.h"
#include "phase/running_job.h"
#include "platform/stack.h"
#include "target/device_calls.h"

struct job_sum {
    struct worker_stats stats;
    uint64_t loaded_ns;    /* until the first worker had finished */
    uint64_t records;      /* taken from the generators, whether or not their I/Os succeeded */
    uint64_t most_records; /* of one worker */
    uint64_t failed_ios;
    uint64_t reading_back_ns;
    const char *shortfall;
};

static void add_worker(struct job_sum *sum, const struct worker_stats *worker,
                       const struct job *job, uint64_t elapsed_ns)
{
    struct worker_stats *all = &sum->stats;
    uint64_t span_ns = worker->span_ns ? worker->span_ns : elapsed_ns;
    uint64_t records = io_stats_done(&worker->io).ios - worker->added_ios;
    io_stats_merge(&all->io, &worker->io);
    timeline_merge(&all->timeline, &worker->timeline, 0);
    all->sampled_reads += worker->sampled_reads;
    all->zero_reads += worker->zero_reads;
    for (size_t op = 0; op < COUNT_OF(all->failed); op++) {
        all->failed[op].ios += worker->failed[op].ios;
        all->failed[op].bytes += worker->failed[op].bytes;
        sum->failed_ios += worker->failed[op].ios;
        records += worker->failed[op].ios;
    }
    all->failed_ns += worker->failed_ns;
    all->refused_end = least_given(all->refused_end, worker->refused_end);
    all->between_loops_ns = max_u64(all->between_loops_ns, worker->between_loops_ns);
    all->miss = all->miss.to_ns ? all->miss : worker->miss;
    all->first_error = all->first_error ? all->first_error : worker->first_error;
    for (size_t i = 0; i < DEPTH_CLASSES; i++)
        all->at_depth[i] += worker->at_depth[i];
    all->read_backs = max_u64(all->read_backs, worker->read_backs);
    all->writes_read_back += worker->writes_read_back;
    sum->reading_back_ns = max_u64(sum->reading_back_ns, read_back_timer_ns(worker, span_ns));
    all->added_ios += worker->added_ios;
    all->unissued += worker->unissued;
    all->spun_ns += worker->spun_ns;
    all->flush_ns = max_u64(all->flush_ns, worker->flush_ns);
    all->span_ns = max_u64(all->span_ns, span_ns);
    sum->loaded_ns = min_u64(sum->loaded_ns, span_ns);
    sum->records += records;
    sum->most_records = max_u64(sum->most_records, records);
    if (worker->shortfall[0])
        sum->shortfall = worker->shortfall;
    for (size_t op = 0; job_times_submission(job) && op < MIX_OPS; op++) {
        histogram_merge(&all->parts[op].submission, &worker->parts[op].submission);
        histogram_merge(&all->parts[op].completion, &worker->parts[op].completion);
    }
    if (job->load.rate > 0) {
        histogram_merge(&all->service, &worker->service);
        histogram_merge(&all->lateness, &worker->lateness);
    }
}

/* The time that I/O slots were busy. A commit's latency includes its flush. */
static double busy_ns(const struct job *job, const struct worker_stats *sum)
{
    const struct op_stats *of = sum->io.of;
    double unpaced = 0;
    FOR_EACH_MIX_OP (op)
        unpaced += histogram_total(&of[op].latency);
    return (job->load.rate > 0 ? histogram_total(&sum->service) : unpaced) +
           (job_times_commits(job) ? 0 : histogram_total(&of[IO_FLUSH].latency));
}

/* Waiting for an I/O to be due is no cost of the I/O. */
static void set_times(struct result *result, uint64_t elapsed_ns, struct cpu_time cpu,
                      uint64_t spun_ns)
{
    uint64_t of_user = min_u64(spun_ns, cpu.user_ns),
             of_sys = min_u64(spun_ns - of_user, cpu.sys_ns);
    result_set_times(result, elapsed_ns, cpu.user_ns - of_user, cpu.sys_ns - of_sys);
    result->waiting_pct = elapsed_ns ? 100.0 * (double)(of_user + of_sys) / (double)elapsed_ns : 0;
}

static struct evidence collect_job(const struct running_job *running,
                                   const struct worker_group *group, struct job_sum *sum)
{
    const struct job *job = running->job;
    const struct worker_stats *all = &sum->stats;
    struct result *result = running->result;
    uint64_t elapsed_ns = sum->loaded_ns =
        elapsed_between(running_delay_ns(running), group->elapsed_ns);
    for (unsigned i = 0; i < job->load.workers; i++)
        add_worker(sum, &running->shared->of[i], job, elapsed_ns);
    io_stats_store(&all->io, result);
    if (running->share_latencies)
        io_priorities_store(job, running->share_latencies, result);
    result->flush_seconds = seconds_from_ns(all->flush_ns);
    result->next_record =
        job->first_record + (job->load.stream == STREAM_SHARED ? sum->records : sum->most_records);
    latency_from_histogram(&result->service_ns, &all->service);
    latency_from_histogram(&result->lateness_ns, &all->lateness);
    FOR_EACH_MIX_OP (op) {
        latency_from_histogram(&result->of[op].submission_ns, &all->parts[op].submission);
        latency_from_histogram(&result->of[op].completion_ns, &all->parts[op].completion);
    }
    series_from_timeline(&result->series, &all->timeline, all->span_ns);
    result->series.loaded_ns = min_u64(result->series.span_ns, sum->loaded_ns);
    result->counts = (struct run_counts){.switches = group->cpu.sleeps + group->cpu.preemptions,
                                         .major_faults = group->cpu.major_faults,
                                         .minor_faults = group->cpu.minor_faults,
                                         .failed_ios = sum->failed_ios,
                                         .read_backs = all->read_backs,
                                         .reading_back_ns = sum->reading_back_ns,
                                         .writes_read_back = all->writes_read_back,
                                         .stopped = atomic_load(&running->shared->stopped),
                                         .first_error = all->first_error};
    result->counts.refused_end = all->refused_end;
    result->counts.added_ios = all->added_ios;
    result->counts.found_full = atomic_load(&running->shared->found_full);
    result->counts.ended_all = running->shared->ended_all;
    result->counts.failure = running_failure(running);
    set_times(result, elapsed_ns, group->cpu, all->spun_ns);
    floor_warn(all->miss, result);
    memcpy(result->counts.at_depth, all->at_depth, sizeof all->at_depth);
    result->achieved_depth = busy_ns(job, all) / (double)all->span_ns;
    struct evidence evidence = {
        .written_bytes = result->of[IO_WRITE].bytes,
        .failed_ns = all->failed_ns,
        .flushing_ns = all->between_loops_ns,
        .sampled_reads = all->sampled_reads,
        .zero_reads = all->zero_reads,
        .unissued = all->unissued,
        .busiest_ns = group->busiest_ns,
        .sleeps = group->cpu.sleeps,
        .shortfall = sum->shortfall,
    };
    FOR_EACH_MIX_OP (op)
        evidence.failed[op] = all->failed[op];
    return evidence;
}

static void read_counters_again(struct running_job *job)
{
    struct disk_counters before = job->disk, *after = &job->disk;
    job->counted =
        job->counted && target_counters(job->target, after) && disk_counters_since(after, &before);
    counter_list layers_before = job->layers;
    job->layers = platform_stack_counters(job->target->facts.stack);
    counters_since(&job->layers, &layers_before);
    free(layers_before.items);
}

/* The target was opened at rest, when a PCIe link may have slowed itself. */
static void read_links_again(const struct running_job *job)
{
    struct target again = *job->target;
    if (again.guard_fd < 0)
        again.guard_fd = again.fd;
    if (job->result->complete && links_may_be_idle(again.facts.stack) &&
        device_find_stack(&again, &(struct error){0}))
        job->result->target.stack = again.facts.stack;
}

static void take_readings(struct running_job *job)
{
    const struct running_job *first = job->first_on_disk;
    if (first == job) {
        read_links_again(job);
        limits_in_force(job->target->fd, job->job->load.cgroup, &job->limits_after);
    }
    job->counted = first->counted;
    job->disk = first->disk;
    if (job->counted)
        job->result->disk = job->disk;
    job->result->members = members_of(job->target->facts.stack, &first->layers);
    job->result->target.stack = first->result->target.stack;
}

static void judge_links(const struct running_job *jobs, size_t count)
{
    traffic_list traffic = {0};
    for (const struct running_job *job = jobs; job < jobs + count; job++)
        traffic_add(&traffic, job->target->facts.stack, &job->first_on_disk->layers);
    for (const struct running_job *job = jobs; job < jobs + count; job++)
        warn_links(&traffic, job->result);
    free(traffic.items);
}

static bool share_a_disk(const struct running_job *one, const struct running_job *other)
{
    return one->counted && other->counted && one->disk.disk == other->disk.disk;
}

/* What the phase's other jobs did on the same disk is nobody else's I/O. */
static void add_other_loads(struct evidence *evidence, size_t own, const struct running_job *jobs,
                            size_t count)
{
    struct other_loads *beside = &evidence[own].beside;
    for (size_t i = 0; i < count; i++) {
        if (i == own)
            continue;
        beside->cpu_pct += jobs[i].result->total_pct;
        if (share_a_disk(&jobs[i], &jobs[own]))
            disk_work_add(&beside->work, &evidence[i], jobs[i].result);
    }
}

/* A disk may serve nothing else while it flushes, whichever job asked for that. */
static void add_slow_flushes(const struct running_job *own, const struct running_job *jobs,
                             size_t count)
{
    uint64_t delay_ns = running_delay_ns(own);
    for (const struct running_job *each = jobs; each < jobs + count; each++) {
        if (each != own && !share_a_disk(each, own) && each->target != own->target)
            continue;
        for (unsigned worker = 0; worker < each->job->load.workers; worker++) {
            const struct worker_stats *stats = &each->shared->of[worker];
            for (unsigned i = 0; i < stats->slow_flush_count; i++)
                series_add_flush(
                    &own->result->series,
                    (struct time_span){elapsed_between(delay_ns, stats->slow_flushes[i].from_ns),
                                       elapsed_between(delay_ns, stats->slow_flushes[i].to_ns)});
        }
    }
}

/* A cgroup's limit on a disk holds for all its jobs there together. */
static void judge_limits(const struct running_job *own, const struct running_job *jobs,
                         size_t count)
{
    double per_second[IO_LIMIT_KINDS] = {0};
    for (const struct running_job *each = jobs; each < jobs + count; each++) {
        const struct result *result = each->result;
        if (result->seconds <= 0 || (each->target != own->target && !share_a_disk(each, own)))
            continue;
        const uint64_t done[IO_LIMIT_KINDS] = {[LIMIT_READ_IOPS] = result->of[IO_READ].ios,
                                               [LIMIT_WRITE_IOPS] = result->of[IO_WRITE].ios,
                                               [LIMIT_READ_BYTES] = result->of[IO_READ].bytes,
                                               [LIMIT_WRITE_BYTES] = result->of[IO_WRITE].bytes};
        bool same_cgroup = text_equal(each->job->load.cgroup, own->job->load.cgroup);
        for (size_t kind = 0; kind < IO_LIMIT_KINDS; kind++)
            if (same_cgroup || text_equal(each->limits.io[kind].name, own->limits.io[kind].name))
                per_second[kind] += (double)done[kind] / result->seconds;
    }
    warn_held_back(&own->limits, &own->first_on_disk->limits_after, per_second, own->result);
}

static double overlap_seconds(const struct running_job *jobs, size_t count)
{
    uint64_t from = 0, to = UINT64_MAX;
    for (const struct running_job *each = jobs; each < jobs + count; each++) {
        from = max_u64(from, running_delay_ns(each));
        to = min_u64(to, running_delay_ns(each) + each->result->series.span_ns);
    }
    return count > 1 ? seconds_from_ns(elapsed_between(from, to)) : 0;
}

void collect_phase(struct running_job *jobs, const struct worker_group *groups, size_t count,
                   const struct pool_outcome *outcome)
{
    struct evidence *evidence = memory_zeroed(count, sizeof *evidence);
    for (size_t i = 0; i < count; i++)
        if (jobs[i].first_on_disk == &jobs[i])
            read_counters_again(&jobs[i]);
    for (size_t i = 0; i < count; i++)
        take_readings(&jobs[i]);
    for (size_t i = 0; i < count; i++) {
        struct job_sum sum = {0};
        evidence[i] = collect_job(&jobs[i], &groups[i], &sum);
    }
    double overlap = overlap_seconds(jobs, count);
    for (size_t i = 0; i < count; i++) {
        jobs[i].result->started_unix_us =
            outcome->started_unix_us + running_delay_ns(&jobs[i]) / NS_PER_US;
        jobs[i].result->overlap_seconds = overlap;
        evidence[i].suspended_ns = outcome->suspended_ns;
        evidence[i].counted = jobs[i].counted;
        evidence[i].disk = jobs[i].disk;
        add_other_loads(evidence, i, jobs, count);
        add_slow_flushes(&jobs[i], jobs, count);
        judge_limits(&jobs[i], jobs, count);
        evidence_warn(&evidence[i], jobs[i].result);
    }
    judge_links(jobs, count);
    free(evidence);
}
