#include "data/data_record.h"

#include <string.h>

#include "base/arith.h"
#include "base/compiler.h"

#define GROUP_SECTORS 8 /* data first and then zeros, in every 4 KiB */
#define WORD 8
#define FIELDS_FROM 8
#define FIELDS_TO 32
#define CERTAIN_BYTES 4
#define MBR_TABLE 440 /* what precedes it is kept, as boot code */
#define MBR_MARK 510

static const struct data_stamp part_stamp = {.purpose = DATA_BENCHMARK};

static void fill_part(unsigned char *to, size_t length, uint64_t offset)
{
    unsigned char sector[DATA_SECTOR];
    if (length == 0)
        return;
    data_fill(sector, sizeof sector, round_down(offset, DATA_SECTOR), &part_stamp);
    memcpy(to, sector + offset % DATA_SECTOR, length);
}

/* The remainder is carried from group to group, so that any share comes out right. */
static uint64_t zero_sectors_in(uint64_t group, uint32_t zeros)
{
    uint64_t each = (uint64_t)zeros * GROUP_SECTORS;
    return (group * each % DATA_ALL_ZEROS + each) / DATA_ALL_ZEROS;
}

/* So many short sectors hold that share of zeros. */
static uint32_t short_share(uint32_t zeros)
{
    return (uint32_t)min_u64(DATA_ALL_ZEROS,
                             zeros * DATA_SECTOR / (DATA_SECTOR - DATA_SHORT_BYTES));
}

/* With `keeps`, what the buffer holds stays in place of whole sectors of zeros. */
static void fill_with_zeros(unsigned char *to, size_t length, uint64_t offset,
                            const struct data_stamp *stamp, uint32_t zeros, bool keeps)
{
    const uint64_t group_bytes = (uint64_t)GROUP_SECTORS * DATA_SECTOR, end = offset + length;
    bool stamped = data_is_for_verifying(stamp);
    zeros = stamped ? short_share(zeros) : zeros;
    for (uint64_t at = offset; at < end;) {
        uint64_t group = at / group_bytes, next = min_u64((group + 1) * group_bytes, end);
        uint64_t zeros_from =
            (group + 1) * group_bytes - zero_sectors_in(group, zeros) * DATA_SECTOR;
        if (stamped && zeros_from == 0)
            zeros_from = DATA_SECTOR; /* only a full sector is kept from being a partition table */
        zeros_from = min_u64(max_u64(zeros_from, at), next);
        data_fill(to + (at - offset), (size_t)(zeros_from - at), at, stamp);
        if (stamped)
            data_fill_short(to + (zeros_from - offset), (size_t)(next - zeros_from), zeros_from,
                            stamp);
        else if (!keeps)
            memset(to + (zeros_from - offset), 0, (size_t)(next - zeros_from));
        at = next;
    }
}

static ALWAYS_INLINE void fill_record(unsigned char *bytes, size_t length, uint64_t offset,
                                      const struct data_stamp *stamp, uint32_t zeros, bool keeps)
{
    size_t head = (size_t)min_u64(length, round_up(offset, DATA_SECTOR) - offset);
    size_t whole = (size_t)round_down(length - head, DATA_SECTOR);
    fill_part(bytes, head, offset);
    if (zeros == 0)
        data_fill(bytes + head, whole, offset + head, stamp);
    else
        fill_with_zeros(bytes + head, whole, offset + head, stamp, zeros, keeps);
    fill_part(bytes + head + whole, length - head - whole, offset + head + whole);
}

void data_fill_record(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp,
                      uint32_t zeros)
{
    fill_record(buffer, length, offset, stamp, zeros, false);
}

void data_add_to_pattern(void *buffer, size_t length, uint64_t offset, struct data_stamp stamp,
                         uint32_t zeros)
{
    stamp.generation |= DATA_UNVERIFIED; /* so that the zeros are whole sectors */
    if (zeros > 0)
        fill_record(buffer, length, offset, &stamp, zeros, true);
}

static bool in_fields(size_t at)
{
    return at >= FIELDS_FROM && at < FIELDS_TO;
}

