#include "target/sectors.h"

#include <string.h>

#include "base/arith.h"
#include "base/text.h"
#include "data/data_record.h"

static bool is_blank(const unsigned char *sector)
{
    return (sector[0] == 0x00 || sector[0] == 0xff) &&
           memcmp(sector, sector + 1, DATA_SECTOR - 1) == 0;
}

static bool all_blank(const unsigned char *bytes, size_t length)
{
    return is_blank(bytes) && memcmp(bytes, bytes + DATA_SECTOR, length - DATA_SECTOR) == 0;
}

/* The length of the run of rawio's that starts here. One check serves for all of one write. */
static size_t own_run(const unsigned char *bytes, size_t length)
{
    uint64_t said_offset;
    struct data_stamp stamp;
    if (!data_identify(bytes, &said_offset, &stamp))
        return 0;
    return DATA_SECTOR +
           data_check(bytes + DATA_SECTOR, length - DATA_SECTOR, said_offset + DATA_SECTOR, &stamp);
}

/* True if the offset is the lowest so far. */
static bool note_first(bool *seen, uint64_t *first, uint64_t offset)
{
    if (*seen && *first <= offset)
        return false;
    *seen = true;
    *first = offset;
    return true;
}

bool contents_add(struct contents *contents, const unsigned char *bytes, struct span span)
{
    bool free_to_write = true;
    size_t length = (size_t)round_up(span.length, DATA_SECTOR);
    if (length == 0 || all_blank(bytes, length))
        return true;
    for (size_t at = 0, own; at < length; at += own ? own : DATA_SECTOR) {
        own = 0;
        if (is_blank(bytes + at))
            continue;
        own = own_run(bytes + at, length - at);
        enum data_parts parts = own || data_is_torn(bytes + at)
                                    ? DATA_PARTS_CERTAIN
                                    : data_identify_parts(bytes + at, span.offset + at);
        if (parts == DATA_PARTS_CERTAIN)
            contents->own = true;
        else if (parts == DATA_PARTS_FEW)
            note_first(&contents->doubtful, &contents->doubtful_at, span.offset + at);
        else
            note_first(&contents->foreign, &contents->foreign_at, span.offset + at);
        free_to_write &= parts != DATA_PARTS_NONE;
    }
    return free_to_write;
}

void contents_merge(struct contents *sum, const struct contents *part)
{
    sum->own |= part->own;
    if (part->foreign)
        note_first(&sum->foreign, &sum->foreign_at, part->foreign_at);
    if (part->doubtful)
        note_first(&sum->doubtful, &sum->doubtful_at, part->doubtful_at);
    if (part->unreadable && note_first(&sum->unreadable, &sum->unreadable_at, part->unreadable_at))
        sum->code = part->code;
    if (part->name[0] && (!sum->name[0] || part->name_at < sum->name_at)) {
        TEXT_COPY(sum->name, part->name);
        sum->name_at = part->name_at;
    }
}

void contents_conclude(struct contents *contents)
{
    if (contents->doubtful && !contents->own)
        note_first(&contents->foreign, &contents->foreign_at, contents->doubtful_at);
}
