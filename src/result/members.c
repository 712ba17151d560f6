#include "result/members.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

static const struct field direction_fields[] = {
    FIELD(struct direction_counters, requests, 0),
    FIELD(struct direction_counters, merges, 0),
    FIELD(struct direction_counters, bytes, 0),
    FIELD_AS("total_ns", struct direction_counters, ns, 0),
};
static const struct schema direction_schema = SCHEMA(struct direction_counters, direction_fields);

#define DIRECTION_FIELD(key)                                                            \
    ANY_FIELD(#key, struct member_figures, did.key, FIELD_OBJECT, FIELD_OPTIONAL, NULL, \
              &direction_schema)

static const struct field member_fields[] = {
    FIELD(struct member_figures, name, FIELD_REQUIRED),
    FIELD(struct member_figures, parent, 0),
    FIELD(struct member_figures, ios, 0),
    FIELD(struct member_figures, bytes, 0),
    FIELD(struct member_figures, busy_pct, 0),
    FIELD(struct member_figures, mean_latency_ns, 0),
    DIRECTION_FIELD(read),
    DIRECTION_FIELD(write),
    DIRECTION_FIELD(trim),
    FIELD_AS("busy_ns", struct member_figures, did.busy_ns, 0),
    FIELD_AS("queued_ns", struct member_figures, did.queued_ns, FIELD_OPTIONAL),
    FIELD_AS("elapsed_ns", struct member_figures, did.clock_ns, 0),
};
const struct schema member_schema = SCHEMA(struct member_figures, member_fields);

static const struct field slow_member_fields[] = {
    FIELD(struct slow_member, name, 0),
    FIELD(struct slow_member, parent, 0),
    FIELD(struct slow_member, serial, FIELD_OPTIONAL),
    FIELD(struct slow_member, mean_latency_ns, 0),
    FIELD(struct slow_member, peer_latency_ns, 0),
};
const struct schema slow_member_schema = SCHEMA(struct slow_member, slow_member_fields);

/* `sign` is 1 or -1. False if the count wrapped. */
static bool add_count(uint64_t *into, uint64_t count, int sign)
{
    uint64_t was = *into;
    *into += (uint64_t)sign * count;
    return sign > 0 ? *into >= was : *into <= was;
}

static bool add_direction(struct direction_counters *into, const struct direction_counters *from,
                          int sign)
{
    return add_count(&into->requests, from->requests, sign) &&
           add_count(&into->merges, from->merges, sign) &&
           add_count(&into->bytes, from->bytes, sign) && add_count(&into->ns, from->ns, sign);
}

static bool add_counters(struct layer_counters *into, const struct layer_counters *from, int sign)
{
    return add_direction(&into->read, &from->read, sign) &&
           add_direction(&into->write, &from->write, sign) &&
           add_direction(&into->trim, &from->trim, sign) &&
           add_count(&into->busy_ns, from->busy_ns, sign) &&
           add_count(&into->queued_ns, from->queued_ns, sign) &&
           add_count(&into->clock_ns, from->clock_ns, sign);
}

/* Exact where a test only reads or only writes. The mean of both is exact in any case. */
static void share_time(struct layer_counters *did)
{
    double requests = fmax(1, (double)did->read.requests + (double)did->write.requests);
    did->read.ns = (uint64_t)((double)did->queued_ns * ((double)did->read.requests / requests));
    did->write.ns = did->write.requests ? did->queued_ns - did->read.ns : 0;
}

void counters_since(counter_list *after, const counter_list *before)
{
    for (size_t i = 0; i < after->count; i++) {
        struct layer_counters *each = &after->items[i];
        each->known = each->known && i < before->count && before->items[i].known &&
                      add_counters(each, &before->items[i], -1) && each->clock_ns > 0;
        if (each->known && each->times_pooled)
            share_time(each);
    }
}

static void set_figures(struct member_figures *member)
{
    const struct layer_counters *did = &member->did;
    member->ios = did->read.requests + did->write.requests;
    member->bytes = did->read.bytes + did->write.bytes;
    member->busy_pct = fmin(100, 100 * (double)did->busy_ns / fmax(1, (double)did->clock_ns));
    member->mean_latency_ns = member->ios ? (did->read.ns + did->write.ns) / member->ios : 0;
}

member_list members_of(const struct layer *stack, const counter_list *moved)
{
    member_list members = {0};
    layer_list layers = stack_layers(stack);
    unsigned deepest = UINT_MAX;
    for (size_t i = 0; i < layers.count && i < moved->count; i++) {
        const struct stack_entry *entry = &layers.items[i];
        if (entry->depth > deepest)
            continue;
        deepest = layer_owns_members(entry->layer) ? UINT_MAX : entry->depth;
        if (!entry->parent || entry->layer->repeated || !moved->items[i].known)
            continue;
        struct member_figures *member = LIST_ADD(members);
        TEXT_COPY(member->name, entry->layer->name);
        TEXT_COPY(member->parent, entry->parent->name);
        member->did = moved->items[i];
        set_figures(member);
    }
    free(layers.items);
    return members;
}

void members_add(member_list *into, const member_list *from)
{
    bool same = into->count == from->count;
    for (size_t i = 0; same && i < into->count; i++) {
        struct member_figures *member = &into->items[i];
        same = text_equal(member->name, from->items[i].name) &&
               add_counters(&member->did, &from->items[i].did, 1);
        set_figures(member);
    }
    if (!same)
        into->count = 0;
}

const struct member_figures *member_named(const member_list *members, const char *name)
{
    FOR_EACH (const struct member_figures, member, *members)
        if (text_equal(member->name, name))
            return member;
    return NULL;
}

static const struct layer *first_named(const struct layer *stack, const struct layer *repeat)
{
    layer_list layers = stack_layers(stack);
    const struct layer *first = repeat;
    FOR_EACH (const struct stack_entry, entry, layers)
        if (!entry->layer->repeated && text_equal(entry->layer->name, repeat->name))
            first = entry->layer;
    free(layers.items);
    return first;
}

static const struct layer *layer_at_work(const struct layer *stack, const struct layer *member)
{
    for (unsigned depth = 0; depth < STACK_MOST_DEPTH; depth++) {
        if (member->repeated)
            member = first_named(stack, member);
        if (member->members.count != 1 || !layer_owns_members(member))
            break;
        member = member->members.items;
    }
    return member;
}

worked_list members_at_work(const struct layer *stack, const struct layer *volume,
                            const member_list *members)
{
    worked_list found = {0};
    if (volume->members.count < 2)
        return found;
    FOR_EACH (const struct layer, member, volume->members) {
        const struct layer *layer = layer_at_work(stack, member);
        const struct member_figures *figures = member_named(members, layer->name);
        struct worked_member *same = NULL;
        FOR_EACH (struct worked_member, known, found)
            same = known->figures == figures ? known : same;
        /* LVM's RAID keeps an image and its metadata on each disk. */
        if (same && same->role == ROLE_METADATA)
            same->role = member->role;
        else if (!same && figures)
            *LIST_ADD(found) = (struct worked_member){layer, figures, member->role};
    }
    return found;
}
