#include "result/faults.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

const char *const fault_kind_names[] = {"read-error", "write-error", "corrupt", "misplaced",
                                        "stale",      "slow",        "untried", NULL};

static const struct field file_name_fields[] = {FIELD(struct file_name, path, 0)};
static const struct schema file_name_schema = SCHEMA(struct file_name, file_name_fields);

#define ROW_FIELDS 10  /* the first */
#define PLACE_FIELDS 3 /* the last */

static const struct field fault_fields[] = {
    ENUM_FIELD(struct fault, kind, fault_kind_names, FIELD_REQUIRED),
    FIELD(struct fault, offset, FIELD_REQUIRED),
    FIELD(struct fault, length, FIELD_REQUIRED),
    FIELD(struct fault, bits, FIELD_OPTIONAL),
    FIELD(struct fault, source, FIELD_OPTIONAL),
    FIELD(struct fault, latency_ns, FIELD_OPTIONAL),
    FIELD(struct fault, after_break, FIELD_OPTIONAL),
    FIELD(struct fault, found_unix_us, FIELD_OPTIONAL),
    FIELD(struct fault, error, FIELD_OPTIONAL),
    FIELD(struct fault, status, FIELD_OPTIONAL),
    FIELD(struct fault, file, FIELD_OPTIONAL),
    FIELD(struct fault, unreached, FIELD_OPTIONAL),
    FIELD(struct fault, partition, FIELD_OPTIONAL),
    LIST_FIELD(struct fault, files, file_name_schema, FIELD_OPTIONAL | FIELD_BARE),
};

const struct schema placed_fault_schema = SCHEMA(struct fault, fault_fields);
const struct schema fault_schema = {fault_fields, COUNT_OF(fault_fields) - PLACE_FIELDS,
                                    sizeof(struct fault)};
const struct schema fault_row_schema = {fault_fields, ROW_FIELDS, sizeof(struct fault)};

