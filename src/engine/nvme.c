/* The engine for /dev/ngXnY: io_uring passthrough, or the ioctl where that is missing. */
#include "engine/engine.h"

#if defined(__linux__)

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/terms.h"
#include "engine/nvme.h"
#include "engine/ring.h"
#include "engine/sync.h"

#define IOCTL_IO_COMMAND _IOWR('N', 0x43, struct nvme_command)

enum { BLOCKS_PER_COMMAND_MAX = 1 << 16 };

int32_t nvme_perform(const struct engine_setup *setup, const struct io *io)
{
    int32_t objection = nvme_objection(setup, io);
    uint32_t moved = 0;
    if (objection)
        return objection;
    if (io->op == IO_TRIM)
        return sync_perform(setup, io);
    do {
        struct nvme_command command = nvme_command_for(setup, io, moved);
        /* Not ioctl(): C libraries disagree on the type of its request. */
        long answer =
            syscall(SYS_ioctl, engine_fd(setup, io), (unsigned long)IOCTL_IO_COMMAND, &command);
        if (UNLIKELY(answer != 0))
            return nvme_failure(answer < 0 ? -errno : (int32_t)answer);
        moved += command.data_length;
    } while (moved < io->length);
    return (int32_t)moved;
}

/* How many commands it takes to fill one I/O slot's buffer; at least 1. */
static uint64_t commands_per_slot(const struct engine_setup *setup)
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
    if (commands_per_slot(setup) > 1)
        TEXT_FORMAT(engine->shortfall,
                    "without io_uring passthrough, a record over %u bytes goes to the controller "
                    "one part at a time",
                    setup->max_transfer);
    return engine;
}

#define RING_IO_COMMAND _IOWR('N', 0x80, struct nvme_command)

enum {
    OPCODE_URING_CMD = 46,
    ENTRY_REQUEST_AT = 8,
    ENTRY_COMMAND_AT = 48,
    NO_SUCH_REQUEST = 0,
    /*
     * Just under the driver's queue of 1023. The kernel hands any more to helper threads, which
     * adds no depth at the device; they wait in the backlog instead.
     */
    MOST_PARTS = 1000
};

struct progress {
    uint32_t sent;    /* bytes */
    uint32_t pending; /* commands */
    int32_t result;
};

/*
 * An I/O beyond the controller's transfer limit goes as several commands at once, as the block
 * layer would send it, and ends when the last of them does.
 */
struct nvme_ring {
    struct engine engine;
    struct ring ring;
    struct progress *progress; /* by I/O slot */
    struct io *parts;          /* one for each command in flight; its tag is the I/O slot */
    struct io **idle;          /* a stack of the parts not in flight */
    unsigned idle_count;
    uint32_t *backlog; /* a circle of the I/O slots that have commands to send, oldest first */
    unsigned backlog_head, backlog_tail;
};

_Static_assert((MOST_DEPTH & (MOST_DEPTH - 1)) == 0, "the backlog's counters wrap at 2^32");

static void fill_entry(struct ring *ring, uint32_t request, const struct nvme_command *command,
                       struct io *part)
{
    struct io_uring_sqe *entry = ring_next_entry(ring);
    entry->opcode = OPCODE_URING_CMD;
    entry->fd = ring->files[part->file];
    entry->user_data = (uintptr_t)part;
    memcpy((char *)entry + ENTRY_REQUEST_AT, &request, sizeof request);
    memcpy((char *)entry + ENTRY_COMMAND_AT, command, sizeof *command);
}

/* False if the I/O has ended already. */
static bool admit(struct nvme_ring *nvme, struct io *io)
{
    const struct engine_setup *setup = &nvme->engine.setup;
    /* Some kernels cannot poll for a command that has no data. */
    if (UNLIKELY(nvme_objection(setup, io) || io->op == IO_TRIM ||
                 (setup->poll && !io_op_traits(io->op)->moves_data))) {
        io->result = nvme_perform(setup, io);
        return false;
    }
    uint32_t io_slot = (uint32_t)(io - setup->io_slots);
    nvme->progress[io_slot] = (struct progress){.result = (int32_t)io->length};
    nvme->backlog[nvme->backlog_tail++ % MOST_DEPTH] = io_slot;
    return true;
}

