#include "target/room.h"

#include <errno.h>

#include "base/arith.h"
#include "base/terms.h"
#include "base/units.h"
#include "platform/platform.h"

struct room_claim {
    dev_t file_system;
    uint64_t bytes; /* of all its targets */
};

static LIST(struct room_claim) claims;

static uint64_t *claimed_on(dev_t file_system)
{
    FOR_EACH (struct room_claim, claim, claims)
        if (claim->file_system == file_system)
            return &claim->bytes;
    struct room_claim *claim = LIST_ADD(claims);
    claim->file_system = file_system;
    return &claim->bytes;
}

struct room {
    struct stat node;
    struct volume_room volume;
    uint64_t claimed;
};

static bool find_room(const struct target *target, struct room *room, struct error *error)
{
    if (fstat(target->guard_fd, &room->node) != 0 || !volume_room(target->guard_fd, &room->volume))
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot find the free space for %s",
                          target->facts.path);
    room->volume.bytes = min_u64(room->volume.bytes, INT64_MAX);
    room->claimed = min_u64(*claimed_on(room->node.st_dev), room->volume.bytes);
    return true;
}

bool room_free(const struct target *target, uint64_t *bytes, struct error *error)
{
    struct room room;
    if (!find_room(target, &room, error))
        return false;
    *bytes = room.volume.bytes - room.claimed;
    return true;
}

/* Blocks that are set aside but unwritten look like holes, so it is the others that are counted. */
static uint64_t allocated_in_range(const struct target *target, const struct stat *file,
                                   struct span range)
{
    uint64_t allocated = (uint64_t)file->st_blocks * 512, outside = 0;
    uint64_t range_end = span_end(range);
    if (range.length + target->facts.logical_block > target->facts.size_bytes ||
        allocated >= target->facts.size_bytes)
        return allocated;
    for (uint64_t start, end = 0; node_next_extent(target->guard_fd, &start, &end) == 0;) {
        outside += min_u64(end, range.offset) - min_u64(start, range.offset);
        outside += max_u64(end, range_end) - max_u64(start, range_end);
    }
    return allocated - min_u64(allocated, outside);
}

static uint64_t needed_for(const struct target *target, const struct stat *node, struct span range)
{
    uint64_t allocated = S_ISREG(node->st_mode) ? allocated_in_range(target, node, range) : 0;
    return range.length - min_u64(allocated, range.length);
}

static bool refuse_room(const struct target *target, const struct room *room, uint64_t needed,
                        struct error *error)
{
    error_set(error, ERROR_REFUSED, 0,
              "not enough space for %s: the test needs %s, and its file system has %s free",
              target->facts.path, size_label(needed).text, size_label(room->volume.bytes).text);
    if (room->claimed > 0)
        error_append(error, ", of which the other targets need %s", size_label(room->claimed).text);
    error_append(error, "; make room or lower %s", term(TERM_SIZE));
    return false;
}

bool room_claim(struct target *target, span_list parts, struct error *error)
{
    struct room room;
    if (!find_room(target, &room, error))
        return false;
    uint64_t needed = needed_for(target, &room.node, (struct span){target->offset, target->size});
    uint64_t for_parts = 0;
    FOR_EACH (const struct span, part, parts)
        for_parts = min_u64(needed, for_parts + needed_for(target, &room.node, *part));
    if (parts.count > 0)
        needed = for_parts;
    if (target->offset + target->size > room.volume.largest_file)
        return FAIL(error, ERROR_REFUSED,
                    "cannot write %s past the file size limit of %s; %s lower %s",
                    target->facts.path, size_label(room.volume.largest_file).text,
                    room.volume.larger_file, term(TERM_SIZE));
    if (needed > room.volume.bytes - room.claimed)
        return refuse_room(target, &room, needed, error);
    target->room = needed;
    *claimed_on(target->node.st_dev) += needed;
    return true;
}

void room_release(struct target *target)
{
    if (target->room > 0)
        *claimed_on(target->node.st_dev) -= target->room;
    target->room = 0;
}
