#include "platform/freebsd/geom_stack.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* These only give other names to sectors, and hold nothing of their own. */
#define VIEWS "PART LABEL"

bool geom_is(const struct geom *geom, const char *classes)
{
    char all[128], one[sizeof geom->class_name + 2];
    TEXT_FORMAT(all, " %s ", classes);
    TEXT_FORMAT(one, " %s ", geom->class_name);
    return strstr(all, one) != NULL;
}

const struct geom_provider *geom_named(const struct geom_table *table, const char *name)
{
    FOR_EACH (const struct geom_provider, provider, table->providers)
        if (text_equal(provider->name, name))
            return provider;
    return NULL;
}

const struct geom_provider *geom_offered(const struct geom_table *table, const struct geom *geom)
{
    FOR_EACH (const struct geom_provider, provider, table->providers)
        if (provider->geom.id == geom->id)
            return provider;
    return NULL;
}

static const struct geom_provider *viewed(const struct geom_table *table,
                                          const struct geom_provider *provider)
{
    const struct geom *geom = &provider->geom;
    return geom->consumers > 0 && geom_is(geom, VIEWS)
               ? table->consumers.items[geom->first_consumer].provider
               : NULL;
}

struct place {
    const struct geom_provider *whole;
    uint64_t start, end;
};

static struct place place_of(const struct geom_table *table, const struct geom_provider *provider)
{
    struct place place = {provider, 0, provider->facts.size_bytes};
    const struct geom_provider *under;
    for (size_t i = 0; i < table->providers.count && (under = viewed(table, place.whole)); i++)
        place = (struct place){under, place.start + place.whole->offset,
                               place.end + place.whole->offset};
    return place;
}

const struct geom_provider *geom_whole(const struct geom_table *table,
                                       const struct geom_provider *provider)
{
    return place_of(table, provider).whole;
}

const struct geom *geom_built_on(const struct geom_table *table,
                                 const struct geom_provider *provider)
{
    struct place own = place_of(table, provider);
    FOR_EACH (const struct geom_consumer, consumer, table->consumers) {
        const struct geom_provider *member =
            geom_is(&consumer->geom, VIEWS " DEV") ? NULL : consumer->provider;
        struct place other = member ? place_of(table, member) : (struct place){0};
        if (other.whole == own.whole && other.start < own.end && own.start < other.end)
            return &consumer->geom;
    }
    return NULL;
}

static const struct known_class {
    const char *classes;
    enum layer_kind kind;
    enum placement placement;
    enum member_role role;
} known_classes[] = {
    {"DISK MD", LAYER_DISK, PLACEMENT_UNKNOWN, ROLE_UNKNOWN},
    {"PART", LAYER_PARTITION, PLACEMENT_LINEAR, ROLE_DATA},
    {"CCD", LAYER_CCD, PLACEMENT_UNKNOWN, ROLE_DATA},
    {"LABEL CONCAT ELI NOP", LAYER_GEOM, PLACEMENT_LINEAR, ROLE_DATA},
    {"STRIPE", LAYER_GEOM, PLACEMENT_STRIPE, ROLE_DATA},
    {"MIRROR", LAYER_GEOM, PLACEMENT_MIRROR, ROLE_MIRROR},
    {"RAID3", LAYER_GEOM, PLACEMENT_PARITY, ROLE_DATA},
    {"MULTIPATH", LAYER_GEOM, PLACEMENT_MULTIPATH, ROLE_PATH},
};

static struct known_class class_of(const struct geom *geom)
{
    for (size_t i = 0; i < COUNT_OF(known_classes); i++)
        if (geom_is(geom, known_classes[i].classes))
            return known_classes[i];
    return (struct known_class){.kind = LAYER_GEOM};
}

static void copy_lower(char *to, size_t size, const char *from)
{
    text_copy(to, size, from);
    for (; *to; to++)
        *to = (char)tolower((unsigned char)*to);
}

