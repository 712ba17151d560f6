/* A worker's life in a phase: it sets up, runs its loop and flushes. */
#include <errno.h>
#include <stdlib.h>

#include "engine/engine_choice.h"
#include "engine/open_files.h"
#include "load/cpu_list.h"
#include "phase/job_order.h"
#include "phase/loops/loop.h"
#include "phase/running_job.h"
#include "platform/page_cache.h"
#include "process/placement.h"

#define SLOW_FLUSH_NS (50 * NS_PER_MS)
#define FIRST_SAMPLES 8
#define WORKER_BITS 10

_Static_assert(MOST_WORKERS <= 1 << WORKER_BITS, "each worker needs generations of its own");

/* Once there is no more room, the last one stands for all that follow. */
static void note_slow_flush(struct load_worker *worker, uint64_t started, uint64_t ns)
{
    struct worker_stats *stats = worker->stats;
    uint64_t from_ns = elapsed_between(worker->process->start, started);
    if (stats->slow_flush_count < MOST_SLOW_FLUSHES)
        stats->slow_flushes[stats->slow_flush_count++].from_ns = from_ns;
    stats->slow_flushes[stats->slow_flush_count - 1].to_ns = from_ns + ns;
}

/* Returns how long it took. */
static uint64_t flush_file(struct load_worker *worker, unsigned file)
{
    struct io *io = worker->process->io_slots,
              **done = memory_zeroed(worker->job->load.depth, sizeof(void *));
    io->length = 0;
    io->file = file;
    worker_begin_call(worker->process, IO_FLUSH, 0);
    int finished = 0;
    for (unsigned count = 1; finished == 0; count = 0)
        finished = worker->engine->exchange(worker->engine, &io, count, ENGINE_WAIT_FOREVER, done);
    uint64_t ns = clock_now() - io->started;
    if (ns >= SLOW_FLUSH_NS)
        note_slow_flush(worker, io->started, ns);
    worker_end_call(worker->process);
    if (finished < 0)
        load_worker_fail_engine(worker, -finished);
    else if (!io_succeeded(io))
        load_worker_finish_io(worker, io);
    free(done);
    return ns;
}

static bool file_exists(const struct job *job, unsigned file)
{
    return !job->files.count || load_file_exists(&job->files.items[file]);
}

static uint64_t flush(struct load_worker *worker)
{
    uint64_t ns = 0;
    for (unsigned file = 0; file < worker->engine->setup.file_count && !worker->failed; file++)
        ns += file_exists(worker->job, file) ? flush_file(worker, file) : 0;
    return ns;
}

static void await_start(struct load_worker *worker)
{
    worker->issuing = job_await_start(worker);
    worker->last_checkpoint = worker->start;
    worker->deadline =
        worker->job->load.time_ns ? worker->start + worker->job->load.time_ns : UINT64_MAX;
    worker->next_upkeep = worker->start + SERIES_FIRST_INTERVAL_NS;
    stopwatch_start(&worker->watch);
}

static void run_loop(struct load_worker *worker)
{
    const struct job *job = worker->job;
    if (job->load.rate > 0 || job->load.sync_every > 0 || worker->verifier ||
        job_does(job, IO_TRIM) || job->load.serializes_overlap)
        loop_paced(worker);
    else if (job_follows_each_io(job))
        loop_queued_following(worker);
    else if (job->load.engine == ENGINE_SYNC && !worker->engine->setup.fds_change)
        loop_one_at_a_time(worker);
    else
        loop_queued(worker);
}

static void drop_cache(struct load_worker *worker)
{
    const struct job *job = worker->job;
    for (unsigned file = 0; file < worker->engine->setup.file_count && !worker->failed; file++) {
        if (!file_exists(job, file))
            continue;
        struct span range = job_file_range(job, file);
        worker_begin_call(worker->process, IO_FLUSH, range.offset);
        int fd = open_files_fd(worker->engine, file);
        if (fd < 0)
            load_worker_fail_engine(worker, EBADF);
        else
            page_cache_release(fd, range.offset, range.length);
        worker_end_call(worker->process);
    }
}

