#include "engine/engine.h"

#if defined(__linux__)

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/memory.h"
#include "engine/ring.h"

/* Spelled out, since the running kernel may be newer than the headers. */
enum {
    SETUP_SUBMIT_ALL = 1 << 7,     /* 5.18 */
    SETUP_COOP_TASKRUN = 1 << 8,   /* 5.19 */
    SETUP_BIG_ENTRIES = 3 << 10,   /* 5.19: SQE128 and CQE32 */
    SETUP_SINGLE_ISSUER = 1 << 12, /* 6.0 */
    SETUP_DEFER_TASKRUN = 1 << 13, /* 6.1 */
    SETUP_NO_SQARRAY = 1 << 16,    /* 6.6 */
    FEATURE_EXT_ARG = 1 << 8,      /* 5.11 */
    ENTER_EXT_ARG = 1 << 3,
    ENTER_REGISTERED_RING = 1 << 4,
    REGISTER_RING_FDS = 20, /* 5.18 */
};

struct wait_argument {
    uint64_t signal_mask;
    uint32_t signal_mask_size, reserved;
    uint64_t timeout;
};

struct ring_registration {
    uint32_t index, reserved;
    uint64_t fd;
};

static long ring_register(const struct ring *ring, unsigned what, const void *items, unsigned count)
{
    return syscall(SYS_io_uring_register, ring->fd, what, items, count);
}

static int create_with(unsigned flags, unsigned entries, struct io_uring_params *params)
{
    /* The kernel frees the last test's rings in its own time, and counts them until then. */
    for (int tries = 1;; tries++) {
        *params = (struct io_uring_params){.flags = flags};
        int fd = (int)syscall(SYS_io_uring_setup, entries, params);
        if (fd >= 0 || errno != ENOMEM || tries == 5)
            return fd;
        clock_sleep(25 * NS_PER_MS);
    }
}

static int create(unsigned required, unsigned entries, struct io_uring_params *params)
{
    static const unsigned newest_first[] = {SETUP_NO_SQARRAY,
                                            SETUP_DEFER_TASKRUN | SETUP_SINGLE_ISSUER,
                                            SETUP_COOP_TASKRUN, SETUP_SUBMIT_ALL};
    for (size_t dropped = 0;; dropped++) {
        unsigned flags = required;
        for (size_t i = dropped; i < COUNT_OF(newest_first); i++)
            flags |= newest_first[i];
        int fd = create_with(flags, entries, params);
        if (fd >= 0 || errno != EINVAL || flags == required)
            return fd;
    }
}

static void *map_part(const struct ring *ring, size_t size, off_t part)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, ring->fd, part);
    return memory == MAP_FAILED ? NULL : memory;
}

static void *queue_field(const struct ring *ring, uint32_t offset)
{
    return (char *)ring->queues + offset;
}

static bool map_queues(struct ring *ring, const struct io_uring_params *params)
{
    ring->sqes_size = params->sq_entries * sizeof *ring->sqes << ring->entry_shift;
    ring->queues_size = (size_t)max_u64(
        params->sq_off.array + params->sq_entries * sizeof(unsigned),
        params->cq_off.cqes + (params->cq_entries * sizeof *ring->cqes << ring->entry_shift));
    if (!(ring->queues = map_part(ring, ring->queues_size, IORING_OFF_SQ_RING)) ||
        !(ring->sqes = map_part(ring, ring->sqes_size, IORING_OFF_SQES)))
        return false;
    ring->sq_tail = queue_field(ring, params->sq_off.tail);
    ring->cq_head = queue_field(ring, params->cq_off.head);
    ring->cq_tail = queue_field(ring, params->cq_off.tail);
    ring->cqes = queue_field(ring, params->cq_off.cqes);
    ring->sq_mask = params->sq_entries - 1;
    ring->cq_mask = params->cq_entries - 1;
    unsigned *order = queue_field(ring, params->sq_off.array);
    for (unsigned i = 0; i < params->sq_entries && !(params->flags & SETUP_NO_SQARRAY); i++)
        order[i] = i;
    return true;
}

