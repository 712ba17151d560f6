#include "report/read_merge.h"

#include <stdlib.h>
#include <string.h>

#include "base/schema_field.h"

static void keep_if_same(char *into, const char *from)
{
    if (!text_equal(into, from))
        into[0] = '\0';
}

static void merge_headers(struct document *into, const struct document *from)
{
    if (!text_equal(into->command, from->command))
        TEXT_COPY(into->command, "report");
    keep_if_same(into->version, from->version);
    keep_if_same(into->command_line, from->command_line);
    if (strcmp(from->started, into->started) < 0)
        TEXT_COPY(into->started, from->started);
    if (!text_equal(into->host.name, from->host.name))
        into->host = (struct host_facts){0};
    into->complete &= from->complete;
}

static void move_list(const struct field *field, char *into, char *from)
{
    struct any_list list = any_list_at(from);
    size_t size = field->schema->size;
    for (size_t i = 0; i < list.count; i++)
        memcpy(any_list_add(into, size), list.items + i * size, size);
    free(list.items);
    memset(from, 0, field->size);
}

void document_merge(struct document *into, struct document *from)
{
    if (into->schema == 0) {
        document_free(into);
        *into = *from;
        *from = (struct document){0};
        return;
    }
    merge_headers(into, from);
    FOR_EACH_FIELD (field, &document_schema)
        if (field->type == FIELD_LIST)
            move_list(field, (char *)into + field->offset, (char *)from + field->offset);
    document_free(from);
}
