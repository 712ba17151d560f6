#include "phase/load_worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "engine/sync.h"
#include "load/cpu_list.h"
#include "platform/page_cache.h"

#define UPKEEP_NS (100 * NS_PER_MS)
#define SLOW_FLUSH_NS (50 * NS_PER_MS)
#define FIRST_SAMPLES 8
#define SAMPLE_BYTES 4096
#define WORKER_BITS 10

_Static_assert(MOST_WORKERS <= 1 << WORKER_BITS, "each worker needs generations of its own");

static void chart(struct load_context *load)
{
    struct series_point done = io_stats_done(&load->stats->io), charted = load->charted;
    if (done.ios > charted.ios)
        timeline_add(&load->stats->timeline, load->last_checkpoint - load->start,
                     (struct series_point){done.ios - charted.ios, done.bytes - charted.bytes});
    load->charted = done;
}

static void sample(struct load_context *load, const struct io *io)
{
    if (io->op != IO_READ || !io_succeeded(io))
        return;
    const char *bytes = load->engine->setup.buffers + io->buffer;
    size_t length = (size_t)min_u64(io->length, SAMPLE_BYTES);
    load->stats->sampled_reads++;
    load->stats->zero_reads += bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

void load_checkpoint(struct load_context *load, uint64_t now, const struct io *finished)
{
    uint64_t start = load->start;
    now = max_u64(now, start);
    chart(load);
    load->last_checkpoint = now;
    /* The I/O that crosses a tick is more often a slow one, so the one after it is sampled. */
    if (load->samples_due == 0) {
        load->samples_due = job_does(load->job, IO_READ);
    } else if (finished) {
        load->samples_due--;
        sample(load, finished);
    }
    if (now >= load->deadline || worker_stopping(load->worker))
        load->issuing = false;
    if (now >= load->next_upkeep) {
        load->next_upkeep = now + UPKEEP_NS;
        worker_account(load->worker);
        stopwatch_adjust(&load->watch);
    }
    uint64_t tick = start + round_up(now - start + 1, SERIES_FIRST_INTERVAL_NS);
    load->next_checkpoint = load->samples_due > 0 ? 0
                            : load->issuing       ? min_u64(tick, load->deadline)
                                                  : tick;
}

static bool is_medium_error(int32_t result)
{
    return result == -EIO || result == -EILSEQ || result <= IO_DEVICE_STATUS;
}

static void count_failed(struct load_context *load, const struct io *io)
{
    struct worker_stats *stats = load->stats;
    stats->failed[io->op].ios++;
    stats->failed[io->op].bytes += io->length;
    stats->failed_ns += elapsed_between(io->started, stopwatch_read(&load->watch));
    if (stats->first_error == 0)
        stats->first_error = io->result <= IO_DEVICE_STATUS ? EIO : -io->result;
}

bool load_finish_io(struct load_context *load, struct io *io)
{
    const struct engine_setup *setup = &load->engine->setup;
    for (int32_t more = io->result; more > 0 && !io_succeeded(io);) {
        uint32_t moved = (uint32_t)io->result;
        more = sync_transfer(setup->fd, io->op, setup->buffers + io->buffer + moved,
                             io->length - moved, io->offset + moved);
        io->result = more < 0 ? more : io->result + more;
    }
    if (io_succeeded(io))
        return true;
    if (load->job->load.tolerated & 1U << io->op && is_medium_error(io->result)) {
        count_failed(load, io);
        return false;
    }
    if (!load->failed)
        io_fail(io, load->path, load->error);
    load->failed = true;
    load->issuing = false;
    return false;
}

bool load_goes_on(struct load_context *load)
{
    load_checkpoint(load, stopwatch_read(&load->watch), NULL);
    return load->issuing;
}

void load_fail_engine(struct load_context *load, int code)
{
    if (!load->failed)
        error_set(load->error, ERROR_FAILED, code, "the %s engine broke down on %s",
                  engine_names[load->job->load.engine], load->path);
    load->failed = true;
    load->issuing = false;
}

/* Once there is no more room, the last one stands for all that follow. */
static void note_slow_flush(struct load_context *load, uint64_t started, uint64_t ns)
{
    struct worker_stats *stats = load->stats;
    uint64_t from_ns = elapsed_between(load->worker->start, started);
    if (stats->slow_flush_count < MOST_SLOW_FLUSHES)
        stats->slow_flushes[stats->slow_flush_count++].from_ns = from_ns;
    stats->slow_flushes[stats->slow_flush_count - 1].to_ns = from_ns + ns;
}

/* Returns how long it took. */
static uint64_t flush(struct load_context *load)
{
    struct io *io = load->worker->io_slots,
              **done = memory_zeroed(load->job->load.depth, sizeof(void *));
    io->length = 0;
    worker_begin_call(load->worker, IO_FLUSH, 0);
    int finished = 0;
    for (unsigned count = 1; finished == 0; count = 0)
        finished = load->engine->exchange(load->engine, &io, count, ENGINE_WAIT_FOREVER, done);
    uint64_t ns = clock_now() - io->started;
    if (ns >= SLOW_FLUSH_NS)
        note_slow_flush(load, io->started, ns);
    worker_end_call(load->worker);
    if (finished < 0)
        load_fail_engine(load, -finished);
    else if (!io_succeeded(io))
        load_finish_io(load, io);
    free(done);
    return ns;
}

void load_sleep_until(const struct load_context *load, uint64_t time)
{
    for (uint64_t now; (now = clock_now()) < time && !worker_stopping(load->worker);)
        clock_sleep(min_u64(time - now, LONGEST_SLEEP_NS));
}

static void await_start(struct load_context *load)
{
    load->start = load->last_checkpoint = load->worker->start + load->job->load.delay_ns;
    load_sleep_until(load, load->start);
    load->issuing = clock_now() >= load->start;
    load->deadline = load->job->load.time_ns ? load->start + load->job->load.time_ns : UINT64_MAX;
    load->next_upkeep = load->start + SERIES_FIRST_INTERVAL_NS;
    stopwatch_start(&load->watch);
}

static void run_loop(struct load_context *load)
{
    const struct job *job = load->job;
    if (job->load.rate > 0 || job->load.sync_every > 0 || load->verifier)
        loop_paced(load);
    else if (job->load.engine == ENGINE_SYNC)
        loop_one_at_a_time(load);
    else
        loop_queued(load);
}

static void drop_cache(struct load_context *load)
{
    worker_begin_call(load->worker, IO_FLUSH, load->job->offset);
    page_cache_release(load->engine->setup.fd, load->job->offset, load->job->size);
    worker_end_call(load->worker);
}

static bool ends_with_flush(const struct load_context *load, const struct target *target)
{
    return !load->failed && job_writes(load->job) && !load->job->load.unflushed &&
           target->facts.kind != TARGET_NULL;
}

/* The loop is left after each pass only where something is to be done between two. */
static void run_passes(struct load_context *load, const struct target *target)
{
    const struct job *job = load->job;
    struct pattern *pattern = &load->pattern;
    bool drops =
        job->load.drop_cache && job->load.cached && (job_is_sequential(job) || job->load.each_once);
    uint64_t left = pattern->remaining, pass = UINT64_MAX;
    if ((drops || job->load.loops > 1) && job->load.rate == 0 && !pattern->stream.cursor)
        pass = job->load.loops > 1 ? (left - 1) / job->load.loops + 1 : tiling_records(job);
    for (;;) {
        left -= pattern->remaining = min_u64(left, pass);
        run_loop(load);
        if (left > 0 && job->load.loops > 1 && ends_with_flush(load, target))
            load->stats->between_loops_ns += flush(load);
        load->issuing = !load->failed;
        if (left == 0 || !load_goes_on(load))
            return;
        if (job->load.drop_cache && job->load.cached)
            drop_cache(load);
    }
}

static void work(struct load_context *load, const struct running_job *running)
{
    const struct job *job = load->job;
    await_start(load);
    if (load->issuing)
        run_passes(load, running->target);
    load->stats->span_ns = max_u64(1, elapsed_between(load->start, clock_now()));
    chart(load);
    bool last = atomic_fetch_add(&running->shared->finished, 1) + 1 == job->load.workers;
    if (last && job->load.ends_phase)
        worker_stop_all(load->worker);
    /* Direct is not durable. The parent may not touch the target, so the last worker flushes. */
    if ((last || job->load.file_per_worker) && ends_with_flush(load, running->target))
        load->stats->flush_ns = flush(load);
    worker_finish(load->worker);
}

bool load_work(struct worker *worker, const struct running_job *running, struct error *error)
{
    const struct job *job = running->job;
    const struct target *target = running->target + (job->load.file_per_worker ? worker->index : 0);
    struct load_context load = {
        .stamp = {.run = running->run,
                  .generation = (uint64_t)worker->index << (DATA_GENERATION_BITS - WORKER_BITS) |
                                (job->load.verify_later ? 0 : DATA_UNVERIFIED)},
        .zeros = data_zeros(job->load.compressible_pct),
        .job = job,
        .path = target->facts.path,
        .worker = worker,
        .stats = &running->shared->of[worker->index],
        .error = error,
        .cpus = job->load.cpus[0] ? cpu_list_used(job->load.cpus, job->load.workers)
                                  : running->result->host.cpus,
        .samples_due = job_does(job, IO_READ) ? FIRST_SAMPLES : 0,
    };
    /* Pinned first, so that the buffers lie in the processor's own memory. */
    if (!engines_pin(job, worker->index, error))
        return false;
    if (!(load.engine = engines_open(job, target, worker->io_slots, error)))
        return false;
    TEXT_COPY(load.stats->shortfall, load.engine->shortfall);
    pattern_init(&load.pattern, job, worker->index, &running->shared->cursor);
    if (job->load.drop_cache)
        drop_cache(&load);
    page_cache_advise(load.engine->setup.fd, job->offset, job->size, job->load.advice);
    if (running->verified)
        load.verifier = verifier_open(running->verified, job, target, worker->index);
    if (worker_start(worker))
        work(&load, running);
    verifier_close(load.verifier);
    pattern_free(&load.pattern);
    engines_close(load.engine);
    return !load.failed;
}
