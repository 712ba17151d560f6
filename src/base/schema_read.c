#include <math.h>
#include <stdlib.h>

#include "base/schema_field.h"

/* A few bytes of JSON, "{},", can stand for kilobytes of struct. */
#define MOST_LIST_MIB 256

struct reader {
    size_t list_bytes;
    struct error *error;
};

static bool read_object(struct reader *reader, const struct schema *schema, const struct json *json,
                        bool as_row, char *object);

static bool read_value(struct reader *reader, const struct field *field, const struct json *json,
                       void *member);

static bool is_not(const struct reader *reader, const char *wanted)
{
    return FAIL(reader->error, ERROR_USAGE, " is not %s", wanted);
}

static bool read_enum(const struct reader *reader, const struct field *field,
                      const struct json *json, unsigned *value)
{
    if (json->type != JSON_STRING)
        return is_not(reader, "a string");
    int index = text_index(field->names, json->string);
    if (index < 0)
        return FAIL(reader->error, ERROR_USAGE, " has the unknown value '%.40s'", json->string);
    *value = (unsigned)index;
    return true;
}

static bool read_list(struct reader *reader, const struct field *field, const struct json *json,
                      void *member)
{
    if (json->type != JSON_ARRAY)
        return is_not(reader, "an array");
    size_t index = 0;
    for (const struct json *item = json->first; item; item = item->next, index++) {
        reader->list_bytes += field->schema->size;
        if (reader->list_bytes >> 20 >= MOST_LIST_MIB)
            return FAIL(reader->error, ERROR_USAGE, " would take over %d MiB of memory",
                        MOST_LIST_MIB);
        const struct field *only = field->schema->fields;
        char *added = any_list_add(member, field->schema->size);
        if (field->flags & FIELD_BARE
                ? !read_value(reader, only, item, added + only->offset)
                : !read_object(reader, field->schema, item, field->flags & FIELD_ROWS, added)) {
            error_prefix(reader->error, "[%zu]", index);
            return false;
        }
    }
    return true;
}

static bool read_shared(struct reader *reader, const struct schema *schema, const struct json *json,
                        const void **member)
{
    void *object = memory_zeroed(1, schema->size);
    bool ok = read_object(reader, schema, json, false, object);
    if (ok)
        *member = schema_share(schema, object);
    schema_free(schema, object);
    free(object);
    return ok;
}

static bool read_value(struct reader *reader, const struct field *field, const struct json *json,
                       void *member)
{
    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)member = json->whole != 0;
        return json->type == JSON_BOOL || is_not(reader, "true or false");
    case FIELD_U32:
        *(uint32_t *)member = (uint32_t)json->whole;
        return (json->is_whole && json->whole <= UINT32_MAX) ||
               is_not(reader, "a whole number below 2^32");
    case FIELD_U64:
        *(uint64_t *)member = json->whole;
        return json->is_whole || is_not(reader, "a whole number");
    case FIELD_DOUBLE:
        *(double *)member = json->number;
        return json->type == JSON_NUMBER || is_not(reader, "a number");
    case FIELD_TEXT:
        if (json->type != JSON_STRING)
            return is_not(reader, "a string");
        text_copy(member, field->size, json->string);
        return true;
    case FIELD_BUFFER:
        if (json->type == JSON_STRING)
            buffer_add(member, json->string);
        return json->type == JSON_STRING || is_not(reader, "a string");
    case FIELD_ENUM:
        return read_enum(reader, field, json, member);
    case FIELD_OBJECT:
        return read_object(reader, field->schema, json, false, member);
    case FIELD_SHARED:
        return read_shared(reader, field->schema, json, member);
    case FIELD_LIST:
        return read_list(reader, field, json, member);
    }
    return false;
}

static bool read_absent(const struct reader *reader, const struct field *field, void *member)
{
    if (field->type == FIELD_DOUBLE && !(field->flags & FIELD_OPTIONAL))
        *(double *)member = NAN;
    return !(field->flags & FIELD_REQUIRED) || FAIL(reader->error, ERROR_USAGE, " is missing");
}

static bool read_object(struct reader *reader, const struct schema *schema, const struct json *json,
                        bool as_row, char *object)
{
    if (json->type != (as_row ? JSON_ARRAY : JSON_OBJECT))
        return is_not(reader, as_row ? "an array" : "an object");
    const struct json *column = json->first;
    FOR_EACH_FIELD (field, schema) {
        const struct json *value = as_row ? column : json_member(json, field->key);
        column = column ? column->next : NULL;
        void *member = object + field->offset;
        if (value && value->type != JSON_NULL ? !read_value(reader, field, value, member)
                                              : !read_absent(reader, field, member)) {
            error_prefix(reader->error, ".%s", field->key);
            return false;
        }
    }
    return true;
}

bool schema_read(const struct schema *schema, const struct json *json, void *object,
                 struct error *error)
{
    struct reader reader = {.error = error};
    if (read_object(&reader, schema, json, false, object))
        return true;
    error_prefix(error, error->message[0] == '.' ? "the value at " : "the document");
    return false;
}
