/* What each layer under a target did during a test, by the kernel's counters. */
#ifndef RAWIO_RESULT_MEMBERS_H
#define RAWIO_RESULT_MEMBERS_H

#include "result/stack.h"

/* Other programs' requests count too. */
struct member_figures {
    char name[LAYER_NAME_SIZE], parent[LAYER_NAME_SIZE];
    uint64_t ios, bytes; /* read and written */
    double busy_pct;
    uint64_t mean_latency_ns;
    struct layer_counters did; /* how far they moved: the figures above come from these */
};

/* In the order of the stack, each once, without its top and without those that keep no counters. */
typedef LIST(struct member_figures) member_list;

/* The member that takes much longer than its peers for like work. No name: none does. */
struct slow_member {
    char name[LAYER_NAME_SIZE], parent[LAYER_NAME_SIZE];
    char serial[96];
    uint64_t mean_latency_ns;
    uint64_t peer_latency_ns; /* of its median peer, for the same reads and writes */
};

extern const struct schema member_schema, slow_member_schema;

/* Makes `after` how far they moved. Those that went back are no longer known. */
void counters_since(counter_list *after, const counter_list *before);

/* Whether the layer's members do its work. A loop's file may be cached, on a disk that is shared.
 */
static inline bool layer_owns_members(const struct layer *layer)
{
    return layer->backing_file.length == 0;
}

/* `moved` is from counters_since(). */
member_list members_of(const struct layer *stack, const counter_list *moved);

/* Pools one more run. If its members are others, nothing is known of the whole. */
void members_add(member_list *into, const member_list *from);

const struct member_figures *member_named(const member_list *members, const char *name);

/* A volume's member, as the one disk or volume that does its work, under partitions and mappings.
 */
struct worked_member {
    const struct layer *layer;
    const struct member_figures *figures;
    enum member_role role;
};

typedef LIST(struct worked_member) worked_list;

/* Those of a volume with several members that have figures, each once. The caller frees the items.
 */
worked_list members_at_work(const struct layer *stack, const struct layer *volume,
                            const member_list *members);

#endif