/* Whether every byte is a part's or that of the sector `under` it, whose fields may be unknown. */
static enum data_parts laid_over(const unsigned char *sector, const unsigned char *parts,
                                 const unsigned char *under, bool fields_known)
{
    size_t written = 0, at_ends = 0, within = 0;
    for (size_t at = 0; at < DATA_SECTOR; at++) {
        bool known = fields_known || !in_fields(at), is_part = sector[at] == parts[at];
        bool at_end = at < CERTAIN_BYTES || at >= DATA_SECTOR - CERTAIN_BYTES;
        if (known && sector[at] == under[at])
            continue;
        if (known && !is_part)
            return DATA_PARTS_NONE;
        written += is_part;
        at_ends += at_end;
        within += known && !at_end;
    }
    if (written >= CERTAIN_BYTES)
        return DATA_PARTS_CERTAIN;
    return at_ends > 0 && within == 0 ? DATA_PARTS_FEW : DATA_PARTS_NONE;
}

/* The first word outside the fields in which no byte is a part's; or DATA_SECTOR / WORD. */
static size_t untouched_word(const unsigned char *sector, const unsigned char *parts)
{
    size_t at = 0;
    for (size_t others = 0; at < DATA_SECTOR; at++) {
        others = sector[at] == parts[at] || in_fields(at) ? 0 : others + 1;
        if (others >= WORD && at % WORD == WORD - 1)
            break;
    }
    return at / WORD;
}

/* `under` was regrown from that word, which tells nothing if it is one of the zeros. */
static enum data_parts laid_over_short(const unsigned char *sector, const unsigned char *parts,
                                       unsigned char *under, size_t word)
{
    for (size_t at = 0; word >= DATA_SHORT_BYTES / WORD && at < DATA_SHORT_BYTES; at++)
        under[at] = sector[at] == parts[at] ? (unsigned char)~parts[at] : sector[at];
    memset(under + DATA_SHORT_BYTES, 0, DATA_SECTOR - DATA_SHORT_BYTES);
    return laid_over(sector, parts, under, false);
}

enum data_parts data_identify_parts(const void *sector, uint64_t offset)
{
    unsigned char parts[DATA_SECTOR], under[DATA_SECTOR];
    data_fill(parts, sizeof parts, offset, &part_stamp);
    for (int blank = 0; blank <= 0xff; blank += 0xff) {
        enum data_parts found = laid_over(sector, parts, memset(under, blank, sizeof under), true);
        if (found != DATA_PARTS_NONE)
            return found;
    }
    size_t word = untouched_word(sector, parts);
    /* Parts reach into every word, and what they left is too little to check. */
    if (word == DATA_SECTOR / WORD)
        return DATA_PARTS_CERTAIN;
    data_regrow(under, sector, word);
    enum data_parts found = laid_over(sector, parts, under, false);
    return found != DATA_PARTS_NONE ? found : laid_over_short(sector, parts, under, word);
}

/* Its mark may since have been wiped or written over. */
static bool has_table_mark(const unsigned char *found, const unsigned char *parts)
{
    static const unsigned char mark[] = {0x55, 0xaa};
    for (size_t at = MBR_MARK; at < DATA_SECTOR; at++)
        if (found[at] != mark[at - MBR_MARK] && found[at] != 0 && found[at] != parts[at])
            return false;
    return true;
}

/* One wrong bit is far more likely to be damage than a write that happens to differ so little. */
bool data_differs_by_writes(const void *sector, const void *original, uint64_t offset)
{
    const unsigned char *found = sector, *wanted = original;
    unsigned char parts[DATA_SECTOR];
    data_fill(parts, sizeof parts, offset, &part_stamp);
    /* What was restored is the parts themselves, which may lie over anything. */
    if (memcmp(wanted + DATA_SECTOR - WORD, parts + DATA_SECTOR - WORD, WORD) == 0)
        return true;
    size_t from = 0, to = has_table_mark(found, parts) ? MBR_TABLE : DATA_SECTOR;
    while (from < to && (found[from] == 0 || found[from] == parts[from]))
        from++;
    while (from < to && (found[to - 1] == 0 || found[to - 1] == parts[to - 1]))
        to--;
    for (size_t at = from; at < to; at++)
        if (found[at] != wanted[at] && found[at] != parts[at])
            return false;
    return data_bits_apart(sector, original) != 1 ||
           data_identify_parts(sector, offset) != DATA_PARTS_NONE;
}