static bool ends_with_flush(const struct load_worker *worker, const struct target *target)
{
    return !worker->failed && job_writes(worker->job) && !worker->job->load.unflushed &&
           target->facts.kind != TARGET_NULL;
}

/* A write that goes astray may spoil an earlier pass, so only these stand for all before them. */
static bool covers_range(const struct job *job, uint64_t records, uint64_t writes_so_far)
{
    return (job_is_sequential(job) || job->load.each_once) && job->record_min == job->record_max &&
           records == tiling_records(job) && writes_so_far % records == 0;
}

/* A flush that would end the job belongs to the writing; one that the reading needs does not. */
static void read_back(struct load_worker *worker, const struct target *target)
{
    struct worker_stats *stats = worker->stats;
    bool flushes = ends_with_flush(worker, target);
    if (worker->backlog.count == 0 || !load_worker_goes_on(worker))
        return;
    if (flushes)
        stats->between_loops_ns += flush(worker);
    uint64_t reads = stats->io.of[IO_READ].ios, writes = worker->backlog.count;
    read_back_timer_switch(stats, elapsed_between(worker->start, clock_now()));
    if (worker->job->load.cached && !flushes)
        flush(worker);
    if (worker->job->load.cached)
        drop_cache(worker);
    if (!worker->job->load.each_once)
        backlog_sort(&worker->backlog);
    uint64_t wanted = worker->backlog.count;
    /* The floor is for the job's own work. */
    worker->has_floor = false;
    loop_read_back(worker);
    worker->has_floor = load_has_floor(&worker->job->load);
    worker->cycle = (struct floor_cycle){0};
    worker->backlog.first = 0;
    worker->read_back_until = clock_now();
    read_back_timer_switch(stats, elapsed_between(worker->start, worker->read_back_until));
    stats->read_backs++;
    if (stats->io.of[IO_READ].ios - reads == wanted)
        stats->writes_read_back = covers_range(worker->job, wanted, stats->io.of[IO_WRITE].ios)
                                      ? stats->io.of[IO_WRITE].ios
                                      : writes;
}

/* How many I/Os come before each read-back: a loop's, but only so many as cover the range once. */
static uint64_t pass_to_read_back(const struct job *job, uint64_t all)
{
    uint64_t pass =
        job->load.count ? (all - 1) / max_u64(1, job->load.loops) + 1 : tiling_records(job);
    if (job_is_sequential(job) || job->load.each_once)
        pass = min_u64(pass, max_u64(1, job->size / job->record_min));
    return min_u64(pass, MOST_VERIFY_BACKLOG);
}

/* The loop is left after each pass only where something is to be done between two. */
static void run_passes(struct load_worker *worker, const struct target *target)
{
    const struct job *job = worker->job;
    struct pattern *pattern = &worker->pattern;
    bool drops =
        job->load.drop_cache && job->load.cached && (job_is_sequential(job) || job->load.each_once);
    uint64_t left = pattern->remaining, pass = UINT64_MAX;
    if ((drops || job->load.loops > 1) && job->load.rate == 0 && !pattern->stream.cursor)
        pass = job->load.loops > 1 ? (left - 1) / job->load.loops + 1 : tiling_records(job);
    if (job->load.verify_each_pass)
        pass = pass_to_read_back(job, left);
    worker->backlog = backlog_of(job, pass);
    for (;;) {
        left -= pattern->remaining = min_u64(left, pass);
        run_loop(worker);
        /* A paced pass ends unfinished once no more I/O is due in the job's time. */
        if (job->load.verify_each_pass && pattern->remaining > 0)
            left = 0;
        worker->issuing = !worker->failed;
        if (job->load.verify_each_pass)
            read_back(worker, target);
        else if (left > 0 && job->load.loops > 1 && ends_with_flush(worker, target))
            worker->stats->between_loops_ns += flush(worker);
        worker->issuing = !worker->failed;
        if (left == 0 || worker->found_full || !load_worker_goes_on(worker))
            return;
        if (job->load.drop_cache && job->load.cached)
            drop_cache(worker);
    }
}

