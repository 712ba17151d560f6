/* One read, write, trim or flush, as the engines take it and the worker pool watches it. */
#ifndef RAWIO_LOAD_IO_H
#define RAWIO_LOAD_IO_H

#include <stdint.h>

#include "base/error.h"

/*
 * An index. What differs by operation is a trait, a switch with no default, or a table that is
 * checked against the count, so that the compiler shows where a new one belongs.
 */
enum io_op {
    IO_READ,
    IO_WRITE,
    /* Those above move data, and are all that a generator draws. */
    IO_TRIM,
    /* Those above have a range, a share in a mix and figures of their own. */
    IO_FLUSH,
    IO_OTHER /* a call that only needs watching; no engine takes it */
};

#define DRAWN_OPS ((unsigned)IO_TRIM)
#define MIX_OPS ((unsigned)IO_FLUSH)
#define ENGINE_OPS ((unsigned)IO_OTHER)
#define FOR_EACH_MIX_OP(op) for (enum io_op op = IO_READ; (op) < MIX_OPS; (op)++)

struct io_traits {
    const char *name;
    bool has_range;  /* an offset and a length */
    bool moves_data; /* through its buffer */
    bool changes_target;
};

/* An unknown operation is taken for IO_OTHER, which may change anything. */
static inline const struct io_traits *io_op_traits(uint32_t op)
{
    static const struct io_traits traits[] = {
        {"read", true, true, false},    {"write", true, true, true},  {"trim", true, false, true},
        {"flush", false, false, false}, {"call", false, false, true},
    };
    _Static_assert(sizeof traits / sizeof *traits == IO_OTHER + 1, "a row for each operation");
    return &traits[op < IO_OTHER ? op : IO_OTHER];
}

static inline const char *io_op_name(enum io_op op)
{
    return io_op_traits(op)->name;
}

/* A result at or below this is a device's own status: IO_DEVICE_STATUS - status. */
#define IO_DEVICE_STATUS (-0x10000)

/* Holds no pointer: it lives in shared memory, where the parent can see it hang. */
struct io {
    uint64_t offset;
    uint64_t started;  /* clock_now() at submission; 0 while idle */
    uint64_t buffer;   /* an offset into the engine's buffers */
    uint32_t length;   /* 0 for a flush */
    int32_t result;    /* bytes moved or trimmed, or -errno; so it equals length on success */
    uint32_t op;       /* enum io_op */
    uint32_t file;     /* an index into the engine's descriptors */
    uint32_t tag;      /* the caller's own */
    uint16_t priority; /* 0 for that of the process; only an engine set up for it looks here */
};

static inline bool io_succeeded(const struct io *io)
{
    return (uint32_t)io->result == io->length;
}

/* Sets ERROR_FAILED, naming the operation, the path, the offset and the cause. Returns false. */
bool io_fail(const struct io *io, const char *path, struct error *error);

/* Whether an I/O's result speaks of the medium, not of the host, a link or a disk that has gone. */
bool result_blames_medium(int32_t result);

#endif
