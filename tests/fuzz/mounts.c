/* The kernels' tables of mounts, swap areas and GEOM providers, in which users choose the names. */
#include "fuzz.h"
#include "platform/freebsd/geom_stack.h"
#include "platform/linux/mount_table.h"

static void walk_geom(const char *text)
{
    struct geom_table table = geom_table_parse(text);
    FOR_EACH (const struct geom_provider, provider, table.providers) {
        struct layer top = {0};
        const struct geom *layer = geom_built_on(&table, provider);
        MUST(strlen(provider->name) < sizeof provider->name && geom_whole(&table, provider));
        MUST(!layer || !geom_is(layer, "DEV"));
        geom_describe(&table, provider, &top);
        layer_list layers = stack_layers(&top);
        MUST(layers.count <= table.consumers.count * table.providers.count + 1);
        FOR_EACH (const struct stack_entry, entry, layers)
            MUST(entry->depth < STACK_MOST_DEPTH);
        free(layers.items);
        schema_free(&layer_schema, &top);
    }
    geom_table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mount_entry entry;
    static char path[TABLE_PATH_LIMIT];
    char *text = as_text(data, size);
    for (const char *at = text, *before = at; mount_table_next(&at, &entry); before = at)
        MUST(at > before && at <= text + size && memchr(entry.type, '\0', sizeof entry.type));
    for (const char *at = text, *before = at; swap_table_next(&at, path); before = at)
        MUST(at > before && at <= text + size && strlen(path) <= size);
    walk_geom(text);
    free(text);
    return 0;
}
