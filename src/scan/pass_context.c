#include "scan/pass_context.h"

#include <string.h>

#include "base/clock.h"
#include "base/units.h"

static unsigned char *buffer_of(const struct pass_context *scan, const struct io *io)
{
    return (unsigned char *)scan->engine->setup.buffers + io->buffer;
}

void pass_prepare(const struct pass_context *scan, struct io *io, enum io_op op, struct span span)
{
    io->op = op;
    io->offset = span.offset;
    io->length = (uint32_t)span.length;
    if (op == IO_WRITE && scan->pass->zeros)
        memset(buffer_of(scan, io), 0, io->length);
    else if (op == IO_WRITE)
        data_fill(buffer_of(scan, io), io->length, io->offset, &scan->pass->stamp);
    else
        data_spoil(buffer_of(scan, io), io->length);
}

static void aim_at_file(const struct pass *pass, struct io *io)
{
    io->file = (uint32_t)(io->offset / pass->file_stride);
    io->offset %= pass->file_stride;
}

bool pass_fail(const struct pass_context *scan, struct io io)
{
    if (!scan->pass->file_stride)
        return io_fail(&io, scan->target->facts.path, scan->error);
    aim_at_file(scan->pass, &io);
    return io_fail(&io, scan->pass->job->files.items[io.file].path, scan->error);
}

int pass_exchange(const struct pass_context *scan, struct io *io, uint64_t wait_ns,
                  struct io **done)
{
    uint64_t stride = scan->pass->file_stride;
    if (io && stride)
        aim_at_file(scan->pass, io);
    if (io)
        io->started = clock_now();
    int count = scan->engine->exchange(scan->engine, &io, io != NULL, wait_ns, done);
    for (int i = 0; stride && i < count; i++)
        done[i]->offset += done[i]->file * stride;
    if (count < 0 && !scan->error->class)
        error_set(scan->error, ERROR_FAILED, -count, "the %s engine failed on %s",
                  engine_names[scan->pass->job->load.engine], scan->target->facts.path);
    return count;
}

uint64_t pass_list(fault_array *faults, struct fault fault)
{
    fault.found_unix_us = clock_unix_ns() / NS_PER_US;
    return faults_add(faults, fault);
}

static bool ends_at_foreign(struct pass_context *scan, const unsigned char *data, struct span span)
{
    const struct pass *pass = scan->pass;
    if (!pass->finds_foreign || !pass->finds_foreign(pass->foreign_context, data, span))
        return false;
    pass->counts->foreign = scan->abandoned = true;
    return true;
}

static COLD void list_mismatch(struct pass_context *scan, const unsigned char *data,
                               struct span block)
{
    const struct pass *pass = scan->pass;
    if (ends_at_foreign(scan, data, block))
        return;
    struct fault fault = fault_classify(data, (uint32_t)block.length, block.offset, &pass->stamp);
    /* No break can put data at another address. */
    fault.after_break = fault.offset < pass->break_end && fault.kind != FAULT_MISPLACED;
    pass->counts->unlisted += pass_list(pass->faults, fault);
    if (pass->inspect)
        pass->inspect(pass->context, data, block);
}

static void check(struct pass_context *scan, const struct io *io)
{
    const struct pass *pass = scan->pass;
    const unsigned char *data = buffer_of(scan, io);
    uint32_t block = scan->target->facts.logical_block;
    for (size_t at = 0; at < io->length; at += block) {
        at += data_check(data + at, io->length - at, io->offset + at, &pass->stamp);
        if (at == io->length)
            break;
        at -= at % block;
        list_mismatch(scan, data + at, (struct span){io->offset + at, block});
    }
}

static void check_zeros(struct pass_context *scan, const struct io *io)
{
    const unsigned char *data = buffer_of(scan, io);
    uint32_t block = scan->target->facts.logical_block;
    for (size_t at = 0; at < io->length; at += block)
        if ((data[at] != 0 || memcmp(data + at, data + at + 1, block - 1) != 0) &&
            !ends_at_foreign(scan, data + at, (struct span){io->offset + at, block}))
            scan->pass->counts->unlisted += pass_list(
                scan->pass->faults,
                (struct fault){.kind = FAULT_STALE, .offset = io->offset + at, .length = block});
}

void pass_inspect(struct pass_context *scan, const struct io *io)
{
    const struct pass *pass = scan->pass;
    struct span span = {io->offset, io->length};
    scan->failed_streak = 0;
    if (pass->kind == PASS_CHECK && pass->zeros)
        check_zeros(scan, io);
    else if (pass->kind == PASS_CHECK)
        check(scan, io);
    else if (!ends_at_foreign(scan, buffer_of(scan, io), span) && pass->inspect)
        pass->inspect(pass->context, buffer_of(scan, io), span);
}
