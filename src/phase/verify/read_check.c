#include "phase/verify/read_check.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "data/data_record.h"

#define COMPARED_AT_ONCE 4096

/* What one write left. */
struct expected {
    struct data_stamp stamp;
    uint32_t zeros;
};

void fault_log_init(struct fault_log *log)
{
    log->faults.items = log->room;
}

void fault_log_add(struct fault_log *log, struct fault fault)
{
    fault.found_unix_us = clock_unix_ns() / NS_PER_US;
    spin_lock_take(&log->lock);
    log->unlisted_bytes += faults_add(&log->faults, fault);
    spin_lock_release(&log->lock);
}

static void list_fault(const struct read_check *check, struct fault fault)
{
    fault.offset += check->base;
    fault_log_add(check->log, fault);
}

/* As data_check(), for data with zeros. */
static size_t right_bytes(const unsigned char *data, size_t length, uint64_t offset,
                          const struct expected *expected)
{
    if (expected->zeros == 0)
        return data_check(data, length, offset, &expected->stamp);
    unsigned char wanted[COMPARED_AT_ONCE];
    for (size_t at = 0; at < length; at += sizeof wanted) {
        size_t part = (size_t)min_u64(sizeof wanted, length - at), right = 0;
        data_fill_record(wanted, part, offset + at, &expected->stamp, expected->zeros);
        if (memcmp(data + at, wanted, part) == 0)
            continue;
        while (memcmp(data + at + right, wanted + right, DATA_SECTOR) == 0)
            right += DATA_SECTOR;
        return at + right;
    }
    return length;
}

/*
 * fault_classify() knows no short sectors. So what should be one, unless it is blank or whole data
 * of another write, is given the stamp's full data with as many bits wrong.
 */
static void lengthen(unsigned char *sector, uint64_t offset, const struct expected *expected)
{
    unsigned char wanted[DATA_SECTOR], full[DATA_SECTOR];
    struct data_stamp found;
    uint64_t source;
    data_fill_record(wanted, sizeof wanted, offset, &expected->stamp, expected->zeros);
    if (memcmp(sector, wanted, sizeof wanted) != 0 &&
        (sector_is_blank(sector) || data_identify(sector, &source, &found)))
        return;
    data_fill(full, sizeof full, offset, &expected->stamp);
    for (size_t i = 0; i < sizeof wanted; i++)
        sector[i] ^= wanted[i] ^ full[i];
}

static COLD void list_block(const struct read_check *check, const unsigned char *data,
                            uint64_t offset, const struct expected *expected)
{
    unsigned char *block = memcpy(memory_zeroed(1, check->block), data, check->block);
    for (uint32_t at = 0; expected->zeros && at < check->block; at += DATA_SECTOR)
        lengthen(block + at, offset + at, expected);
    list_fault(check, fault_classify(block, check->block, offset, &expected->stamp));
    free(block);
}

static void check_written(struct read_check *check, const unsigned char *data,
                          struct history_extent extent)
{
    struct expected expected = {history_stamp(check->history, extent.version),
                                history_zeros(check->history, extent.version)};
    for (size_t at = 0; at < extent.length; at += check->block) {
        at += right_bytes(data + at, extent.length - at, extent.offset + at, &expected);
        if (at == extent.length)
            break;
        at -= at % check->block;
        list_block(check, data + at, extent.offset + at, &expected);
    }
    check->counts->checked_bytes += extent.length;
}

/* Sectors between those that are whole and in their place. */
struct gap {
    const unsigned char *data;
    struct span span;
    struct data_stamp before, after; /* of those; of run 0 at an end of the read */
    struct fault fault;              /* of the logical block in hand; of length 0 if it has none */
    struct stray stray;              /* likewise */
};

static void list_gap_fault(const struct read_check *check, struct gap *gap)
{
    if (gap->fault.length > 0)
        list_fault(check, gap->fault);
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
    list_gap_fault(check, gap);
    gap->fault = fault;
}