static void work(struct load_worker *worker, const struct running_job *running)
{
    const struct job *job = worker->job;
    await_start(worker);
    if (worker->issuing)
        run_passes(worker, running->target);
    atomic_fetch_sub(&running->shared->flowing, 1);
    worker->stats->span_ns = max_u64(1, elapsed_between(worker->start, clock_now()));
    load_worker_chart(worker);
    bool last = atomic_fetch_add(&running->shared->finished, 1) + 1 == job->load.workers;
    if (last)
        job_stop_others(running);
    /* Direct is not durable. The parent may not touch the target, so the last worker flushes. */
    if ((last || job->load.file_per_worker) && ends_with_flush(worker, running->target))
        worker->stats->flush_ns = flush(worker);
    worker_finish(worker->process);
    atomic_fetch_add(&running->shared->ended, 1);
}

static struct duplicates duplicates_of(const struct running_job *running, unsigned worker)
{
    const struct job *job = running->job;
    const struct load *load = &job->load;
    uint32_t writer = load->duplicate_writer + worker;
    return (struct duplicates){
        .share = load->duplicate_pct / 100,
        .set_records = load->duplicate_set_bytes / max_u64(1, job_record_sizes(job, IO_WRITE).min),
        .writers = load->duplicate_writers ? load->duplicate_writers : 1,
        .writer = load->duplicate_writers ? writer : 0,
        .group_key = load->duplicate_writers ? load->duplicate_key : running->run + worker,
        .own_key = running->run + worker,
        .record = job->record_max,
        .random = random_stream(~load->seed, worker)};
}

bool work_on_job(struct worker *process, const struct running_job *running, struct error *error)
{
    const struct job *job = running->job;
    const struct target *target =
        running->target + (job->load.file_per_worker ? process->index : 0);
    struct load_worker worker = {
        .stamp = {.run = running->run,
                  .generation = (uint64_t)process->index << (DATA_GENERATION_BITS - WORKER_BITS) |
                                (job->load.verify_later ? 0 : DATA_UNVERIFIED)},
        .zeros = data_zeros(job->load.compressible_pct),
        .special_data = job->load.data_pattern[0] || job->load.duplicate_pct > 0,
        .data_pattern = job_data_pattern(job),
        .duplicates = duplicates_of(running, process->index),
        .job = job,
        .running = running,
        .path = target->facts.path,
        .process = process,
        .stats = &running->shared->of[process->index],
        .error = error,
        .cpus = job->load.cpus[0] ? cpu_list_used(job->load.cpus, job->load.workers)
                                  : running->result->host.cpus,
        .has_floor = load_has_floor(&job->load),
        .samples_due = job_does(job, IO_READ) ? FIRST_SAMPLES : 0,
    };
    process->winding_up = &running->shared->stopped;
    /* Pinned first, so that the buffers lie in the processor's own memory. */
    if (!placement_enter(&job->load, error) || !engines_pin(job, process->index, error))
        return false;
    if (!(worker.engine = engines_open(job, target, process->io_slots, error)))
        return false;
    TEXT_COPY(worker.stats->shortfall, worker.engine->shortfall);
    pattern_init(&worker.pattern, job, process->index, &running->shared->cursor);
    if (job->load.drop_cache)
        drop_cache(&worker);
    if (!job->files.count)
        page_cache_advise(*worker.engine->setup.fds, job->offset, job->size, job->load.advice);
    if (running->verified)
        worker.verifier = verifier_open(running->verified, job, process->index);
    if (job_pauses(job))
        process_sleep_precisely();
    if (job_times_submission(job))
        worker.submitted_at = memory_zeroed(job->load.depth, sizeof *worker.submitted_at);
    if (running->share_latencies)
        worker.priorities = io_priorities_of(job, process->index, running->share_latencies);
    /* Before the start, so that no job of a flow gets ahead of one that wakes later. */
    atomic_fetch_add(&running->shared->flowing, 1);
    if (!worker.failed && worker_start(process))
        work(&worker, running);
    free(worker.submitted_at);
    free(worker.backlog.writes);
    verifier_close(worker.verifier);
    pattern_free(&worker.pattern);
    engines_close(worker.engine);
    return !worker.failed || worker.failed_alone;
}
