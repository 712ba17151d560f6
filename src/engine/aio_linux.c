/* Linux AIO, by its system calls. */
#include "engine/engine.h"

#if defined(__linux__)

#include <linux/aio_abi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/arith.h"
#include "base/memory.h"
#include "engine/sync.h"

#define FLAG_IOPRIO (1U << 1) /* 4.18; the headers may be older */

#define RING_MAGIC 0xa10a10a1U

/* What a context's number points to. The kernel adds at the tail, and lets us move the head. */
struct completion_ring {
    unsigned id, size;
    atomic_uint head, tail;
    unsigned magic, compatible_features, incompatible_features, header_bytes;
    struct io_event events[];
};

struct aio {
    struct engine engine;
    aio_context_t context;
    struct completion_ring *ring; /* NULL if it is not laid out so */
    struct iocb *blocks;
    struct iocb **block_list;
    struct io_event *events;
    unsigned in_flight;
    uint16_t opcodes[ENGINE_OPS];
};

static uint16_t opcode_of(enum io_op op, const struct engine_setup *setup)
{
    switch (op) {
    case IO_READ:
        return IOCB_CMD_PREAD;
    case IO_WRITE:
        return IOCB_CMD_PWRITE;
    case IO_FLUSH:
        return setup->flush_metadata ? IOCB_CMD_FSYNC : IOCB_CMD_FDSYNC;
    case IO_TRIM:
    case IO_OTHER:
        break;
    }
    return UINT16_MAX; /* which the kernel refuses */
}

static ALWAYS_INLINE void fill_block(struct iocb *block, const struct io *io, const struct aio *aio)
{
    const struct engine_setup *setup = &aio->engine.setup;
    bool flush = io->op == IO_FLUSH;
    block->aio_data = (uint64_t)(io - setup->io_slots);
    block->aio_lio_opcode = aio->opcodes[io->op];
    block->aio_fildes = (uint32_t)engine_fd(setup, io);
    block->aio_buf = flush ? 0 : (uintptr_t)setup->buffers + io->buffer;
    block->aio_nbytes = io->length;
    block->aio_offset = flush ? 0 : (int64_t)io->offset;
}

/* Returns how many the kernel would not take; those are in `done`. */
static ALWAYS_INLINE int submit(struct aio *aio, struct io *const *batch, unsigned count,
                                struct io **done)
{
    for (unsigned i = 0; i < count; i++)
        fill_block(&aio->blocks[i], batch[i], aio);
    int refused = 0;
    unsigned most = aio->engine.setup.submit_batch ? aio->engine.setup.submit_batch : count;
    for (unsigned next = 0; next < count;) {
        long taken =
            linux_call(SYS_io_submit, (long)aio->context, (long)min_u64(most, count - next),
                       (long)(aio->block_list + next), 0, 0, 0);
        if (taken > 0) {
            next += (unsigned)taken;
            aio->in_flight += (unsigned)taken;
            continue;
        }
        struct io *io = done[refused++] = &aio->engine.setup.io_slots[aio->blocks[next++].aio_data];
        /* Before Linux 4.18, AIO has no flush. */
        io->result = io->op == IO_FLUSH && taken == -EINVAL ? sync_perform(&aio->engine.setup, io)
                                                            : (int32_t)taken;
    }
    return refused;
}

static int aio_submit(struct engine *engine, struct io *const *batch, unsigned count,
                      struct io **done)
{
    return submit((struct aio *)engine, batch, count, done);
}

static ALWAYS_INLINE struct io *finished_io(const struct aio *aio, const struct io_event *event)
{
    struct io *io = &aio->engine.setup.io_slots[event->data];
    io->result = (int32_t)event->res;
    return io;
}

/* Takes what has already finished, with no system call. */
static ALWAYS_INLINE int reap_ring(struct aio *aio, struct io **done)
{
    struct completion_ring *ring = aio->ring;
    unsigned head = atomic_load_explicit(&ring->head, memory_order_relaxed), size = ring->size;
    /* Acquire: the kernel wrote the events before it moved the tail. */
    unsigned tail = atomic_load_explicit(&ring->tail, memory_order_acquire), count = 0;
    if (head == tail)
        return 0;
    for (; head != tail; head = head + 1 == size ? 0 : head + 1)
        done[count++] = finished_io(aio, &ring->events[head]);
    atomic_store_explicit(&ring->head, head, memory_order_release);
    aio->in_flight -= count;
    return (int)count;
}

