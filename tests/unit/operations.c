/* Operations, their shares in a mix, and the file that each engine sends an I/O to. */
#include <errno.h>
#include <unistd.h>

#include "check.h"
#include "engine/engine.h"
#include "load/load_spec.h"
#include "phase/generators/operations.h"

static void what_is_not_known_counts_as_writing(void)
{
    CHECK(load_spec_writes(&(struct load_spec){0}));
    CHECK(job_writes(&(struct job){0}));
    CHECK(io_op_traits(IO_OTHER + 1)->changes_target);
    for (uint32_t pct = 0; pct <= 100; pct++)
        CHECK_EQUAL(mix_changes_target(mix_of_reads(pct)), pct < 100);
}

static void draws_follow_the_shares(void)
{
    for (uint32_t pct = 0; pct <= 100; pct++) {
        struct job job = {.load.mix = mix_of_reads(pct)};
        struct operations operations = operations_of(&job);
        uint32_t drawn[MIX_OPS] = {0};
        for (uint32_t draw = 0; draw < OPERATION_DRAWS; draw++)
            drawn[operations_pick(operations, (uint16_t)draw)]++;
        FOR_EACH_MIX_OP (op)
            CHECK_NEAR(drawn[op], mix_pct(job.load.mix, op) / 100.0 * OPERATION_DRAWS, 0.001);
    }
    for (enum io_op op = IO_READ; op < DRAWN_OPS; op++) {
        CHECK_EQUAL(operations_pick(operations_only(op), 0), op);
        CHECK_EQUAL(operations_pick(operations_only(op), UINT16_MAX), op);
    }
}

static int32_t result_of(struct engine *engine, struct io io)
{
    struct io *slot = engine->setup.io_slots, *done;
    int finished = 0;
    *slot = io;
    for (unsigned count = 1; finished == 0; count = 0)
        finished = engine->exchange(engine, &slot, count, ENGINE_WAIT_FOREVER, &done);
    CHECK_EQUAL(finished, 1);
    return slot->result;
}

static void perform(struct engine *engine, struct io io)
{
    CHECK_EQUAL(result_of(engine, io), io.length);
}

static void each_io_goes_to_its_file(void)
{
    static const enum engine_kind kinds[] = {ENGINE_SYNC, ENGINE_URING, ENGINE_AIO};
    static char buffer[512];
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        FILE *files[] = {tmpfile(), tmpfile()};
        int fds[] = {fileno(files[0]), fileno(files[1])};
        struct io slot;
        struct engine_setup setup = {.fds = fds,
                                     .file_count = 2,
                                     .writable = true,
                                     .workers = 1,
                                     .depth = 1,
                                     .record_max = sizeof buffer,
                                     .io_slots = &slot,
                                     .buffers = buffer,
                                     .buffers_size = sizeof buffer};
        struct engine *engine = engine_open(kinds[i], &setup, &(struct error){0});
        /* A system may lack or forbid the others. */
        CHECK(engine || kinds[i] != ENGINE_SYNC);
        for (uint32_t file = 0; engine && file < 2; file++) {
            buffer[0] = (char)('a' + file);
            perform(engine, (struct io){.op = IO_WRITE, .file = file, .length = 1});
            perform(engine, (struct io){.op = IO_FLUSH, .file = file});
        }
        for (uint32_t file = 0; engine && file < 2; file++) {
            char stored = 0;
            perform(engine, (struct io){.op = IO_READ, .file = file, .length = 1});
            CHECK(pread(fds[file], &stored, 1, 0) == 1 && stored == buffer[0]);
            CHECK_EQUAL(stored, 'a' + file);
        }
        if (engine)
            engine->close(engine);
        fclose(files[0]);
        fclose(files[1]);
    }
}

/* It refuses a class that does not exist, which shows that it was told. */
static void the_kernel_sees_the_priority_of_each_read_and_write(void)
{
    static const enum engine_kind kinds[] = {ENGINE_URING, ENGINE_AIO};
    static char buffer[512];
    const uint16_t wrong = priority_of(IO_CLASS_IDLE + 2, 0), idle = priority_of(IO_CLASS_IDLE, 0);
    for (size_t i = 0; engine_exists(ENGINE_URING) && i < COUNT_OF(kinds); i++) {
        FILE *file = tmpfile();
        int fd = fileno(file);
        struct io slot;
        struct engine_setup setup = {.fds = &fd,
                                     .file_count = 1,
                                     .priorities = true,
                                     .depth = 1,
                                     .io_slots = &slot,
                                     .buffers = buffer,
                                     .buffers_size = sizeof buffer};
        struct engine *engine = engine_open(kinds[i], &setup, &(struct error){0});
        for (enum io_op op = IO_READ; engine && op < DRAWN_OPS; op++) {
            perform(engine, (struct io){.op = IO_WRITE, .length = 1, .priority = idle});
            CHECK(result_of(engine, (struct io){.op = op, .length = 1, .priority = wrong}) ==
                  -EINVAL);
            perform(engine, (struct io){.op = IO_FLUSH, .priority = wrong});
            perform(engine, (struct io){.op = op, .length = 1});
        }
        if (engine)
            engine->close(engine);
        fclose(file);
    }
}

int main(void)
{
    RUN(what_is_not_known_counts_as_writing);
    RUN(draws_follow_the_shares);
    RUN(each_io_goes_to_its_file);
    RUN(the_kernel_sees_the_priority_of_each_read_and_write);
    return check_summary();
}
