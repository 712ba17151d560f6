/*
 * The floor: the system calls of 4 KiB random reads and nothing else, with no clock and no
 * statistics. It sets its ring up as rawio does, so that the kernel's work is the same.
 *
 *     floor PATH DEPTH COUNT [timed]    prints I/Os a second; depth 1 is pread
 *
 * It calls the C library, as any such loop would. With `timed` it enters the kernel in line and
 * reads the cycle counter after each call, which is the least that measuring latency can cost.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "engine/ring.h"
#include "engine/sync.h"
#include "process/process.h"

#define RECORD 4096
#define OFFSET_MASK ((GIB - 1) & ~(uint64_t)(RECORD - 1))

static volatile uint64_t last_reading;

static ALWAYS_INLINE bool read_plainly(const struct engine_setup *setup, uint64_t count, bool timed)
{
    int fd = setup->fds[0];
    char *buffer = setup->buffers;
    for (uint64_t offset = 0; count > 0; count--, offset += GOLDEN_GAMMA) {
        if ((timed ? sync_transfer(fd, IO_READ, buffer, RECORD, offset & OFFSET_MASK)
                   : pread(fd, buffer, RECORD, (off_t)(offset & OFFSET_MASK))) != RECORD)
            return false;
        if (timed)
            last_reading = cycle_counter();
    }
    return true;
}

static ALWAYS_INLINE bool read_in_batches(const struct engine_setup *setup, struct ring ring,
                                          uint64_t count, bool timed)
{
    unsigned tail = 0, depth = setup->depth;
    for (uint64_t offset = 0; count >= depth; count -= depth) {
        for (size_t i = 0; i < depth; i++, offset += GOLDEN_GAMMA) {
            struct io_uring_sqe *entry = &ring.sqes[tail++ & ring.sq_mask];
            entry->opcode = IORING_OP_READ_FIXED;
            entry->off = offset & OFFSET_MASK;
            entry->addr = (uintptr_t)setup->buffers + i * RECORD;
            entry->len = RECORD;
        }
        atomic_store_explicit(ring.sq_tail, tail, memory_order_release);
        long taken = timed ? linux_call(SYS_io_uring_enter, ring.enter_fd, depth, depth,
                                        ring.enter_flags, 0, 0)
                           : syscall(SYS_io_uring_enter, ring.enter_fd, depth, depth,
                                     ring.enter_flags, NULL, 0L);
        if (taken != (long)depth || ring.cqes[(tail - 1) & ring.cq_mask].res != RECORD)
            return false;
        if (timed)
            last_reading = cycle_counter();
        atomic_store_explicit(ring.cq_head, tail, memory_order_release);
    }
    return true;
}

static ALWAYS_INLINE bool read_all(const struct engine_setup *setup, const struct ring *ring,
                                   uint64_t count, bool timed)
{
    return setup->depth == 1 ? read_plainly(setup, count, timed)
                             : read_in_batches(setup, *ring, count, timed);
}

int main(int argc, char **argv)
{
    struct error error = {.message = "usage: floor PATH DEPTH COUNT [timed]"};
    int fd = -1;
    struct engine engine = {.setup = {.fds = &fd, .file_count = 1}};
    struct engine_setup *setup = &engine.setup;
    struct ring ring = {0};
    uint64_t depth = 0, count = 0;
    bool ok = argc >= 4 && parse_count(argv[2], &depth, &error) &&
              parse_count(argv[3], &count, &error) && (fd = open(argv[1], O_RDONLY)) >= 0;
    setup->depth = (unsigned)depth;
    setup->buffers_size = (size_t)depth * RECORD;
    ok = ok && (setup->buffers = process_map_buffers(setup->buffers_size, &error)) &&
         (depth == 1 || ring_open(&ring, &engine, false, &error));
    uint64_t start = clock_now();
    if (ok &&
        !(argc > 4 ? read_all(setup, &ring, count, true) : read_all(setup, &ring, count, false)))
        ok = FAIL(&error, ERROR_FAILED, "a read failed");
    if (ok)
        printf("%.0f\n", (double)count / seconds_from_ns(clock_now() - start));
    else
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
