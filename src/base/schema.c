#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/schema_field.h"
#include "base/string_map.h"

void *any_list_add(void *member, size_t item_size)
{
    struct any_list list = any_list_at(member);
    list.items = list_grown(list.items, list.count++, item_size);
    memcpy(member, &list, sizeof list);
    return list.items + (list.count - 1) * item_size;
}

bool field_is_empty(const struct field *field, const void *member)
{
    static const uint64_t zero;
    switch (field->type) {
    case FIELD_DOUBLE:
        return *(const double *)member == 0 || isnan(*(const double *)member);
    case FIELD_TEXT:
        return *(const char *)member == '\0';
    case FIELD_BUFFER:
        return ((const struct buffer *)member)->length == 0;
    case FIELD_OBJECT:
        return schema_is_empty(field->schema, member);
    case FIELD_LIST:
        return any_list_at(member).count == 0;
    default:
        return memcmp(member, &zero, field->size) == 0;
    }
}

void field_add_text(const struct field *field, const void *member, struct buffer *out)
{
    if (field->type == FIELD_BOOL)
        buffer_add(out, *(const bool *)member ? "true" : "false");
    else if (field->type == FIELD_U32)
        buffer_format(out, "%" PRIu32, *(const uint32_t *)member);
    else if (field->type == FIELD_U64)
        buffer_format(out, "%" PRIu64, *(const uint64_t *)member);
    else if (field->type == FIELD_DOUBLE)
        buffer_add_number(out, *(const double *)member);
    else if (field->type == FIELD_ENUM)
        buffer_add(out, field->names[*(const unsigned *)member]);
    else
        buffer_add(out, member);
}

bool schema_is_empty(const struct schema *schema, const void *object)
{
    FOR_EACH_FIELD (field, schema)
        if (!field_is_empty(field, (const char *)object + field->offset))
            return false;
    return true;
}

void schema_copy(const struct schema *schema, void *to, const void *from)
{
    memcpy(to, from, schema->size);
    FOR_EACH_FIELD (field, schema) {
        char *copy = (char *)to + field->offset;
        const char *original = (const char *)from + field->offset;
        if (field->type == FIELD_BUFFER)
            buffer_add(memset(copy, 0, field->size), buffer_text((const void *)original));
        if (field->type == FIELD_OBJECT)
            schema_copy(field->schema, copy, original);
        if (field->type != FIELD_LIST)
            continue;
        struct any_list list = any_list_at(original);
        size_t size = field->schema->size;
        memset(copy, 0, field->size);
        for (size_t i = 0; i < list.count; i++)
            schema_copy(field->schema, any_list_add(copy, size), list.items + i * size);
    }
}

void schema_free(const struct schema *schema, void *object)
{
    FOR_EACH_FIELD (field, schema) {
        char *member = (char *)object + field->offset;
        if (field->type == FIELD_BUFFER)
            buffer_free((void *)member);
        if (field->type == FIELD_OBJECT)
            schema_free(field->schema, member);
        if (field->type != FIELD_LIST)
            continue;
        struct any_list list = any_list_at(member);
        for (size_t i = 0; i < list.count; i++)
            schema_free(field->schema, list.items + i * field->schema->size);
        free(list.items);
    }
    memset(object, 0, schema->size);
}

void schema_pack(const struct schema *schema, void *object, struct buffer *store)
{
    FOR_EACH_FIELD (field, schema) {
        char *member = (char *)object + field->offset;
        if (field->type == FIELD_OBJECT)
            schema_pack(field->schema, member, store);
        if (field->type != FIELD_LIST)
            continue;
        struct any_list list = any_list_at(member);
        buffer_add_bytes(store, &list.count, sizeof list.count);
        for (size_t i = 0; i < list.count; i++) {
            char *item = list.items + i * field->schema->size;
            buffer_add_bytes(store, item, field->schema->size);
            schema_pack(field->schema, item, store);
        }
        free(list.items);
        memset(member, 0, field->size);
    }
}

const char *schema_unpack(const struct schema *schema, void *object, const char *packed)
{
    FOR_EACH_FIELD (field, schema) {
        char *member = (char *)object + field->offset;
        if (field->type == FIELD_OBJECT)
            packed = schema_unpack(field->schema, member, packed);
        if (field->type != FIELD_LIST)
            continue;
        size_t count, size = field->schema->size;
        memcpy(&count, packed, sizeof count);
        memset(member, 0, field->size);
        for (packed += sizeof count; count > 0; count--)
            packed = schema_unpack(field->schema, memcpy(any_list_add(member, size), packed, size),
                                   packed + size);
    }
    return packed;
}

struct shared_copy {
    struct buffer json;
    void *object;
};

const void *schema_share(const struct schema *schema, void *object)
{
    static struct string_map places;
    static LIST(struct shared_copy) copies;
    struct buffer json = {0};
    schema_write(schema, object, &json);
    /* The map cuts a long key. */
    size_t *place = string_map_at(&places, "%p %s", (const void *)schema, json.data);
    if (*place > 0 && text_equal(copies.items[*place - 1].json.data, json.data)) {
        buffer_free(&json);
    } else {
        struct shared_copy copy = {json, memory_zeroed(1, schema->size)};
        schema_copy(schema, copy.object, object);
        *LIST_ADD(copies) = copy;
        *place = copies.count;
    }
    schema_free(schema, object);
    return copies.items[*place - 1].object;
}
