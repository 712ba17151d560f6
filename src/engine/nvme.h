/* NVMe commands as Linux passes them through, for both of the engine's ways to send them. */
#ifndef RAWIO_ENGINE_NVME_H
#define RAWIO_ENGINE_NVME_H

#include <errno.h>

#include "base/arith.h"
#include "engine/engine.h"

enum { NVME_FLUSH = 0, NVME_WRITE = 1, NVME_READ = 2 };

/* In the word that holds the count of blocks. */
#define NVME_FORCE_UNIT_ACCESS (UINT32_C(1) << 30)

/* The kernel's nvme_passthru_cmd and nvme_uring_cmd, which older headers lack. */
struct nvme_command {
    uint8_t opcode, flags;
    uint16_t reserved;
    uint32_t namespace_id, dwords_2_3[2];
    uint64_t metadata, data;
    uint32_t metadata_length, data_length;
    uint32_t block_low, block_high, blocks_less_one, dwords_13_15[3];
    uint32_t timeout_ms, result;
};

_Static_assert(sizeof(struct nvme_command) == 72, "the size is part of the ioctl's number");

/*
 * 0, or the -errno that a block node would give. Nothing else makes these checks: root's commands
 * ignore the open mode, and a command cannot express part of a block, or none.
 */
static inline int32_t nvme_objection(const struct engine_setup *setup, const struct io *io)
{
    if (io->op == IO_FLUSH)
        return 0;
    if (io->op >= MIX_OPS || (io_op_traits(io->op)->changes_target && !setup->writable))
        return -EBADF;
    return io->length == 0 || (io->offset | io->length) & (setup->logical_block - 1) ? -EINVAL : 0;
}

/* The command for as much of the I/O, from `start` bytes in, as the controller takes at once. */
static inline struct nvme_command nvme_command_for(const struct engine_setup *setup,
                                                   const struct io *io, uint32_t start)
{
    if (io->op == IO_FLUSH)
        return (struct nvme_command){.opcode = NVME_FLUSH, .namespace_id = setup->nvme_namespace};
    static const uint8_t opcodes[] = {NVME_READ, NVME_WRITE};
    _Static_assert(COUNT_OF(opcodes) == DRAWN_OPS,
                   "each operation that moves data needs its command");
    int shift = __builtin_ctz(setup->logical_block);
    uint32_t length = (uint32_t)min_u64(io->length - start, setup->max_transfer);
    uint64_t block = (io->offset + start) >> shift;
    uint32_t durable = io->op == IO_WRITE && setup->force_unit_access ? NVME_FORCE_UNIT_ACCESS : 0;
    return (struct nvme_command){.opcode = opcodes[io->op],
                                 .namespace_id = setup->nvme_namespace,
                                 .data = (uintptr_t)(setup->buffers + io->buffer + start),
                                 .data_length = length,
                                 .block_low = (uint32_t)block,
                                 .block_high = (uint32_t)(block >> 32),
                                 .blocks_less_one = ((length >> shift) - 1) | durable};
}

/* A non-zero answer as an I/O's result. Positive is the device's status, never a byte count. */
static inline int32_t nvme_failure(int32_t answer)
{
    if (answer > 0)
        return IO_DEVICE_STATUS - answer;
    /* The driver's word for a command that it gave up on; no signal is involved. */
    return answer == -EINTR ? -ECANCELED : answer;
}

/* Does one I/O through the ioctl, and returns its result. */
int32_t nvme_perform(const struct engine_setup *setup, const struct io *io);

/* An I/O's result once another of its commands has answered. Other failures outrank EFAULT. */
static inline int32_t nvme_result_with(int32_t so_far, int32_t answer)
{
    return UNLIKELY(answer != 0) && (so_far >= 0 || so_far == -EFAULT) ? nvme_failure(answer)
                                                                       : so_far;
}

/*
 * EFAULT means that the kernel could not map the buffer, and sent the device nothing. Linux 6.1's
 * io_uring very rarely says so of a sound buffer, so the I/O gets one more try, by the ioctl.
 */
static inline int32_t nvme_settle(const struct engine_setup *setup, const struct io *io,
                                  int32_t result)
{
    return UNLIKELY(result == -EFAULT) ? nvme_perform(setup, io) : result;
}

#endif