static void describe_own(const struct geom_provider *provider, struct layer *layer)
{
    const struct geom *geom = &provider->geom;
    layer->kind = provider->backing_file[0] ? LAYER_LOOP : class_of(geom).kind;
    layer->placement = class_of(geom).placement;
    layer->size_bytes = provider->facts.size_bytes;
    layer->chunk_bytes = geom->chunk_bytes;
    layer->slots = geom->slots;
    layer->data_members = layer->placement == PLACEMENT_STRIPE ? geom->slots : 0;
    TEXT_COPY(layer->name, provider->name);
    copy_lower(layer->state, sizeof layer->state, geom->state);
    TEXT_COPY(layer->layout, geom->balance);
    if (layer->kind == LAYER_GEOM) {
        copy_lower(layer->level, sizeof layer->level, geom->class_name);
    } else if (layer->kind == LAYER_LOOP) {
        buffer_add(&layer->backing_file, provider->backing_file);
        TEXT_COPY(layer->unseen, "the disk under its file, which GEOM does not name");
    } else if (layer->kind == LAYER_DISK) {
        TEXT_COPY(layer->model, provider->facts.model);
        TEXT_COPY(layer->serial, provider->facts.serial);
        layer->rotational = provider->facts.rotational;
    }
}

/* Where the class gives no order, the oldest is the first, and the table lists it last. */
static int by_slot(const void *one, const void *other)
{
    const struct geom_consumer *a = *(const struct geom_consumer *const *)one;
    const struct geom_consumer *b = *(const struct geom_consumer *const *)other;
    return a->order != b->order ? (a->order > b->order ? 1 : -1) : (a < b) - (a > b);
}

typedef LIST(const struct geom_consumer *) consumer_list;

static consumer_list attached_consumers(const struct geom_table *table, const struct geom *geom)
{
    consumer_list consumers = {0};
    for (size_t i = geom->first_consumer; i < geom->first_consumer + geom->consumers; i++)
        if (table->consumers.items[i].provider)
            *LIST_ADD(consumers) = &table->consumers.items[i];
    if (consumers.items)
        qsort(consumers.items, consumers.count, sizeof *consumers.items, by_slot);
    return consumers;
}

static struct layer *add_member(const struct geom_provider *provider,
                                const struct geom_consumer *consumer, struct layer *layer)
{
    struct layer *member = LIST_ADD(layer->members);
    member->role = consumer->holds_parity ? ROLE_PARITY : class_of(&provider->geom).role;
    if (text_equal(consumer->state, "SYNCHRONIZING")) {
        member->role = ROLE_SPARE;
        TEXT_COPY(layer->activity, "rebuilding");
        layer->done_pct = consumer->synchronized_pct;
    } else if (text_equal(consumer->state, "FAIL")) {
        member->role = ROLE_FAILED;
    }
    if (geom_is(&provider->geom, VIEWS)) {
        member->offset_bytes = provider->offset;
        member->used_bytes = layer->size_bytes;
    } else if (geom_is(&provider->geom, "CONCAT")) {
        member->start_bytes = consumer->order;
        member->used_bytes = consumer->provider->facts.size_bytes;
    } else if (layer->data_members > 0) {
        member->used_bytes = layer->size_bytes / layer->data_members;
    }
    return member;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most STACK_MOST_DEPTH deep */
static void describe(const struct geom_table *table, const struct geom_provider *provider,
                     unsigned depth, bool *seen, struct layer *layer)
{
    describe_own(provider, layer);
    layer->repeated = seen[provider - table->providers.items];
    seen[provider - table->providers.items] = true;
    if (layer->repeated)
        return;
    if (depth + 1 == STACK_MOST_DEPTH && provider->geom.consumers > 0) {
        TEXT_COPY(layer->unseen, "its members, which lie too deep");
        return;
    }
    consumer_list consumers = attached_consumers(table, &provider->geom);
    layer->missing = layer->slots;
    for (size_t i = 0; i < consumers.count; i++) {
        struct layer *member = add_member(provider, consumers.items[i], layer);
        layer->missing -= layer->missing > 0 && member->role != ROLE_SPARE;
        describe(table, consumers.items[i]->provider, depth + 1, seen, member);
    }
    free(consumers.items);
}

void geom_describe(const struct geom_table *table, const struct geom_provider *provider,
                   struct layer *top)
{
    bool *seen = memory_zeroed(table->providers.count, sizeof *seen);
    describe(table, provider, 0, seen, top);
    free(seen);
}
