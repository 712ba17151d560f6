/* POSIX AIO, which FreeBSD hands straight to a disk's driver. */
#include "engine/engine.h"

#if defined(__FreeBSD__)

#include <aio.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysctl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/terms.h"
#include "engine/sync.h"

#define OLD_MAXPHYS (128 * KIB) /* before the kernel said what it is */

/* A driver takes no more than maxphys bytes at once, so a larger I/O goes in parts. */
struct aio {
    struct engine engine;
    uint32_t part_limit;
    unsigned parts_per_slot;
    struct aiocb *parts;
    unsigned *unfinished; /* parts, for each I/O slot */
    unsigned in_flight;
};

/* Adds a part's result to the I/O's. The first failure stands. */
static void add_result(struct io *io, ssize_t moved)
{
    if (io->result >= 0)
        io->result = moved < 0 ? -errno : io->result + (int32_t)moved;
}

/* False if the I/O is over already, with its result. */
static bool submit(struct aio *aio, struct io *io)
{
    const struct engine_setup *setup = &aio->engine.setup;
    size_t slot = (size_t)(io - setup->io_slots);
    if (io->op != IO_READ && io->op != IO_WRITE) {
        io->result = sync_perform(setup, io);
        return false;
    }
    struct aiocb *part = &aio->parts[slot * aio->parts_per_slot];
    io->result = 0;
    for (uint32_t at = 0; at < io->length && io->result == 0; at += aio->part_limit, part++) {
        *part = (struct aiocb){.aio_fildes = engine_fd(setup, io),
                               .aio_offset = (off_t)(io->offset + at),
                               .aio_buf = setup->buffers + io->buffer + at,
                               .aio_nbytes = MIN(io->length - at, aio->part_limit)};
        if ((io->op == IO_WRITE ? aio_write(part) : aio_read(part)) != 0)
            add_result(io, -1);
        else
            aio->unfinished[slot]++;
    }
    aio->in_flight += aio->unfinished[slot];
    return aio->unfinished[slot] > 0;
}

static int aio_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                        uint64_t wait_ns, struct io **done)
{
    struct aio *aio = (struct aio *)engine;
    int finished = 0;
    for (unsigned i = 0; i < count; i++)
        if (!submit(aio, batch[i]))
            done[finished++] = batch[i];
    while (aio->in_flight > 0) {
        uint64_t wait = finished ? 0 : wait_ns;
        struct timespec timeout = timespec_from_ns(wait);
        struct aiocb *part = NULL;
        ssize_t moved = aio_waitcomplete(&part, wait == ENGINE_WAIT_FOREVER ? NULL : &timeout);
        if (!part)
            return errno == EAGAIN || errno == EINPROGRESS || errno == EINTR ? finished : -errno;
        size_t slot = (size_t)(part - aio->parts) / aio->parts_per_slot;
        add_result(&engine->setup.io_slots[slot], moved);
        aio->in_flight--;
        if (--aio->unfinished[slot] == 0)
            done[finished++] = &engine->setup.io_slots[slot];
    }
    return finished;
}

static void aio_close(struct engine *engine)
{
    free(((struct aio *)engine)->parts);
    free(((struct aio *)engine)->unfinished);
    free(engine);
}

static uint64_t kernel_setting(const char *name, int otherwise)
{
    int value;
    size_t size = sizeof value;
    return (uint64_t)(sysctlbyname(name, &value, &size, NULL, 0) == 0 ? value : otherwise);
}

static uint32_t part_limit(const struct engine_setup *setup, const struct stat *node)
{
    unsigned long most;
    size_t size = sizeof most;
    if (!S_ISCHR(node->st_mode))
        return setup->record_max;
    if (sysctlbyname("kern.maxphys", &most, &size, NULL, 0) != 0)
        most = OLD_MAXPHYS;
    return (uint32_t)round_down(min_u64(most, GIB), setup->logical_block);
}

/* Elsewhere a request could hold one of the kernel's few AIO threads for ever, so it refuses. */
static bool check_safe(const struct engine_setup *setup, const struct stat *node,
                       struct error *error)
{
    struct statfs system;
    bool safe = S_ISCHR(node->st_mode)
                    ? !setup->is_null
                    : fstatfs(setup->fds[0], &system) == 0 && system.f_flags & MNT_LOCAL;
    return safe || kernel_setting("vfs.aio.enable_unsafe", 0) ||
           FAIL(error, ERROR_REFUSED,
                "POSIX AIO takes only disks and local files, unless vfs.aio.enable_unsafe is set; "
                "or use %s 1 with more workers",
                term(TERM_DEPTH));
}

static bool check_queue(uint64_t requests, const char *limit, struct error *error)
{
    uint64_t most = kernel_setting(limit, INT32_MAX);
    return requests <= most || FAIL(error, ERROR_REFUSED,
                                    "POSIX AIO would have to queue %" PRIu64
                                    " requests, and takes %" PRIu64 "; raise %s, or lower %s or %s",
                                    requests, most, limit, term(TERM_DEPTH), term(TERM_RECORD));
}

struct engine *aio_open(const struct engine_setup *setup, struct error *error)
{
    struct stat node;
    if (setup->poll) {
        error_set(error, ERROR_USAGE, 0, "the aio engine cannot poll");
        return NULL;
    }
    if (fstat(setup->fds[0], &node) != 0) {
        error_set(error, ERROR_REFUSED, errno, "cannot set up POSIX AIO");
        return NULL;
    }
    uint32_t limit = part_limit(setup, &node);
    unsigned parts = (unsigned)(round_up(setup->record_max, limit) / limit);
    uint64_t requests = (uint64_t)parts * setup->depth;
    if (!check_safe(setup, &node, error) ||
        !check_queue(requests, "vfs.aio.max_aio_queue_per_proc", error) ||
        !check_queue(requests * setup->workers, "vfs.aio.max_aio_queue", error) ||
        (setup->maps_buffers && !check_queue(requests, "vfs.aio.max_buf_aio", error)))
        return NULL;
    struct aio *aio = memory_zeroed(1, sizeof *aio);
    *aio = (struct aio){.engine = {.exchange = aio_exchange, .close = aio_close, .setup = *setup},
                        .part_limit = limit,
                        .parts_per_slot = parts,
                        .parts = memory_zeroed((size_t)requests, sizeof *aio->parts),
                        .unfinished = memory_zeroed(setup->depth, sizeof *aio->unfinished)};
    return &aio->engine;
}

#endif
