/* What the NVMe engine sends and refuses. tests/vm/test_nvme.py has it talk to a controller. */
#include "check.h"

#if defined(__linux__)

#include <fcntl.h>
#include <unistd.h>

#include "engine/nvme.h"

static char buffers[65536];
static struct io io_slot;

static struct engine_setup namespace_on(int fd)
{
    static int only;
    only = fd;
    return (struct engine_setup){.fds = &only,
                                 .file_count = 1,
                                 .depth = 1,
                                 .io_slots = &io_slot,
                                 .buffers = buffers,
                                 .buffers_size = sizeof buffers,
                                 .nvme_namespace = 7,
                                 .logical_block = 4096,
                                 .max_transfer = 16384};
}

static void commands_cover_an_io_in_parts(void)
{
    struct engine_setup setup = namespace_on(-1);
    struct io io = {.op = IO_WRITE, .offset = 0x5fffffffeULL * 4096, .length = 20480, .buffer = 8};
    struct nvme_command first = nvme_command_for(&setup, &io, 0);
    struct nvme_command last = nvme_command_for(&setup, &io, first.data_length);
    CHECK(first.opcode == NVME_WRITE && first.namespace_id == 7 && first.blocks_less_one == 3);
    CHECK(first.block_high == 5 && first.block_low == 0xfffffffe && first.data_length == 16384);
    CHECK(last.block_high == 6 && last.block_low == 2 && last.blocks_less_one == 0);
    CHECK_EQUAL(last.data, (uintptr_t)buffers + 8 + 16384);
    CHECK_EQUAL(last.data_length, 4096);
}

static void a_status_is_never_a_byte_count(void)
{
    struct io io = {.length = 512, .result = nvme_failure(512)};
    struct error error = {0};
    CHECK(!io_succeeded(&io));
    io_fail(&io, "disk", &error);
    CHECK_CONTAINS(error.message, "0x200");
}

static int32_t result_of(struct engine *engine, struct io io)
{
    struct io *batch = &io_slot;
    io_slot = io;
    CHECK_EQUAL(engine->exchange(engine, &batch, 1, ENGINE_WAIT_FOREVER, &batch), 1);
    return io_slot.result;
}

/* /dev/null answers ENOTTY to whatever is sent, and qemu-user ENOSYS. */
static void forbidden_commands_are_not_sent(void)
{
    struct engine_setup setup = namespace_on(open("/dev/null", O_RDWR));
    struct error error = {0};
    struct engine *engine = nvme_open(&setup, &error);
    if (!CHECK(engine))
        return;
    CHECK_CONTAINS(engine->shortfall, "one part at a time");
    int32_t sent = result_of(engine, (struct io){.op = IO_READ, .length = 4096});
    CHECK(sent == -ENOTTY || sent == -ENOSYS);
    CHECK_EQUAL(result_of(engine, (struct io){.op = IO_WRITE, .length = 4096}), -EBADF);
    CHECK_EQUAL(result_of(engine, (struct io){.op = IO_READ, .length = 0}), -EINVAL);
    CHECK_EQUAL(result_of(engine, (struct io){.op = IO_READ, .length = 512}), -EINVAL);
    CHECK_EQUAL(result_of(engine, (struct io){.offset = 512, .length = 4096}), -EINVAL);
    engine->close(engine);
    close(setup.fds[0]);
}

static void only_an_io_that_was_never_sent_is_tried_again(void)
{
    struct engine_setup setup = namespace_on(open("/dev/null", O_RDWR));
    struct io io = {.op = IO_READ, .length = 4096};
    int32_t sent = nvme_perform(&setup, &io), medium_error = nvme_failure(0x281);
    CHECK_EQUAL(nvme_settle(&setup, &io, nvme_result_with(4096, 0)), 4096);
    CHECK_EQUAL(nvme_settle(&setup, &io, nvme_result_with(4096, -EFAULT)), sent);
    CHECK_EQUAL(nvme_settle(&setup, &io, nvme_result_with(-EFAULT, 0)), sent);
    CHECK_EQUAL(nvme_settle(&setup, &io, nvme_result_with(-EFAULT, 0x281)), medium_error);
    CHECK_EQUAL(nvme_settle(&setup, &io, nvme_result_with(medium_error, -EFAULT)), medium_error);
    CHECK_EQUAL(nvme_settle(&setup, &io, nvme_result_with(4096, -EIO)), -EIO);
    close(setup.fds[0]);
}

static void setups_that_cannot_work_are_refused(void)
{
    struct engine_setup setup = namespace_on(open("/dev/null", O_RDWR));
    struct error error = {0};
    setup.depth = 2;
    CHECK(!nvme_open(&setup, &error) && error.class == ERROR_REFUSED);
    CHECK_CONTAINS(error.message, "-q 1");
    setup.nvme_namespace = 0;
    CHECK(!nvme_open(&setup, &error) && error.class == ERROR_USAGE);
    close(setup.fds[0]);
}

int main(void)
{
    RUN(commands_cover_an_io_in_parts);
    RUN(a_status_is_never_a_byte_count);
    RUN(forbidden_commands_are_not_sent);
    RUN(only_an_io_that_was_never_sent_is_tried_again);
    RUN(setups_that_cannot_work_are_refused);
    return check_summary();
}

#else

#include "engine/engine.h"

static void the_engine_is_linuxs_alone(void)
{
    CHECK(!engine_exists(ENGINE_NVME));
}

int main(void)
{
    RUN(the_engine_is_linuxs_alone);
    return check_summary();
}

#endif
