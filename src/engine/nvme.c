/* The engine for /dev/ngXnY: io_uring passthrough, or the ioctl where that is missing. */
#include "engine/engine.h"

#if defined(__linux__)

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/terms.h"
#include "engine/nvme.h"

#define IOCTL_IO_COMMAND _IOWR('N', 0x43, struct nvme_command)

enum { BLOCKS_PER_COMMAND_MAX = 1 << 16 };

int32_t nvme_perform(const struct engine_setup *setup, const struct io *io)
{
    int32_t objection = nvme_objection(setup, io);
    uint32_t moved = 0;
    if (objection)
        return objection;
    do {
        struct nvme_command command = nvme_command_for(setup, io, moved);
        /* Not ioctl(): C libraries disagree on the type of its request. */
        long answer = syscall(SYS_ioctl, setup->fd, (unsigned long)IOCTL_IO_COMMAND, &command);
        if (UNLIKELY(answer != 0))
            return nvme_failure(answer < 0 ? -errno : (int32_t)answer);
        moved += command.data_length;
    } while (moved < io->length);
    return (int32_t)moved;
}

uint64_t nvme_commands_per_slot(const struct engine_setup *setup)
{
    uint64_t slot_size = max_u64(setup->buffers_size / setup->depth, 1);
    return round_up(slot_size, setup->max_transfer) / setup->max_transfer;
}

static int ioctl_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                          uint64_t wait_ns, struct io **done)
{
    (void)wait_ns;
    for (unsigned i = 0; i < count; i++) {
        done[i] = batch[i];
        done[i]->result = nvme_perform(&engine->setup, done[i]);
    }
    return (int)count;
}

static void ioctl_close(struct engine *engine)
{
    free(engine);
}

static struct engine *ioctl_open(const struct engine_setup *setup)
{
    struct engine *engine = memory_zeroed(1, sizeof *engine);
    *engine = (struct engine){.exchange = ioctl_exchange, .close = ioctl_close, .setup = *setup};
    if (nvme_commands_per_slot(setup) > 1)
        TEXT_FORMAT(engine->shortfall,
                    "without io_uring passthrough, a record over %u bytes goes to the controller "
                    "one part at a time",
                    setup->max_transfer);
    return engine;
}

static bool describes_a_namespace(const struct engine_setup *setup)
{
    uint32_t block = setup->logical_block, most = setup->max_transfer;
    return setup->nvme_namespace != 0 && __builtin_popcount(block) == 1 && most >= block &&
           most % block == 0 && most / block <= BLOCKS_PER_COMMAND_MAX;
}

struct engine *nvme_open(const struct engine_setup *setup, struct error *error)
{
    if (!describes_a_namespace(setup)) {
        error_set(error, ERROR_USAGE, 0,
                  "the nvme engine needs an NVMe character node, such as /dev/ng0n1");
        return NULL;
    }
    struct error no_ring = {0};
    struct engine *engine = nvme_ring_open(setup, &no_ring);
    if (engine)
        return engine;
    if (setup->depth == 1 && !setup->poll)
        return ioctl_open(setup);
    *error = no_ring;
    error_append(error, "; without it, an NVMe character node ");
    if (setup->poll)
        error_append(error, "cannot be polled: leave out %s", term(TERM_POLL));
    else
        error_append(error, "takes one I/O at a time from each worker: use %s 1 and a larger %s",
                     term(TERM_DEPTH), term(TERM_WORKERS));
    return NULL;
}

#endif
