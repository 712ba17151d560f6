#include "engine/engine_choice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/memory.h"
#include "base/terms.h"
#include "engine/open_files.h"
#include "load/cpu_list.h"
#include "platform/host.h"

static size_t buffer_stride(const struct job *job)
{
    return (size_t)round_up(job_only_trims(job) ? 1 : job->record_max, (uint64_t)getpagesize());
}

/* Linux merges neighbours that reach a disk's queue in one call, even with no scheduler. */
static unsigned submit_batch_for(const struct job *job, const struct target_facts *facts)
{
    bool in_memory = facts->kind != TARGET_BLOCK && facts->memory[0];
    bool queued =
        facts->kind != TARGET_NULL && facts->kind != TARGET_NVME && !in_memory && !job->load.cached;
    return job->load.submit_batch ? job->load.submit_batch : queued && job_has_neighbours(job);
}

/* Of one worker. */
static uint64_t buffers_size(const struct job *job)
{
    uint64_t bytes = (uint64_t)buffer_stride(job) * job->load.depth;
    return job->load.pages == PAGES_HUGE ? round_up(bytes, HUGE_PAGE_BYTES) : bytes;
}

static struct engine_setup setup_for(const struct job *job, const struct target *target,
                                     struct io *io_slots)
{
    return (struct engine_setup){
        .fds = &target->fd,
        .file_count = 1,
        .facts = &target->facts,
        .writable = target->writable,
        .poll = job->load.poll,
        .priorities = job->load.priority_shares[0] != '\0',
        .flush_metadata = job->load.flush_metadata,
        .force_unit_access = job->load.write_sync != WRITE_SYNC_NONE,
        .is_null = target->facts.kind == TARGET_NULL,
        .no_flush = target->facts.no_flush[0],
        .maps_buffers = target->facts.maps_buffers,
        .workers = job->load.workers,
        .record_max = job->record_max,
        .depth = job->load.depth,
        .submit_batch = submit_batch_for(job, &target->facts),
        .io_slots = io_slots,
        .nvme_namespace = target->nvme_namespace,
        .logical_block = target->facts.logical_block,
        .max_transfer = target->facts.max_transfer,
    };
}

bool engines_pin(const struct job *job, unsigned worker, struct error *error)
{
    return !job->load.cpus[0] || process_pin(cpu_list_pick(job->load.cpus, worker), error);
}

/* Loads that share a target may differ in how they open it. */
static bool open_as_the_job_asks(const struct job *job, const struct target *target,
                                 struct engine_setup *setup, struct error *error)
{
    if (job->files.count)
        return open_files_begin(job, setup, error);
    bool advised = job->load.advice && !target->scratch;
    bool differs = job->load.write_sync || (job->load.cached && (target->direct || advised));
    if (!differs || target->facts.kind == TARGET_NVME)
        return true;
    int fd = target_reopen(target, job->load.cached, job->load.write_sync, error);
    if (fd < 0)
        return false;
    setup->fds = setup->own_fds = memory_zeroed(1, sizeof fd);
    *setup->own_fds = fd;
    return true;
}

static void release(const struct engine_setup *setup)
{
    process_unmap(setup->buffers, setup->buffers_size);
    for (unsigned i = 0; setup->own_fds && i < setup->file_count; i++)
        if (setup->own_fds[i] >= 0)
            close(setup->own_fds[i]);
    free(setup->own_fds);
}

struct engine *engines_open(const struct job *job, const struct target *target, struct io *io_slots,
                            struct error *error)
{
    struct engine_setup setup = setup_for(job, target, io_slots);
    if (!open_as_the_job_asks(job, target, &setup, error)) {
        release(&setup);
        return NULL;
    }
    setup.buffers_size = (size_t)buffers_size(job);
    setup.buffers = job->load.pages == PAGES_ORDINARY
                        ? process_map_ordinary_buffers(setup.buffers_size, error)
                        : process_map_buffers(setup.buffers_size, error);
    for (unsigned i = 0; i < job->load.depth; i++)
        io_slots[i].buffer = i * buffer_stride(job);
    struct engine *engine = setup.buffers ? engine_open(job->load.engine, &setup, error) : NULL;
    if (!engine)
        release(&setup);
    return engine && setup.fds_change ? open_files_wrap(job, engine, error) : engine;
}