static void register_resources(struct ring *ring, struct engine *engine)
{
    const struct engine_setup *setup = &engine->setup;
    bool fixed_file = ring->fixed_file =
        !setup->fds_change &&
        ring_register(ring, IORING_REGISTER_FILES, setup->fds, setup->file_count) == 0;
    ring->numbers = memory_zeroed(setup->file_count, sizeof *ring->numbers);
    for (unsigned i = 0; i < setup->file_count; i++)
        ring->numbers[i] = (int)i;
    ring->files = fixed_file ? ring->numbers : setup->fds;
    for (unsigned i = 0; i <= ring->sq_mask; i++) {
        ring->sqes[i << ring->entry_shift].fd = ring->files[0];
        ring->sqes[i << ring->entry_shift].flags = fixed_file ? IOSQE_FIXED_FILE : 0;
    }
    struct iovec buffers = {setup->buffers, setup->buffers_size};
    ring->fixed_buffers =
        buffers.iov_len && ring_register(ring, IORING_REGISTER_BUFFERS, &buffers, 1) == 0;
    if (buffers.iov_len && !ring->fixed_buffers)
        TEXT_FORMAT(engine->shortfall, "io_uring could not register its buffers (%s)",
                    errno == ENOMEM         ? "they pass the memlock limit; raise it with ulimit -l"
                    : buffers.iov_len > GIB ? "they pass 1 GiB a worker"
                                            : strerror(errno));
    struct ring_registration self = {.index = UINT32_MAX, .fd = (uint64_t)ring->fd};
    bool registered = ring_register(ring, REGISTER_RING_FDS, &self, 1) == 1;
    ring->enter_fd = registered ? (int)self.index : ring->fd;
    ring->enter_flags = IORING_ENTER_GETEVENTS | (registered ? ENTER_REGISTERED_RING : 0);
}

static bool cannot_create(int code, struct error *error)
{
    error_set(error, ERROR_REFUSED, code, "io_uring is not available");
    if (code == EPERM)
        error_append(error, " (a seccomp filter or kernel.io_uring_disabled forbids it)");
    else if (code == ENOSYS || code == EINVAL)
        error_append(error, " (the kernel lacks it, or a seccomp filter hides it)");
    else if (code == ENOMEM)
        error_append(error, " (the memlock limit is too low; raise it with ulimit -l)");
    return false;
}

bool ring_open(struct ring *ring, struct engine *engine, bool big_entries, struct error *error)
{
    const struct engine_setup *setup = &engine->setup;
    unsigned required =
        (setup->poll ? IORING_SETUP_IOPOLL : 0U) | (big_entries ? SETUP_BIG_ENTRIES : 0U);
    struct io_uring_params params;
    *ring = (struct ring){.entry_shift = big_entries,
                          .polled = setup->poll,
                          .submit_batch = setup->submit_batch ? setup->submit_batch : UINT_MAX};
    if ((ring->fd = create(required, setup->depth, &params)) < 0)
        return cannot_create(errno, error);
    if (!(params.features & FEATURE_EXT_ARG)) {
        error_set(error, ERROR_REFUSED, 0, "io_uring is too old: Linux 5.11 or later is needed");
    } else if (!map_queues(ring, &params)) {
        error_set(error, ERROR_REFUSED, errno, "cannot map io_uring's queues");
    } else {
        register_resources(ring, engine);
        return true;
    }
    ring_close(ring);
    return false;
}

void ring_close(struct ring *ring)
{
    /* At once, so that the next test's buffers fit under the memlock limit. */
    if (ring->fixed_buffers)
        ring_register(ring, IORING_UNREGISTER_BUFFERS, NULL, 0);
    /* A closed ring keeps its files for a while, and their file system would stay busy. */
    if (ring->fixed_file)
        ring_register(ring, IORING_UNREGISTER_FILES, NULL, 0);
    if (ring->sqes)
        munmap(ring->sqes, ring->sqes_size);
    if (ring->queues)
        munmap(ring->queues, ring->queues_size);
    close(ring->fd);
    free(ring->numbers);
}

int ring_submit_batches(struct ring *ring)
{
    while (ring->unsubmitted > ring->submit_batch) {
        long taken = linux_call(SYS_io_uring_enter, ring->enter_fd, (long)ring->submit_batch, 0,
                                (long)(ring->enter_flags & ~IORING_ENTER_GETEVENTS), 0, 0);
        if (ring_has_broken(taken))
            return (int)taken;
        ring->unsubmitted -= taken > 0 ? (unsigned)taken : 0;
    }
    return 0;
}

long ring_enter_until(const struct ring *ring, uint64_t wait_ns)
{
    int64_t timeout[2] = {(int64_t)(wait_ns / NS_PER_S), (int64_t)(wait_ns % NS_PER_S)};
    struct wait_argument argument = {.timeout = (uintptr_t)timeout};
    return linux_call(SYS_io_uring_enter, ring->enter_fd, (long)ring->unsubmitted, 1,
                      (long)(ring->enter_flags | ENTER_EXT_ARG), (long)&argument, sizeof argument);
}

#endif
