/* One read, write or flush, as the engines take it and the worker pool watches it. */
#ifndef RAWIO_LOAD_IO_H
#define RAWIO_LOAD_IO_H

#include <stdint.h>

#include "base/error.h"

enum io_op { IO_READ, IO_WRITE, IO_FLUSH, IO_OTHER /* a call that only needs watching */ };

/* A result at or below this is a device's own status: IO_DEVICE_STATUS - status. */
#define IO_DEVICE_STATUS (-0x10000)

/* Holds no pointer: it lives in shared memory, where the parent can see it hang. */
struct io {
    uint64_t offset;
    uint64_t started; /* clock_now() at submission; 0 while idle */
    uint64_t buffer;  /* an offset into the engine's buffers */
    uint32_t length;  /* 0 for a flush */
    int32_t result;   /* bytes moved, or -errno; so it equals length on success */
    uint32_t op;      /* enum io_op */
    uint32_t tag;     /* the caller's own */
};

static inline bool io_succeeded(const struct io *io)
{
    return (uint32_t)io->result == io->length;
}

const char *io_op_name(enum io_op op);
bool io_op_changes_target(enum io_op op);

/* Sets ERROR_FAILED, naming the operation, the path, the offset and the cause. Returns false. */
bool io_fail(const struct io *io, const char *path, struct error *error);

#endif
