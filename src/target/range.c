#include "target/range.h"

#include <inttypes.h>

#include "base/arith.h"
#include "base/terms.h"
#include "base/units.h"

uint64_t extent_bytes(struct extent extent, uint64_t whole, uint64_t step)
{
    if (extent.percent <= 0)
        return extent.bytes;
    if (extent.percent == 100)
        return whole;
    double bytes = (double)whole * extent.percent / 100;
    return round_down(bytes < 0x1p63 ? (uint64_t)bytes : INT64_MAX, step);
}

/* Where rawio picks a boundary, it picks one that splits no page and no physical block. */
static uint64_t natural_step(const struct target_facts *facts)
{
    uint64_t step = max_u64(4 * KIB, facts->physical_block);
    return step % facts->logical_block == 0 ? step : facts->logical_block;
}

static bool take_slice(struct target *target, const struct target_access *access,
                       struct error *error)
{
    uint64_t step = natural_step(&target->facts), steps = target->size / step;
    if (access->slice >= access->slices || steps < access->slices)
        return FAIL(error, ERROR_USAGE, "cannot cut %s of %s into %" PRIu32 " slices",
                    size_label(target->size).text, target->facts.path, access->slices);
    uint64_t each = steps / access->slices * step, before = each * access->slice;
    target->offset += before;
    target->size = access->slice + 1 == access->slices ? target->size - before : each;
    return true;
}

bool range_resolve(struct target *target, const struct target_access *access, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    uint64_t whole = facts->size_bytes, step = natural_step(facts);
    uint64_t offset = extent_bytes(access->offset, whole, step);
    if (offset >= whole)
        return FAIL(error, ERROR_USAGE,
                    "%s %" PRIu64 " is past the end of %s, which has %" PRIu64 " bytes (%s)",
                    term(TERM_OFFSET), offset, facts->path, whole, size_label(whole).text);
    /* A raw node has no page cache to take a part of a block. */
    bool widen = access->widen && facts->kind != TARGET_CHARACTER && facts->kind != TARGET_NVME;
    if (offset % facts->logical_block != 0 && !widen)
        return FAIL(error, ERROR_USAGE,
                    "%s %" PRIu64 " is not a multiple of %" PRIu32 ", the block size of %s",
                    term(TERM_OFFSET), offset, facts->logical_block, facts->path);
    uint64_t size =
        extent_given(access->size) ? extent_bytes(access->size, whole, step) : whole - offset;
    if (size > whole - offset)
        return FAIL(error, ERROR_USAGE,
                    "a range of %s at offset %" PRIu64
                    " runs past the end of %s, which has %" PRIu64 " bytes (%s); lower %s",
                    size_label(size).text, offset, facts->path, whole, size_label(whole).text,
                    term(TERM_SIZE));
    if (size < facts->logical_block && !widen)
        return FAIL(error, ERROR_USAGE,
                    "a range of %" PRIu64 " bytes is smaller than one %" PRIu32 "-byte block of %s",
                    size, facts->logical_block, facts->path);
    uint64_t end = widen ? min_u64(round_up(offset + size, facts->logical_block), whole)
                         : round_down(offset + size, facts->logical_block);
    target->offset = round_down(offset, facts->logical_block);
    target->size = end - target->offset;
    return access->slices == 0 || take_slice(target, access, error);
}
