#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/schema_field.h"

static void write_value(const struct field *field, const char *member, size_t depth,
                        struct buffer *out);

static void write_double(double number, struct buffer *out)
{
    char digits[32] = "null";
    for (int precision = 15; precision <= 17 && isfinite(number); precision++) {
        TEXT_FORMAT(digits, "%.*g", precision, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    buffer_add(out, digits);
}

static void start_line(size_t depth, struct buffer *out)
{
    buffer_add(out, "\n");
    buffer_add_repeated(out, "  ", depth);
}

static bool is_left_out(const struct field *field, const char *member)
{
    if (field->type == FIELD_DOUBLE && !isfinite(*(const double *)(const void *)member))
        return true;
    return (field->flags & FIELD_OPTIONAL) && field_is_empty(field, member);
}

static void write_object(const struct schema *schema, const char *object, size_t depth,
                         struct buffer *out)
{
    const char *separator = "";
    bool written = false;
    buffer_add(out, "{");
    FOR_EACH_FIELD (field, schema) {
        written = (written && (field->flags & FIELD_WITH_PREVIOUS)) ||
                  !is_left_out(field, object + field->offset);
        if (!written)
            continue;
        buffer_add(out, separator);
        start_line(depth + 1, out);
        buffer_format(out, "\"%s\": ", field->key);
        write_value(field, object + field->offset, depth + 1, out);
        separator = ",";
    }
    if (*separator)
        start_line(depth, out);
    buffer_add(out, "}");
}

static void write_row(const struct schema *schema, const char *object, struct buffer *out)
{
    FOR_EACH_FIELD (field, schema) {
        buffer_add(out, field == schema->fields ? "[" : ",");
        write_value(field, object + field->offset, 0, out);
    }
    buffer_add(out, "]");
}

static void write_list(const struct field *field, struct any_list list, size_t depth,
                       struct buffer *out)
{
    enum { ROWS_PER_LINE = 4 };
    bool rows = field->flags & FIELD_ROWS;
    buffer_add(out, "[");
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * field->schema->size;
        buffer_add(out, i ? "," : "");
        if (!rows || i % ROWS_PER_LINE == 0)
            start_line(depth + 1, out);
        if (rows)
            write_row(field->schema, item, out);
        else if (field->flags & FIELD_BARE)
            write_value(field->schema->fields, item + field->schema->fields->offset, 0, out);
        else
            write_object(field->schema, item, depth + 1, out);
    }
    if (list.count > 0)
        start_line(depth, out);
    buffer_add(out, "]");
}

static void write_value(const struct field *field, const char *member, size_t depth,
                        struct buffer *out)
{
    const void *value = member;
    switch (field->type) {
    case FIELD_BOOL:
        buffer_add(out, *(const bool *)value ? "true" : "false");
        break;
    case FIELD_U32:
        buffer_format(out, "%" PRIu32, *(const uint32_t *)value);
        break;
    case FIELD_U64:
        buffer_format(out, "%" PRIu64, *(const uint64_t *)value);
        break;
    case FIELD_DOUBLE:
        write_double(*(const double *)value, out);
        break;
    case FIELD_TEXT:
        json_write_string(member, out);
        break;
    case FIELD_BUFFER:
        json_write_string(buffer_text(value), out);
        break;
    case FIELD_ENUM:
        json_write_string(field->names[*(const unsigned *)value], out);
        break;
    case FIELD_OBJECT:
        write_object(field->schema, member, depth, out);
        break;
    case FIELD_SHARED:
        write_object(field->schema, *(const char *const *)value, depth, out);
        break;
    case FIELD_LIST:
        write_list(field, any_list_at(member), depth, out);
        break;
    }
}

void schema_write(const struct schema *schema, const void *object, struct buffer *out)
{
    write_object(schema, object, 0, out);
    buffer_add(out, "\n");
}
