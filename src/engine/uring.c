/* Reads and writes through io_uring: fill a batch, enter the kernel once, reap a batch. */
#include "engine/engine.h"

#if defined(__linux__)

#include <stdlib.h>

#include "base/memory.h"
#include "engine/ring.h"
#include "engine/sync.h"

struct uring {
    struct engine engine;
    struct ring ring;
    uint8_t opcodes[ENGINE_OPS];
    uint32_t flags[ENGINE_OPS];
};

static ALWAYS_INLINE void fill_entry(struct io_uring_sqe *entry, const struct io *io,
                                     const struct uring *uring, uintptr_t buffers)
{
    bool flush = io->op == IO_FLUSH;
    entry->opcode = uring->opcodes[io->op];
    entry->fd = uring->ring.files[io->file];
    entry->off = flush ? 0 : io->offset;
    entry->addr = flush ? 0 : buffers + io->buffer;
    entry->len = io->length;
    entry->fsync_flags = uring->flags[io->op];
    entry->user_data = (uintptr_t)io;
}

static ALWAYS_INLINE int enter_and_reap(struct ring *ring, uint64_t wait_ns, struct io **done)
{
    int failure = ring_enter(ring, wait_ns);
    return failure ? failure : (int)ring_reap(ring, done);
}

static int uring_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                          uint64_t wait_ns, struct io **done)
{
    struct uring *uring = (struct uring *)engine;
    struct ring *ring = &uring->ring;
    struct io_uring_sqe *entries = ring->sqes;
    unsigned next = ring->sq_next, mask = ring->sq_mask;
    uintptr_t buffers = (uintptr_t)engine->setup.buffers;
    for (unsigned i = 0; i < count; i++)
        fill_entry(&entries[(next + i) & mask], batch[i], uring, buffers);
    ring->sq_next += count;
    ring->unsubmitted += count;
    return enter_and_reap(ring, wait_ns, done);
}

/* A polled ring takes only reads and writes, so flushes are made by the plain call. */
static int polled_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                           uint64_t wait_ns, struct io **done)
{
    struct uring *uring = (struct uring *)engine;
    int flushed = 0;
    for (unsigned i = 0; i < count; i++) {
        struct io *io = batch[i];
        if (!io_op_traits(io->op)->moves_data) {
            io->result = sync_perform(&engine->setup, io);
            done[flushed++] = io;
        } else {
            fill_entry(ring_next_entry(&uring->ring), io, uring, (uintptr_t)engine->setup.buffers);
        }
    }
    int reaped = enter_and_reap(&uring->ring, flushed ? 0 : wait_ns, done + flushed);
    return reaped < 0 ? reaped : flushed + reaped;
}

/* Marks the entries that are about to be filled, so that no other load pays for it. */
static int prioritised_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                                uint64_t wait_ns, struct io **done)
{
    struct ring *ring = &((struct uring *)engine)->ring;
    for (unsigned i = 0, next = ring->sq_next; i < count; i++) {
        bool moves_data = io_op_traits(batch[i]->op)->moves_data;
        if (moves_data || !ring->polled)
            ring->sqes[next++ & ring->sq_mask].ioprio = moves_data ? batch[i]->priority : 0;
    }
    return (ring->polled ? polled_exchange : uring_exchange)(engine, batch, count, wait_ns, done);
}

static void uring_close(struct engine *engine)
{
    ring_close(&((struct uring *)engine)->ring);
    free(engine);
}

static uint8_t opcode_of(enum io_op op, bool fixed_buffers)
{
    switch (op) {
    case IO_READ:
        return fixed_buffers ? IORING_OP_READ_FIXED : IORING_OP_READ;
    case IO_WRITE:
        return fixed_buffers ? IORING_OP_WRITE_FIXED : IORING_OP_WRITE;
    case IO_FLUSH:
        return IORING_OP_FSYNC;
    case IO_TRIM:
    case IO_OTHER:
        break;
    }
    return UINT8_MAX; /* which the kernel refuses */
}

struct engine *uring_open(const struct engine_setup *setup, struct error *error)
{
    struct uring *uring = memory_zeroed(1, sizeof *uring);
    uring->engine = (struct engine){.exchange = setup->priorities ? prioritised_exchange
                                                : setup->poll     ? polled_exchange
                                                                  : uring_exchange,
                                    .close = uring_close,
                                    .setup = *setup};
    if (!ring_open(&uring->ring, &uring->engine, false, error)) {
        free(uring);
        return NULL;
    }
    for (enum io_op op = IO_READ; op < ENGINE_OPS; op++)
        uring->opcodes[op] = opcode_of(op, uring->ring.fixed_buffers);
    uring->flags[IO_FLUSH] = setup->flush_metadata ? 0 : IORING_FSYNC_DATASYNC;
    return &uring->engine;
}

#endif
