#include "engine/open_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "platform/page_cache.h"
#include "target/set_file.h"

#define SPARE_DESCRIPTORS 16 /* for the engine, and whatever else a worker opens */

struct open_files {
    struct engine engine, *inner;
    const struct job *job;
    struct error *error;
    uint32_t *queue; /* a ring of the files that are open, oldest first */
    uint32_t oldest, count, most;
};

static int open_file(const struct job *job, unsigned index, struct error *error)
{
    const struct load_file *file = &job->files.items[index];
    int fd = set_file_open(file, job->load.cached, job->load.write_sync, error);
    if (fd >= 0)
        page_cache_advise(fd, file->range.offset, file->range.length, job->load.advice);
    return fd;
}

bool open_files_begin(const struct job *job, struct engine_setup *setup, struct error *error)
{
    int spares[SPARE_DESCRIPTORS];
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        spares[i] = fcntl(setup->fds[0], F_DUPFD_CLOEXEC, 0);
    setup->file_count = (unsigned)job->files.count;
    setup->fds = setup->own_fds = memory_zeroed(setup->file_count, sizeof *setup->fds);
    struct error failure = {0};
    for (unsigned i = 0; i < setup->file_count; i++) {
        bool wanted = !failure.class && (!job->load.open_files || i < job->load.open_files) &&
                      load_file_exists(&job->files.items[i]);
        setup->own_fds[i] = wanted ? open_file(job, i, &failure) : -1;
        setup->fds_change |= setup->fds[i] < 0;
    }
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        if (spares[i] >= 0)
            close(spares[i]);
    if (!failure.class || failure.code == EMFILE)
        return true;
    *error = failure;
    return false;
}

/* The kernel may not yet have looked at the descriptor of an I/O in flight. */
static bool is_busy(const struct engine_setup *setup, uint32_t file)
{
    for (const struct io *io = setup->io_slots; io < setup->io_slots + setup->depth; io++)
        if (io->started && io->file == file)
            return true;
    return false;
}

static void enqueue(struct open_files *files, uint32_t file)
{
    files->queue[(files->oldest + files->count++) % files->engine.setup.file_count] = file;
}

static void make_room(struct open_files *files)
{
    const struct engine_setup *setup = &files->engine.setup;
    for (uint32_t tries = files->count; tries > 0 && files->count >= files->most; tries--) {
        uint32_t file = files->queue[files->oldest];
        files->oldest = (files->oldest + 1) % setup->file_count;
        files->count--;
        if (is_busy(setup, file)) {
            enqueue(files, file);
        } else {
            close(setup->fds[file]);
            setup->own_fds[file] = -1;
        }
    }
}

int open_files_fd(struct engine *engine, unsigned file)
{
    if (engine->setup.fds[file] >= 0)
        return engine->setup.fds[file];
    struct open_files *files = (struct open_files *)engine;
    struct error failure;
    make_room(files);
    int fd = open_file(files->job, file, &failure);
    if (fd < 0 && failure.code == EMFILE && files->count > SPARE_DESCRIPTORS) {
        files->most = files->count - SPARE_DESCRIPTORS;
        make_room(files);
        fd = open_file(files->job, file, &failure);
    }
    engine->setup.own_fds[file] = fd;
    if (fd >= 0) {
        enqueue(files, file);
    } else {
        *files->error = failure;
        files->error->class = ERROR_FAILED;
    }
    return fd;
}

/* Gives the inner engine, or NULL. */
static struct engine *open_for(struct engine *engine, struct io *const *batch, unsigned count)
{
    bool opened = false;
    for (unsigned i = 0; i < count; i++) {
        opened |= engine_fd(&engine->setup, batch[i]) < 0;
        if (open_files_fd(engine, batch[i]->file) < 0)
            return NULL;
    }
    /* Opening takes the load's time, but is no part of an I/O's latency. */
    uint64_t now = opened ? clock_now() : 0;
    for (unsigned i = 0; opened && i < count; i++)
        batch[i]->started = now;
    return ((struct open_files *)engine)->inner;
}

static int exchange(struct engine *engine, struct io *const *batch, unsigned count,
                    uint64_t wait_ns, struct io **done)
{
    struct engine *inner = open_for(engine, batch, count);
    return inner ? inner->exchange(inner, batch, count, wait_ns, done) : -EBADF;
}

static int submit(struct engine *engine, struct io *const *batch, unsigned count, struct io **done)
{
    struct engine *inner = open_for(engine, batch, count);
    return inner ? inner->submit(inner, batch, count, done) : -EBADF;
}

static void close_engine(struct engine *engine)
{
    struct open_files *files = (struct open_files *)engine;
    files->inner->close(files->inner);
    free(files->queue);
    free(files);
}

struct engine *open_files_wrap(const struct job *job, struct engine *inner, struct error *error)
{
    struct open_files *files = memory_zeroed(1, sizeof *files);
    *files = (struct open_files){.engine = *inner, .inner = inner, .job = job, .error = error};
    files->engine.exchange = exchange;
    files->engine.submit = inner->submit ? submit : NULL;
    files->engine.close = close_engine;
    files->queue = memory_zeroed(inner->setup.file_count, sizeof *files->queue);
    for (unsigned file = 0; file < inner->setup.file_count; file++)
        if (inner->setup.fds[file] >= 0)
            enqueue(files, file);
    /* Of files that are still to be made, it learns by trying how many can be open. */
    files->most = !job->files.items->to_make ? files->count
                  : job->load.open_files     ? job->load.open_files
                                             : inner->setup.file_count;
    return &files->engine;
}
