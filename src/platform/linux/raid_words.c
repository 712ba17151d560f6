#include "platform/linux/raid_words.h"

#include <stdlib.h>
#include <string.h>

void raid_set_placement(struct layer *layer, uint32_t near_copies)
{
    static const struct {
        const char *level;
        enum placement placement;
        uint32_t parity;
    } levels[] = {{"linear", PLACEMENT_LINEAR, 0},        {"raid0", PLACEMENT_STRIPE, 0},
                  {"raid1", PLACEMENT_MIRROR, 0},         {"raid4", PLACEMENT_PARITY, 1},
                  {"raid5", PLACEMENT_PARITY, 1},         {"raid6", PLACEMENT_PARITY, 2},
                  {"raid10", PLACEMENT_STRIPED_MIRROR, 0}};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (text_equal(layer->level, levels[i].level) && layer->slots > levels[i].parity) {
            layer->placement = levels[i].placement;
            layer->data_members = layer->slots - levels[i].parity;
        }
    if (layer->placement == PLACEMENT_STRIPED_MIRROR && near_copies > 0 &&
        layer->slots % near_copies == 0)
        layer->data_members /= near_copies;
    if (layer->placement == PLACEMENT_MIRROR || layer->placement == PLACEMENT_LINEAR)
        layer->chunk_bytes = layer->data_members = 0;
}

enum member_role raid_role(const struct layer *layer, uint64_t slot)
{
    if (layer->placement == PLACEMENT_MIRROR)
        return ROLE_MIRROR;
    if (layer->placement != PLACEMENT_PARITY)
        return ROLE_DATA;
    if (text_equal(layer->layout, "parity-first"))
        return slot < layer->slots - layer->data_members ? ROLE_PARITY : ROLE_DATA;
    bool last = text_equal(layer->level, "raid4") || text_equal(layer->layout, "parity-last");
    return last && slot >= layer->data_members ? ROLE_PARITY : ROLE_DATA;
}

void raid_set_activity(struct layer *layer, const char *action, const char *progress)
{
    static const char *const actions[][2] = {{"recover", "rebuilding"},
                                             {"resync", "resyncing"},
                                             {"reshape", "being reshaped"},
                                             {"check", "being checked"},
                                             {"repair", "being repaired"}};
    const char *slash = strchr(progress, '/');
    uint64_t done = strtoull(progress, NULL, 10), all = slash ? strtoull(slash + 1, NULL, 10) : 0;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(action, actions[i][0])) {
            TEXT_COPY(layer->activity, actions[i][1]);
            layer->done_pct = done < all ? 100 * (double)done / (double)all : 0;
        }
}
