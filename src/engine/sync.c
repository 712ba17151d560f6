#include "engine/sync.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#if defined(__FreeBSD__)
#include <sys/disk.h>
#elif defined(__NetBSD__)
#include <sys/dkio.h>
#endif

#include "base/memory.h"
#include "base/terms.h"
#include "target/trim.h"

static int32_t flush(const struct engine_setup *setup, int fd)
{
    if (setup->no_flush)
        return 0;
#if defined(__FreeBSD__) || defined(__NetBSD__)
    /* There, fsync on a raw node does not reach the drive's cache. */
    struct stat status;
    if (fstat(fd, &status) != 0)
        return -errno;
    if (S_ISCHR(status.st_mode)) {
#if defined(__FreeBSD__)
        int failed = ioctl(fd, DIOCGFLUSH);
#else
        int force = 1, failed = ioctl(fd, DIOCCACHESYNC, &force);
#endif
        /* A driver without the call has no cache to flush. */
        return failed && errno != EOPNOTSUPP && errno != ENOTTY ? -errno : 0;
    }
#endif
    return (setup->flush_metadata ? fsync(fd) : fdatasync(fd)) == 0 ? 0 : -errno;
}

int32_t sync_perform(const struct engine_setup *setup, const struct io *io)
{
    int fd = engine_fd(setup, io);
    if (UNLIKELY(io->op == IO_TRIM)) {
        int32_t failure = trim_range(fd, setup->facts, setup->nvme_namespace,
                                     (struct span){io->offset, io->length});
        return failure ? failure : (int32_t)io->length;
    }
    return io->op == IO_FLUSH
               ? flush(setup, fd)
               : sync_transfer(fd, io->op, setup->buffers + io->buffer, io->length, io->offset);
}

static int sync_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                         uint64_t wait_ns, struct io **done)
{
    (void)wait_ns;
    for (unsigned i = 0; i < count; i++) {
        struct io *io = done[i] = batch[i];
        io->result = sync_perform(&engine->setup, io);
    }
    return (int)count;
}

static void sync_close(struct engine *engine)
{
    free(engine);
}

struct engine *sync_open(const struct engine_setup *setup, struct error *error)
{
    if (setup->depth > 1 || setup->poll) {
        error_set(error, ERROR_USAGE, 0, "the sync engine cannot %s; %s",
                  setup->poll ? "poll" : "keep more than one I/O in flight",
                  term(TERM_OTHER_ENGINE));
        return NULL;
    }
    struct engine *engine = memory_zeroed(1, sizeof *engine);
    *engine = (struct engine){.exchange = sync_exchange, .close = sync_close, .setup = *setup};
    return engine;
}