void engines_close(struct engine *engine)
{
    struct engine_setup setup = engine->setup;
    engine->close(engine);
    release(&setup);
}

uint64_t engines_buffer_bytes(const struct job *job)
{
    return buffers_size(job) * job->load.workers;
}

static bool refuse_memory(uint64_t bytes, uint64_t available, const char *who, struct error *error)
{
    return FAIL(error, ERROR_USAGE,
                "%s need %s of buffers, but %s of memory is available; lower %s, %s or %s", who,
                size_label(bytes).text, size_label(available).text, term(TERM_WORKERS),
                term(TERM_DEPTH), term(TERM_RECORD));
}

bool engines_check_memory(uint64_t bytes, const char *who, struct error *error)
{
    uint64_t available = bytes > 4 * MIB ? host_available_memory() : UINT64_MAX;
    return bytes <= available || refuse_memory(bytes, available, who, error);
}

static bool check_memory(const struct job *job, struct error *error)
{
    char who[128];
    uint64_t bytes = engines_buffer_bytes(job);
    TEXT_FORMAT(who, "%" PRIu32 " workers at depth %" PRIu32 " with %s records", job->load.workers,
                job->load.depth, size_label(job->record_max).text);
    return engines_check_memory(bytes, who, error) &&
           (bytes / job->load.workers <= SIZE_MAX / 2 ||
            refuse_memory(bytes, SIZE_MAX / 2, who, error));
}

struct engine_check {
    const struct job *job;
    const struct target *target;
};

/* All workers hold their engines at once, since the limits on them are shared. */
static bool hold_engine(struct worker *worker, void *context, struct error *error)
{
    const struct engine_check *check = context;
    if (!engines_pin(check->job, worker->index, error))
        return false;
    struct engine_setup setup = setup_for(check->job, check->target, worker->io_slots);
    struct engine *engine = engine_open(check->job->load.engine, &setup, error);
    if (!engine)
        return false;
    worker_start(worker);
    engine->close(engine);
    return true;
}

/* Closing an engine can take milliseconds, so the files of a file system share a trial. */
static bool hold_engines(const struct job *job, const struct target *target, struct error *error)
{
    const struct load *load = &job->load;
    static char passed[sizeof load->cpus + 96];
    char trial[sizeof passed];
    TEXT_FORMAT(trial, "%jx %s %" PRIu32 " %" PRIu32 " %d %d %s", (uintmax_t)target->node.st_dev,
                engine_names[load->engine], load->workers, load->depth, load->poll,
                load->priority_shares[0] != '\0', load->cpus);
    bool is_file = target->facts.kind == TARGET_FILE;
    if (is_file && text_equal(trial, passed))
        return true;
    struct engine_check check = {job, target};
    struct worker_group group = {
        .name = target->facts.path, .workers = load->workers, .io_slots = load->depth};
    struct pool_task task = {
        .groups = &group, .group_count = 1, .context = &check, .body = hold_engine};
    struct pool_outcome outcome;
    bool ok = worker_pool_run(&task, &outcome, error);
    TEXT_COPY(passed, ok && is_file ? trial : "");
    return ok;
}

static bool loses_depth(const struct job *job, const struct target_facts *facts)
{
    bool serial = job->load.cached || (facts->kind != TARGET_BLOCK && facts->memory[0]);
    return job->load.engine == ENGINE_AIO && job->load.depth > 1 && serial &&
           facts->kind != TARGET_NULL;
}

static bool queues_trims(const struct job *job)
{
    return job_does(job, IO_TRIM) && job->load.engine != ENGINE_NULL &&
           (job->load.depth > 1 || job->load.engine == ENGINE_URING ||
            job->load.engine == ENGINE_AIO);
}

void engines_explain_trims(struct job *job)
{
    if (!queues_trims(job))
        return;
    if (job->load.depth > 1 || job_does(job, IO_WRITE)) {
        job->fallback_cause = "trims";
        TEXT_FORMAT(job->fallback,
                    "A trim is a call that waits, so each worker did one I/O at a time, by plain "
                    "calls. For more at once, raise %s",
                    term(TERM_WORKERS));
    }
    job->load.depth = 1;
    job->load.submit_batch = 0;
    job->load.engine = ENGINE_AUTO;
}

