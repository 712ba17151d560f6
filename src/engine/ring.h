/* An io_uring instance, shared by the uring and nvme engines. Linux only. */
#ifndef RAWIO_ENGINE_RING_H
#define RAWIO_ENGINE_RING_H

#include <linux/io_uring.h>
#include <stdatomic.h>

#include "engine/engine.h"
#include "engine/linux_call.h"

struct ring {
    int fd;
    int enter_fd; /* the registered index, where the kernel has that */
    unsigned enter_flags;
    unsigned entry_shift; /* 1 for the double-sized entries that NVMe commands need */
    unsigned sq_mask, cq_mask;
    unsigned sq_next; /* the tail, once ring_enter() has published it */
    unsigned unsubmitted, submit_batch;
    atomic_uint *sq_tail, *cq_head, *cq_tail;
    struct io_uring_sqe *sqes;
    struct io_uring_cqe *cqes;
    const int *files; /* what an entry's fd must be, for each of the engine's files */
    int *numbers;     /* the same, if they are registered */
    bool polled;
    bool fixed_file;
    bool fixed_buffers; /* the engine's buffers are registered, as index 0 */
    void *queues;
    size_t queues_size, sqes_size;
};

/*
 * Every entry starts zeroed, but aimed at the engine's first file. If the buffers cannot be
 * registered, the engine's shortfall says why. After a failure there is nothing to close.
 */
bool ring_open(struct ring *ring, struct engine *engine, bool big_entries, struct error *error);
void ring_close(struct ring *ring);

/* The next entry to fill. It holds what its last use left. */
static inline struct io_uring_sqe *ring_next_entry(struct ring *ring)
{
    ring->unsubmitted++;
    return &ring->sqes[(ring->sq_next++ & ring->sq_mask) << ring->entry_shift];
}

static ALWAYS_INLINE bool ring_has_broken(long taken)
{
    return UNLIKELY(taken < 0) && taken != -EINTR && taken != -ETIME && taken != -EAGAIN;
}

/* Submits whole batches until only the last is left. Returns 0 or -errno. */
int ring_submit_batches(struct ring *ring);

long ring_enter_until(const struct ring *ring, uint64_t wait_ns);

/* Submits what was filled, and waits up to wait_ns for one completion. Returns 0 or -errno. */
static ALWAYS_INLINE int ring_enter(struct ring *ring, uint64_t wait_ns)
{
    /* Release: the entries are written before the kernel can see the new tail. */
    atomic_store_explicit(ring->sq_tail, ring->sq_next, memory_order_release);
    int failure = ring->unsubmitted > ring->submit_batch ? ring_submit_batches(ring) : 0;
    if (UNLIKELY(failure))
        return failure;
    /* A polled ring takes no time-out: it looks once, and the caller comes back. */
    bool forever = wait_ns == ENGINE_WAIT_FOREVER, timed = !forever && wait_ns && !ring->polled;
    do {
        long taken = timed ? ring_enter_until(ring, wait_ns)
                           : linux_call(SYS_io_uring_enter, ring->enter_fd, (long)ring->unsubmitted,
                                        forever, (long)ring->enter_flags, 0, 0);
        if (ring_has_broken(taken))
            return (int)taken;
        ring->unsubmitted -= taken > 0 ? (unsigned)taken : 0;
    } while (UNLIKELY(ring->unsubmitted > 0));
    return 0;
}

/* Takes what has finished. An entry's user_data is its struct io, which gets the raw result. */
static inline unsigned ring_reap(struct ring *ring, struct io **done)
{
    const struct io_uring_cqe *cqes = ring->cqes;
    unsigned mask = ring->cq_mask, shift = ring->entry_shift;
    unsigned head = atomic_load_explicit(ring->cq_head, memory_order_relaxed);
    /* Acquire: the kernel wrote the entries before it moved the tail. */
    unsigned count = atomic_load_explicit(ring->cq_tail, memory_order_acquire) - head;
    for (unsigned i = 0; i < count; i++) {
        const struct io_uring_cqe *entry = &cqes[((head + i) & mask) << shift];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands our pointer back */
        struct io *io = done[i] = (struct io *)(uintptr_t)entry->user_data;
        io->result = entry->res;
    }
    /* Release: the kernel may reuse the entries only after we have read them. */
    atomic_store_explicit(ring->cq_head, head + count, memory_order_release);
    return count;
}

#endif