static int aio_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                        uint64_t wait_ns, struct io **done)
{
    struct aio *aio = (struct aio *)engine;
    int finished = submit(aio, batch, count, done);
    if (finished > 0 || aio->in_flight == 0)
        return finished;
    if (aio->ring && ((finished = reap_ring(aio, done)) > 0 || wait_ns == 0))
        return finished;
    /* The call's own time is two longs, whatever the C library's time_t. */
    long timeout[2] = {0};
    bool forever = wait_ns == ENGINE_WAIT_FOREVER;
    if (!forever) {
        timeout[0] = (long)(wait_ns / NS_PER_S);
        timeout[1] = (long)(wait_ns % NS_PER_S);
    }
    long reaped = linux_call(SYS_io_getevents, (long)aio->context, 1, (long)aio->in_flight,
                             (long)aio->events, forever ? 0 : (long)timeout, 0);
    if (reaped < 0)
        return reaped == -EINTR ? 0 : (int)reaped;
    for (long i = 0; i < reaped; i++)
        done[i] = finished_io(aio, &aio->events[i]);
    aio->in_flight -= (unsigned)reaped;
    return (int)reaped;
}

/* Marks the blocks that are about to be filled, so that no other load pays for it. */
static struct engine *prioritise(struct engine *engine, struct io *const *batch, unsigned count)
{
    struct iocb *blocks = ((struct aio *)engine)->blocks;
    for (unsigned i = 0; i < count; i++) {
        uint16_t priority = io_op_traits(batch[i]->op)->moves_data ? batch[i]->priority : 0;
        blocks[i].aio_reqprio = (int16_t)priority;
        blocks[i].aio_flags = priority ? FLAG_IOPRIO : 0;
    }
    return engine;
}

static int prioritised_submit(struct engine *engine, struct io *const *batch, unsigned count,
                              struct io **done)
{
    return aio_submit(prioritise(engine, batch, count), batch, count, done);
}

static int prioritised_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                                uint64_t wait_ns, struct io **done)
{
    return aio_exchange(prioritise(engine, batch, count), batch, count, wait_ns, done);
}

static void aio_close(struct engine *engine)
{
    struct aio *aio = (struct aio *)engine;
    syscall(SYS_io_destroy, aio->context);
    free(aio->blocks);
    free(aio->block_list);
    free(aio->events);
    free(aio);
}

struct engine *aio_open(const struct engine_setup *setup, struct error *error)
{
    aio_context_t context = 0;
    if (setup->poll) {
        error_set(error, ERROR_USAGE, 0, "the aio engine cannot poll");
        return NULL;
    }
    if (syscall(SYS_io_setup, setup->depth, &context) != 0) {
        error_set(error, ERROR_REFUSED, errno, "Linux AIO is not available");
        if (error->code == EAGAIN)
            error_append(error, " (workers times depth passes fs.aio-max-nr)");
        return NULL;
    }
    struct aio *aio = memory_zeroed(1, sizeof *aio);
    aio->engine =
        (struct engine){.exchange = setup->priorities ? prioritised_exchange : aio_exchange,
                        .submit = setup->priorities ? prioritised_submit : aio_submit,
                        .close = aio_close,
                        .setup = *setup};
    aio->context = context;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's number is the ring's address */
    struct completion_ring *ring = (struct completion_ring *)context;
    aio->ring = ring->magic == RING_MAGIC && ring->incompatible_features == 0 ? ring : NULL;
    for (enum io_op op = IO_READ; op < ENGINE_OPS; op++)
        aio->opcodes[op] = opcode_of(op, setup);
    aio->blocks = memory_zeroed(setup->depth, sizeof *aio->blocks);
    aio->block_list = memory_zeroed(setup->depth, sizeof(struct iocb *));
    aio->events = memory_zeroed(setup->depth, sizeof *aio->events);
    for (unsigned i = 0; i < setup->depth; i++)
        aio->block_list[i] = &aio->blocks[i];
    return &aio->engine;
}

#endif
