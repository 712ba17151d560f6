#include "platform/freebsd/geom_stack.h"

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

static const struct geom_provider *consumed(const struct geom_table *table,
                                            const struct geom_consumer *consumer)
{
    FOR_EACH (const struct geom_provider, provider, table->providers)
        if (provider->id == consumer->provider)
            return provider;
    return NULL;
}

static const struct geom_provider *viewed(const struct geom_table *table,
                                          const struct geom_provider *provider)
{
    if (geom_is(&provider->geom, VIEWS))
        FOR_EACH (const struct geom_consumer, consumer, table->consumers)
            if (consumer->geom.id == provider->geom.id)
                return consumed(table, consumer);
    return NULL;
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

const struct geom_provider *geom_find_below(const struct geom_table *table,
                                            const struct geom_provider *provider,
                                            bool (*test)(const struct geom_provider *))
{
    const struct geom_provider *first = table->providers.items, *found = NULL;
    size_t *queue = memory_zeroed(table->providers.count + 1, sizeof *queue), queued = 0;
    bool *seen = memory_zeroed(table->providers.count, sizeof *seen);
    queue[queued++] = (size_t)(provider - first);
    for (size_t i = 0; i < queued && !found; i++) {
        provider = first + queue[i];
        found = test(provider) ? provider : NULL;
        FOR_EACH (const struct geom_consumer, consumer, table->consumers) {
            const struct geom_provider *under =
                consumer->geom.id == provider->geom.id ? consumed(table, consumer) : NULL;
            if (under && !seen[under - first]) {
                seen[under - first] = true;
                queue[queued++] = (size_t)(under - first);
            }
        }
    }
    free(queue);
    free(seen);
    return found;
}

const struct geom *geom_built_on(const struct geom_table *table,
                                 const struct geom_provider *provider)
{
    struct place own = place_of(table, provider);
    FOR_EACH (const struct geom_consumer, consumer, table->consumers) {
        const struct geom_provider *member =
            geom_is(&consumer->geom, VIEWS " DEV") ? NULL : consumed(table, consumer);
        struct place other = member ? place_of(table, member) : (struct place){0};
        if (other.whole == own.whole && other.start < own.end && own.start < other.end)
            return &consumer->geom;
    }
    return NULL;
}