static void count_unchecked(struct read_check *check, struct span span, bool foreign)
{
    verification_add(check->counts, &(struct verification){.unchecked_bytes = span.length,
                                                           .foreign_bytes = foreign * span.length,
                                                           .foreign_offset = span.offset});
}

/* Not in one of fs's many files, nor a record's part: those share a run and their addresses. */
static bool has_own_address(const struct data_stamp *stamp)
{
    return stamp->run != 0 && stamp->purpose != DATA_FILE_SYSTEM;
}

static void judge_stray(struct read_check *check, const struct stray *stray)
{
    if (!stray_is_misplaced(stray, check->runs)) {
        count_unchecked(check, stray->span, true);
        return;
    }
    uint64_t into_block = stray->span.offset % check->block;
    check->counts->checked_bytes += stray->span.length;
    list_fault(check,
               (struct fault){.kind = FAULT_MISPLACED,
                              .offset = stray->span.offset - into_block,
                              .length = round_up(into_block + stray->span.length, check->block),
                              .source = stray->source - min_u64(stray->source, into_block)});
}

void read_check_strays(struct read_check *check)
{
    for (unsigned i = 0; i < check->strays->count; i++)
        judge_stray(check, &check->strays->items[i]);
}

/* With no room to keep it, it is judged by what this worker has met so far. */
static void keep_stray(struct read_check *check, struct gap *gap)
{
    if (gap->stray.span.length > 0 && !stray_log_add(check->strays, gap->stray))
        judge_stray(check, &gap->stray);
    gap->stray.span.length = 0;
}

static void add_stray(struct read_check *check, struct gap *gap, struct stray sector)
{
    if (stray_join(&gap->stray, &sector))
        return;
    keep_stray(check, gap);
    gap->stray = sector;
}

/* Counts the wrong bits. True if the sector is provably a damaged one of rawio's. */
static bool find_damage(const struct gap *gap, const unsigned char *sector, struct fault *fault)
{
    unsigned char original[DATA_SECTOR];
    uint64_t offset = fault->offset;
    const struct data_stamp *neighbour = gap->before.run ? &gap->before : &gap->after;
    bool restored = data_restore(original, sector, offset, neighbour) ||
                    data_restore(original, sector, offset, &gap->after);
    fault->kind = FAULT_CORRUPT;
    fault->bits = restored ? max_u64(1, data_bits_apart(sector, original))
                           : data_wrong_bits(sector, offset, neighbour);
    return restored && !data_is_torn(sector) && !data_differs_by_writes(sector, original, offset);
}

static void judge_sector(struct read_check *check, struct gap *gap, const unsigned char *sector,
                         struct span span)
{
    struct fault fault = {.kind = FAULT_STALE, .offset = span.offset};
    struct data_stamp stamp;
    uint64_t source;
    bool is_fault = check->earlier_data == EARLIER_REQUIRED, blank = sector_is_blank(sector);
    if (!blank && !data_identify(sector, &source, &stamp)) {
        is_fault |= find_damage(gap, sector, &fault);
    } else if (!blank && source != span.offset) {
        fault = (struct fault){.kind = FAULT_MISPLACED, .offset = span.offset, .source = source};
        is_fault |= stamp.run != 0 && stamp.run == gap->before.run && stamp.run == gap->after.run;
        if (!is_fault && has_own_address(&stamp)) {
            add_stray(check, gap, (struct stray){stamp.run, span, source});
            return;
        }
    }
    if (is_fault)
        add_fault(check, gap, fault);
    else
        count_unchecked(check, span, fault.kind != FAULT_STALE);
}

static void judge_gap(struct read_check *check, struct gap *gap)
{
    for (uint64_t at = 0; at < gap->span.length; at += DATA_SECTOR)
        judge_sector(check, gap, gap->data + at, (struct span){gap->span.offset + at, DATA_SECTOR});
    list_gap_fault(check, gap);
    keep_stray(check, gap);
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

/*
 * Nothing records where an earlier run wrote, or what has written there since, so a sector is a
 * fault only where the data itself proves it; any other is counted as unchecked. Where the user
 * vouches that all was written to be verified, any other is a fault too.
 */
static void check_earlier(struct read_check *check, const unsigned char *data, struct span span)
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
        run_table_add(check->runs, (struct run_bounds){stamp.run, at, at + right});
        gap = (struct gap){.data = sector + right, .span = {at + right, 0}, .before = stamp};
    }
    judge_gap(check, &gap);
}

