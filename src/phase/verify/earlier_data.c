/*
 * Checks what an earlier run left. Nothing records where that run wrote, or what has written there
 * since, so a sector is a fault only where the data itself proves it; any other is counted as
 * unchecked. Where the user vouches that all was written to be verified, any other is a fault too.
 */
#include <string.h>

#include "base/arith.h"
#include "base/random.h"
#include "data/data_record.h"
#include "phase/verify/read_check.h"

/* Sectors between those that are whole and in their place. */
struct gap {
    const unsigned char *data;
    struct span span;
    struct data_stamp before, after; /* of those; of run 0 at an end of the read */
    struct fault fault;              /* of the logical block in hand; of length 0 if it has none */
};

static void list_block(const struct read_check *check, struct gap *gap)
{
    if (gap->fault.length > 0)
        fault_log_add(check->log, gap->fault);
    gap->fault.length = 0;
}

/* `fault` is of one sector. */
static void add_fault(struct read_check *check, struct gap *gap, struct fault fault)
{
    uint64_t into_block = fault.offset % check->block;
    fault.offset -= into_block;
    fault.source -= min_u64(fault.source, into_block);
    fault.length = check->block;
    check->counts->checked_bytes += DATA_SECTOR;
    if (gap->fault.length > 0 && gap->fault.offset == fault.offset) {
        gap->fault.bits += gap->fault.kind == FAULT_CORRUPT ? fault.bits : 0;
        return;
    }
    list_block(check, gap);
    gap->fault = fault;
}

static void count_unchecked(struct read_check *check, struct span span, bool foreign)
{
    verification_add(check->counts, &(struct verification){.unchecked_bytes = span.length,
                                                           .foreign_bytes = foreign * span.length,
                                                           .foreign_offset = span.offset});
}

/* Fills in what would be wrong if the sector had to be rawio's. True if the data proves that. */
static bool find_fault(const struct gap *gap, const unsigned char *sector, struct fault *fault)
{
    unsigned char original[DATA_SECTOR];
    struct data_stamp stamp;
    uint64_t offset = fault->offset, source;
    fault->kind = FAULT_STALE;
    if (sector_is_blank(sector))
        return false;
    if (data_identify(sector, &source, &stamp)) {
        if (source == offset)
            return false;
        *fault = (struct fault){.kind = FAULT_MISPLACED, .offset = offset, .source = source};
        /* A copy, or a run on a partition or in a file, has other offsets throughout. */
        return stamp.run != 0 && stamp.run == gap->before.run && stamp.run == gap->after.run;
    }
    const struct data_stamp *neighbour = gap->before.run ? &gap->before : &gap->after;
    bool restored = data_restore(original, sector, offset, neighbour) ||
                    data_restore(original, sector, offset, &gap->after);
    fault->kind = FAULT_CORRUPT;
    fault->bits = restored ? max_u64(1, data_bits_apart(sector, original))
                           : data_wrong_bits(sector, offset, neighbour);
    return restored && !data_is_torn(sector) && !data_differs_by_parts(sector, original, offset);
}

static void judge_gap(struct read_check *check, struct gap *gap)
{
    for (uint64_t at = 0; at < gap->span.length; at += DATA_SECTOR) {
        struct fault fault = {.offset = gap->span.offset + at};
        if (find_fault(gap, gap->data + at, &fault) || check->earlier_data == EARLIER_REQUIRED)
            add_fault(check, gap, fault);
        else
            count_unchecked(check, (struct span){fault.offset, DATA_SECTOR},
                            fault.kind != FAULT_STALE);
    }
    list_block(check, gap);
}

static bool is_sound(const struct read_check *check, const unsigned char *sector, uint64_t offset,
                     struct data_stamp *stamp)
{
    uint64_t source;
    return data_identify(sector, &source, stamp) && source == offset &&
           (check->earlier_data != EARLIER_REQUIRED || data_is_for_verifying(stamp));
}

/* Under verify, fio starts each block with a magic number, and has the offset at byte 16. */
static bool is_from_fio(const unsigned char *data, uint64_t offset)
{
    uint64_t said;
    memcpy(&said, data + 16, sizeof said);
    return data[0] == 0xca && data[1] == 0xac && little_endian(said) == offset;
}

void read_check_earlier_data(struct read_check *check, const unsigned char *data, struct span span)
{
    if (check->earlier_data == EARLIER_REQUIRED && is_from_fio(data, span.offset)) {
        count_unchecked(check, span, true);
        return;
    }
    struct gap gap = {.data = data, .span = {span.offset, 0}};
    for (uint64_t at; (at = span_end(gap.span)) < span_end(span);) {
        const unsigned char *sector = data + (at - span.offset);
        struct data_stamp stamp;
        if (!is_sound(check, sector, at, &stamp)) {
            gap.span.length += DATA_SECTOR;
            continue;
        }
        gap.after = stamp;
        judge_gap(check, &gap);
        size_t rest = (size_t)(span_end(span) - at) - DATA_SECTOR;
        size_t right =
            DATA_SECTOR + data_check(sector + DATA_SECTOR, rest, at + DATA_SECTOR, &stamp);
        check->counts->checked_bytes += right;
        gap = (struct gap){.data = sector + right, .span = {at + right, 0}, .before = stamp};
    }
    judge_gap(check, &gap);
}
