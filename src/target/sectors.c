#include "target/sectors.h"

#include <string.h>

#include "base/text.h"
#include "data/data_record.h"

static bool is_blank(const unsigned char *sector)
{
    return (sector[0] == 0x00 || sector[0] == 0xff) &&
           memcmp(sector, sector + 1, DATA_SECTOR - 1) == 0;
}

static enum data_parts identify(const unsigned char *sector, uint64_t offset)
{
    uint64_t said_offset;
    struct data_stamp stamp;
    return data_identify(sector, &said_offset, &stamp) || data_is_torn(sector)
               ? DATA_PARTS_CERTAIN
               : data_identify_parts(sector, offset);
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
    for (uint64_t at = 0; at < span.length; at += DATA_SECTOR) {
        if (is_blank(bytes + at))
            continue;
        enum data_parts parts = identify(bytes + at, span.offset + at);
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