static void send_backlog(struct nvme_ring *nvme)
{
    const struct engine_setup *setup = &nvme->engine.setup;
    while (nvme->backlog_head != nvme->backlog_tail && nvme->idle_count > 0) {
        uint32_t io_slot = nvme->backlog[nvme->backlog_head % MOST_DEPTH];
        const struct io *io = &setup->io_slots[io_slot];
        struct progress *progress = &nvme->progress[io_slot];
        struct nvme_command command = nvme_command_for(setup, io, progress->sent);
        struct io *part = nvme->idle[--nvme->idle_count];
        part->tag = io_slot;
        part->file = io->file;
        fill_entry(&nvme->ring, (uint32_t)RING_IO_COMMAND, &command, part);
        progress->pending++;
        progress->sent += command.data_length;
        nvme->backlog_head += progress->sent == io->length;
    }
}

/* Takes back the commands that have ended, and returns how many I/Os ended with them. */
static unsigned collect(struct nvme_ring *nvme, struct io **done)
{
    struct io **parts = nvme->idle + nvme->idle_count;
    unsigned reaped = ring_reap(&nvme->ring, parts), ended = 0;
    nvme->idle_count += reaped;
    for (unsigned i = 0; i < reaped; i++) {
        struct io *io = &nvme->engine.setup.io_slots[parts[i]->tag];
        struct progress *progress = &nvme->progress[parts[i]->tag];
        progress->result = nvme_result_with(progress->result, parts[i]->result);
        if (--progress->pending == 0 && progress->sent == io->length) {
            io->result = nvme_settle(&nvme->engine.setup, io, progress->result);
            done[ended++] = io;
        }
    }
    return ended;
}

static int ring_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                         uint64_t wait_ns, struct io **done)
{
    struct nvme_ring *nvme = (struct nvme_ring *)engine;
    unsigned ended = 0;
    for (unsigned i = 0; i < count; i++)
        if (!admit(nvme, batch[i]))
            done[ended++] = batch[i];
    do {
        send_backlog(nvme);
        int failure = ring_enter(&nvme->ring, ended ? 0 : wait_ns);
        if (UNLIKELY(failure))
            return failure;
        ended += collect(nvme, done + ended);
    } while (ended == 0 && wait_ns == ENGINE_WAIT_FOREVER);
    return (int)ended;
}

/* Only the NVMe driver answers an unknown request with ENOTTY, and it sends the device nothing. */
static bool reaches_the_driver(struct ring *ring, struct error *error)
{
    struct io probe = {0}, *answered;
    int failure;
    fill_entry(ring, NO_SUCH_REQUEST, &(struct nvme_command){0}, &probe);
    do
        failure = ring_enter(ring, ENGINE_WAIT_FOREVER);
    while (!failure && ring_reap(ring, &answered) == 0);
    if (!failure && probe.result == -ENOTTY)
        return true;
    return FAIL_ERRNO(error, ERROR_REFUSED, failure ? -failure : -probe.result,
                      "io_uring does not pass NVMe commands through here");
}

static void nvme_ring_close(struct engine *engine)
{
    struct nvme_ring *nvme = (struct nvme_ring *)engine;
    ring_close(&nvme->ring);
    free(nvme->progress);
    free(nvme->parts);
    free(nvme->idle);
    free(nvme->backlog);
    free(nvme);
}

static struct engine *nvme_ring_open(const struct engine_setup *setup, struct error *error)
{
    unsigned parts = (unsigned)min_u64(setup->depth * commands_per_slot(setup), MOST_PARTS);
    /* No registered buffers: older kernels refuse passthrough to part of a large one. */
    struct engine shape = {.setup = {.fds = setup->fds,
                                     .file_count = setup->file_count,
                                     .poll = setup->poll,
                                     .depth = parts}};
    struct ring ring;
    if (!ring_open(&ring, &shape, true, error))
        return NULL;
    if (!reaches_the_driver(&ring, error)) {
        ring_close(&ring);
        return NULL;
    }
    struct nvme_ring *nvme = memory_zeroed(1, sizeof *nvme);
    *nvme = (struct nvme_ring){
        .engine = {.exchange = ring_exchange, .close = nvme_ring_close, .setup = *setup},
        .ring = ring,
        .progress = memory_zeroed(setup->depth, sizeof(struct progress)),
        .parts = memory_zeroed(parts, sizeof(struct io)),
        .idle = memory_zeroed(parts, sizeof(struct io *)),
        .backlog = memory_zeroed(MOST_DEPTH, sizeof(uint32_t)),
    };
    for (; nvme->idle_count < parts; nvme->idle_count++)
        nvme->idle[nvme->idle_count] = &nvme->parts[nvme->idle_count];
    return &nvme->engine;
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
