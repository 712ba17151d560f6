#include "platform/netbsd/disk_stack.h"

#ifdef __NetBSD__
#include <errno.h>
#include <string.h>

#include "base/string_map.h"
#include "platform/netbsd/members.h"

/* A partition or a wedge has one member, its disk. */
static void describe_part(const struct disk_location *location, struct layer *layer)
{
    struct layer *disk = LIST_ADD(layer->members);
    layer->kind = LAYER_PARTITION;
    layer->placement = PLACEMENT_LINEAR;
    members_name_layer(&location->whole, disk);
    disk->role = ROLE_DATA;
    disk->offset_bytes = location->start;
    disk->used_bytes = location->size;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most STACK_MOST_DEPTH deep */
static void describe(unsigned depth, struct string_map *seen, struct layer *layer)
{
    struct disk_name name = disk_named(layer->name);
    struct disk_location location;
    if (!layer->name[0] || depth + 1 == STACK_MOST_DEPTH) {
        TEXT_COPY(layer->unseen, layer->name[0] ? "what it is, as it lies too deep"
                                                : "which disk it is, as it has no node");
        return;
    }
    bool located = disk_locate_named(&name, &location);
    if (!located)
        TEXT_FORMAT(layer->unseen, "what it is: %s", strerror(errno));
    layer->size_bytes = located ? location.size : 0;
    if (text_equal(layer->name, name.unit) && !text_equal(name.driver, "dk")) {
        members_read(&name, layer);
    } else {
        /* A partition's name tells its disk even to one who may not open it. */
        if (!located)
            location = (struct disk_location){.whole = disk_whole(name.unit)};
        if (located || name.partition >= 0)
            describe_part(&location, layer);
    }
    layer->repeated = (*string_map_at(seen, "%s", layer->name))++ > 0;
    if (layer->repeated) {
        FOR_EACH (struct layer, member, layer->members)
            schema_free(&layer_schema, member);
        layer->members.count = 0;
    }
    FOR_EACH (struct layer, member, layer->members)
        describe(depth + 1, seen, member);
    members_lay_out(layer);
}

void disk_stack_describe(const struct disk_name *name, struct layer *top)
{
    struct string_map seen = {0};
    members_name_layer(name, top);
    describe(0, &seen, top);
    string_map_free(&seen);
}
#endif