static size_t first_ending_after(const fault_array *faults, uint64_t offset)
{
    size_t low = 0, high = faults->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fault_end(&faults->items[middle]) > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool continues(const struct fault *first, const struct fault *second)
{
    return first->kind == second->kind && fault_end(first) == second->offset &&
           first->after_break == second->after_break &&
           (first->kind != FAULT_MISPLACED || first->source + first->length == second->source);
}

static struct fault joined(struct fault first, const struct fault *second)
{
    first.length += second->length;
    first.bits += second->bits;
    first.latency_ns = max_u64(first.latency_ns, second->latency_ns);
    return first;
}

/* The fault overlaps nothing, and belongs before item `at`. */
static bool insert(fault_array *faults, size_t at, struct fault fault)
{
    struct fault *items = faults->items;
    size_t from = at, to = at;
    if (at > 0 && continues(&items[at - 1], &fault))
        fault = joined(items[--from], &fault);
    if (at < faults->count && continues(&fault, &items[at]))
        fault = joined(fault, &items[to++]);
    if (from == to && faults->count == FAULTS_MOST)
        return false;
    if (to != from + 1)
        memmove(&items[from + 1], &items[to], (faults->count - to) * sizeof *items);
    items[from] = fault;
    faults->count = faults->count + 1 - (to - from);
    return true;
}

static struct fault part_of(const struct fault *whole, uint64_t from, uint64_t to)
{
    struct fault part = *whole;
    part.offset = from;
    part.length = to - from;
    if (part.length < whole->length)
        part.bits = (uint64_t)((double)whole->bits * (double)part.length / (double)whole->length);
    if (part.kind == FAULT_MISPLACED)
        part.source += from - whole->offset;
    return part;
}

uint64_t faults_add(fault_array *faults, struct fault fault)
{
    uint64_t spilled = 0, end = fault_end(&fault);
    for (uint64_t from = fault.offset; from < end;) {
        size_t at = first_ending_after(faults, from);
        uint64_t to = at < faults->count ? min_u64(end, faults->items[at].offset) : end;
        if (to <= from)
            to = fault_end(&faults->items[at]);
        else if (!insert(faults, at, part_of(&fault, from, to)))
            spilled += to - from;
        from = to;
    }
    return spilled;
}

uint64_t faults_merge(fault_list *faults, const fault_array *more)
{
    if (more->count == 0)
        return 0;
    fault_array all = {memory_zeroed(FAULTS_MOST, sizeof *all.items), 0};
    uint64_t spilled = 0;
    FOR_EACH (const struct fault, fault, *faults)
        spilled += faults_add(&all, *fault);
    FOR_EACH (const struct fault, fault, *more)
        spilled += faults_add(&all, *fault);
    faults->count = 0;
    FOR_EACH (const struct fault, fault, all)
        *LIST_ADD(*faults) = *fault;
    free(all.items);
    return spilled;
}

uint64_t faults_within(const fault_array *faults, uint64_t offset, uint64_t length)
{
    uint64_t bytes = 0, end = offset + length;
    for (size_t i = first_ending_after(faults, offset);
         i < faults->count && faults->items[i].offset < end; i++)
        bytes +=
            min_u64(end, fault_end(&faults->items[i])) - max_u64(offset, faults->items[i].offset);
    return bytes;
}

size_t faults_ranges(const fault_array *faults)
{
    size_t ranges = 0;
    for (size_t i = 0; i < faults->count; i++)
        ranges += i == 0 || fault_end(&faults->items[i - 1]) < faults->items[i].offset;
    return ranges;
}

const struct fault *faults_at(const fault_array *faults, uint64_t offset)
{
    size_t at = first_ending_after(faults, offset);
    return at < faults->count && faults->items[at].offset <= offset ? &faults->items[at] : NULL;
}

struct fault fault_from_io(const struct io *failure, struct span span)
{
    struct fault fault = {.kind = failure->op == IO_WRITE || failure->op == IO_TRIM
                                      ? FAULT_WRITE_ERROR
                                      : FAULT_READ_ERROR,
                          .offset = span.offset,
                          .length = span.length};
    if (failure->result <= IO_DEVICE_STATUS)
        fault.status = (uint32_t)(IO_DEVICE_STATUS - failure->result);
    TEXT_COPY(fault.error, fault.status ? "device error" : strerror(-failure->result));
    return fault;
}

bool sector_is_blank(const unsigned char *sector)
{
    return (sector[0] == 0 || sector[0] == 0xff) &&
           memcmp(sector, sector + 1, DATA_SECTOR - 1) == 0;
}

/* Blank counts as stale: it is what a new disk holds where a write never arrived. */
static enum fault_kind kind_of(const unsigned char *sector, uint64_t offset,
                               const struct data_stamp *stamp, uint64_t *source)
{
    struct data_stamp found;
    if (sector_is_blank(sector))
        return FAULT_STALE;
    if (!data_identify(sector, source, &found))
        return FAULT_CORRUPT;
    return found.run == stamp->run && *source != offset ? FAULT_MISPLACED : FAULT_STALE;
}

struct fault fault_classify(const unsigned char *block, uint32_t length, uint64_t offset,
                            const struct data_stamp *stamp)
{
    struct fault fault = {.kind = FAULT_CORRUPT, .offset = offset, .length = length};
    uint64_t bits = 0;
    for (uint32_t at = 0; at < length; at += DATA_SECTOR) {
        unsigned wrong = data_wrong_bits(block + at, offset + at, stamp);
        if (wrong == 0)
            continue;
        uint64_t source = 0;
        enum fault_kind kind = kind_of(block + at, offset + at, stamp, &source);
        if (bits == 0)
            fault.source = source - min_u64(source, at);
        fault.kind = bits == 0 || kind == fault.kind ? kind : FAULT_CORRUPT;
        bits += wrong;
    }
    fault.bits = fault.kind == FAULT_CORRUPT ? bits : 0;
    fault.source = fault.kind == FAULT_MISPLACED ? fault.source : 0;
    return fault;
}
