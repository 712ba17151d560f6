/* One I/O at a time, by pread and pwrite. Inline, so that a loop can do without exchange(). */
#ifndef RAWIO_ENGINE_SYNC_H
#define RAWIO_ENGINE_SYNC_H

#include <errno.h>
#include <unistd.h>

#include "engine/engine.h"

#if defined(__linux__)
#include "engine/linux_call.h"
#endif

/* Each returns a result as struct io holds it. */
int32_t sync_perform(const struct engine_setup *setup, const struct io *io);

static ALWAYS_INLINE int32_t sync_transfer(int fd, enum io_op op, char *buffer, uint32_t length,
                                           uint64_t offset)
{
    bool write = false;
    switch (op) {
    case IO_READ:
        break;
    case IO_WRITE:
        write = true;
        break;
    case IO_TRIM:
    case IO_FLUSH:
    case IO_OTHER:
        return -EINVAL;
    }
#if defined(__linux__) && defined(__LP64__)
    return (int32_t)linux_call(write ? SYS_pwrite64 : SYS_pread64, fd, (long)buffer, length,
                               (long)offset, 0, 0);
#else
    ssize_t moved = write ? pwrite(fd, buffer, length, (off_t)offset)
                          : pread(fd, buffer, length, (off_t)offset);
    return UNLIKELY(moved < 0) ? -errno : (int32_t)moved;
#endif
}

/* A read or a write at the descriptor's own position. */
static ALWAYS_INLINE int32_t sync_transfer_next(int fd, enum io_op op, char *buffer,
                                                uint32_t length)
{
#if defined(__linux__) && defined(__LP64__)
    return (int32_t)linux_call(op == IO_WRITE ? SYS_write : SYS_read, fd, (long)buffer, length, 0,
                               0, 0);
#else
    ssize_t moved = op == IO_WRITE ? write(fd, buffer, length) : read(fd, buffer, length);
    return UNLIKELY(moved < 0) ? -errno : (int32_t)moved;
#endif
}

#endif