/*
 * A hole reads as zeros. A device may return a blank sector or what was there before, which is
 * not always known; but never what this run wrote somewhere else.
 */
static void check_trimmed(struct read_check *check, const unsigned char *data, struct span span)
{
    static const unsigned char zeros[DATA_SECTOR];
    struct gap gap = {0};
    for (uint64_t at = span.offset; at < span_end(span); at += DATA_SECTOR, data += DATA_SECTOR) {
        struct data_stamp stamp;
        uint64_t source = 0;
        bool blank = sector_is_blank(data) && (data[0] == 0 || !check->trims_to_zeros);
        bool own = !blank && data_identify(data, &source, &stamp);
        if (own && source != at && stamp.run == check->history->run)
            add_fault(check, &gap,
                      (struct fault){.kind = FAULT_MISPLACED, .offset = at, .source = source});
        else if (!blank && check->trims_to_zeros)
            add_fault(check, &gap,
                      (struct fault){.kind = own ? FAULT_STALE : FAULT_CORRUPT,
                                     .offset = at,
                                     .bits = own ? 0 : data_bits_apart(data, zeros)});
        else if (blank || (own && source == at))
            check->counts->checked_bytes += DATA_SECTOR;
        else
            check->counts->unchecked_bytes += DATA_SECTOR;
    }
    list_gap_fault(check, &gap);
}

/* A pattern has no stamp, so what is wrong in it is only ever blank or corrupt. */
static void check_pattern(struct read_check *check, const unsigned char *data, struct span span,
                          const struct data_pattern *pattern, struct expected rest)
{
    unsigned char wanted[COMPARED_AT_ONCE];
    struct gap gap = {0};
    for (size_t at = 0; at < span.length; at += DATA_SECTOR) {
        if (at % sizeof wanted == 0) {
            size_t part = (size_t)min_u64(sizeof wanted, span.length - at);
            data_pattern_fill(wanted, part, span.offset + at, pattern);
            data_add_to_pattern(wanted, part, span.offset + at, rest.stamp, rest.zeros);
        }
        const unsigned char *found = data + at, *right = wanted + at % sizeof wanted;
        if (memcmp(found, right, DATA_SECTOR) == 0)
            check->counts->checked_bytes += DATA_SECTOR;
        else if (sector_is_blank(found))
            add_fault(check, &gap, (struct fault){.kind = FAULT_STALE, .offset = span.offset + at});
        else
            add_fault(check, &gap,
                      (struct fault){.kind = FAULT_CORRUPT,
                                     .offset = span.offset + at,
                                     .bits = data_bits_apart(found, right)});
    }
    list_gap_fault(check, &gap);
}

static void check_required(struct read_check *check, const unsigned char *data, struct span span)
{
    if (is_from_fio(data, span.offset) && !data_pattern_fills(check->required, data, span.offset))
        count_unchecked(check, span, true);
    else
        check_pattern(check, data, span, check->required, (struct expected){.zeros = 0});
}

void read_check_extent(struct read_check *check, const unsigned char *data,
                       struct history_extent extent)
{
    struct span span = {extent.offset, extent.length};
    const struct write_history *history = check->history;
    if (check->required)
        check_required(check, data, span);
    else if (history_kind(extent.version) == HISTORY_TRIMMED)
        check_trimmed(check, data, span);
    else if (extent.version != VERSION_UNWRITTEN && history_pattern(history, extent.version))
        check_pattern(check, data, span, history_pattern(history, extent.version),
                      (struct expected){history_stamp(history, extent.version),
                                        history_zeros(history, extent.version)});
    else if (extent.version != VERSION_UNWRITTEN)
        check_written(check, data, extent);
    else if (check->earlier_data != EARLIER_IGNORED)
        check_earlier(check, data, span);
    else
        check->counts->unchecked_bytes += extent.length;
}