void engines_explain_depth(struct job *job, const struct target *target)
{
    engines_explain_trims(job);
    job->explained_depth = loses_depth(job, &target->facts);
    if (!job->explained_depth)
        return;
    job->fallback_cause = "memory";
    TEXT_FORMAT(job->fallback,
                "AIO does one I/O at a time wherever memory answers, so the depth of %" PRIu32
                " was a queue in front of it. Use direct I/O on a disk, or io_uring",
                job->load.depth);
}

void engines_explain_polling(struct job *job, const struct target_facts *facts)
{
    bool waits = job->load.engine != ENGINE_URING;
    if (!waits && (facts->can_poll || facts->kind != TARGET_FILE))
        return;
    job->load.poll = false;
    job->fallback_cause = job->fallback[0] ? NULL : "unpolled";
    TEXT_APPEND(job->fallback, "%sThe I/O was not polled, despite %s: %s",
                job->fallback[0] ? ". " : "", term(TERM_POLL),
                waits ? "only io_uring polls, with direct I/O on a disk that has polled queues"
                      : "no disk with a polled queue lies under the file");
}

static bool try_engine(const struct job *job, const struct target *target, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    if (job->load.engine == ENGINE_NULL && facts->kind != TARGET_NULL)
        return FAIL(error, ERROR_USAGE,
                    "the null engine does no I/O, so its figures would not be those of %s; run it "
                    "on /dev/zero",
                    facts->path);
    if ((job->load.engine == ENGINE_NVME) != (facts->kind == TARGET_NVME))
        return FAIL(error, ERROR_USAGE,
                    "the nvme engine is for NVMe character nodes (/dev/ngXnY), and they take no "
                    "other; %s for %s",
                    term(TERM_OTHER_ENGINE), facts->path);
    if (loses_depth(job, facts) && !job->explained_depth)
        return FAIL(error, ERROR_REFUSED,
                    "AIO would do one I/O at a time on %s, as it does wherever memory answers, so "
                    "it cannot honour a depth of %" PRIu32,
                    facts->path, job->load.depth);
    if (job->load.engine == ENGINE_SYNC && job->load.depth == 1 && !job->load.poll &&
        !job->load.cpus[0])
        return true;
    return hold_engines(job, target, error);
}

static bool try_queued_engines(struct job *job, const struct target *target, struct error *error)
{
    job->load.engine = engine_exists(ENGINE_URING) ? ENGINE_URING : ENGINE_AIO;
    if (try_engine(job, target, error))
        return true;
    if (job->load.engine == ENGINE_AIO || job->load.poll || error->class != ERROR_REFUSED)
        return false;
    job->fallback_cause = job->fallback[0] ? NULL : "aio";
    TEXT_APPEND(job->fallback, "%s%.200s; Linux AIO ran instead, at the same depth",
                job->fallback[0] ? ". " : "", error->message);
    struct error first = *error;
    *error = (struct error){0};
    job->load.engine = ENGINE_AIO;
    if (try_engine(job, target, error))
        return true;
    error_prefix(error, "no engine can keep %" PRIu32 " I/Os in flight: %s; ", job->load.depth,
                 first.message);
    error_append(error, "; use %s 1 with more workers", term(TERM_DEPTH));
    return false;
}

bool engines_choose(struct job *job, const struct target *target, struct error *error)
{
    if (queues_trims(job))
        return FAIL(error, ERROR_USAGE,
                    "a trim is a call that waits, so it cannot be queued; use %s 1 with no "
                    "--engine, and more workers",
                    term(TERM_DEPTH));
    if (!check_memory(job, error))
        return false;
    if (job->load.engine == ENGINE_AUTO && target->facts.kind == TARGET_NVME)
        job->load.engine = ENGINE_NVME;
    if (job->load.engine == ENGINE_AUTO && job->load.depth == 1 && !job->load.poll)
        job->load.engine = ENGINE_SYNC;
    return job->load.engine == ENGINE_AUTO ? try_queued_engines(job, target, error)
                                           : try_engine(job, target, error);
}
