/*
 * One table for each stored struct, which writes it as JSON, reads it back, copies it and frees it.
 * A member's name is its JSON key.
 *
 *     static const struct field fault_fields[] = {
 *         ENUM_FIELD(struct fault, kind, fault_names, 0),
 *         FIELD(struct fault, offset, 0),
 *         FIELD(struct fault, bits, FIELD_OPTIONAL),
 *     };
 *     const struct schema fault_schema = SCHEMA(struct fault, fault_fields);
 *
 * A double that is NAN is "not known": it is left out, and an absent one reads as NAN (as 0 if it
 * is FIELD_OPTIONAL). Other absent members read as zero. Unknown keys are passed over.
 */
#ifndef RAWIO_BASE_SCHEMA_H
#define RAWIO_BASE_SCHEMA_H

#include <stddef.h>

#include "base/json.h"
#include "base/text.h"

enum field_type {
    FIELD_BOOL,
    FIELD_U32,
    FIELD_U64,
    FIELD_DOUBLE,
    FIELD_TEXT,   /* a char array */
    FIELD_BUFFER, /* text of any length, in a struct buffer */
    FIELD_ENUM,
    FIELD_OBJECT,
    FIELD_SHARED, /* a pointer from schema_share(), or NULL */
    FIELD_LIST    /* a LIST() of structs */
};

enum field_flag {
    FIELD_OPTIONAL = 1,      /* left out when zero or empty; an object, when all its members are */
    FIELD_REQUIRED = 2,      /* its absence is an error on reading */
    FIELD_ROWS = 4,          /* a list whose items are written as bare arrays, to keep it small */
    FIELD_WITH_PREVIOUS = 8, /* though optional, it is written whenever the member before it is */
    FIELD_BARE = 16          /* a list whose items are written as their only member */
};

struct field {
    const char *key;
    enum field_type type;
    unsigned flags;
    size_t offset;
    size_t size;
    const char *const *names;    /* of an enum's values, NULL-ended */
    const struct schema *schema; /* of an object, or of a list's items */
};

struct schema {
    const struct field *fields;
    size_t count;
    size_t size;
};

/* clang-format off */
#define MEMBER_OF(type, member) (((type *)0)->member)
#define ANY_FIELD(key, type, member, kind, flags, names, schema) \
    {key, kind, flags, offsetof(type, member), sizeof MEMBER_OF(type, member), names, schema}
#define FIELD_AS(key, type, member, flags) \
    ANY_FIELD(key, type, member, _Generic(MEMBER_OF(type, member), bool: FIELD_BOOL, \
        uint32_t: FIELD_U32, uint64_t: FIELD_U64, double: FIELD_DOUBLE, char *: FIELD_TEXT, \
        struct buffer: FIELD_BUFFER), flags, NULL, NULL)
#define FIELD(type, member, flags) FIELD_AS(#member, type, member, flags)
#define ENUM_FIELD(type, member, names, flags) \
    ANY_FIELD(#member, type, member, FIELD_ENUM, flags, names, NULL)
#define OBJECT_FIELD(type, member, schema, flags) \
    ANY_FIELD(#member, type, member, FIELD_OBJECT, flags, NULL, &(schema))
#define SHARED_FIELD(type, member, schema) \
    {#member, FIELD_SHARED, FIELD_OPTIONAL, offsetof(type, member), sizeof(void *), NULL, &(schema)}
#define LIST_FIELD(type, member, schema, flags) \
    ANY_FIELD(#member, type, member, FIELD_LIST, flags, NULL, &(schema))
#define SCHEMA(type, fields) {fields, COUNT_OF(fields), sizeof(type)}
/* clang-format on */

/* Appends the object as indented JSON and a newline. Doubles read back exactly. */
void schema_write(const struct schema *schema, const void *object, struct buffer *out);

/* Fills a zeroed object, which needs schema_free() even after a failure (ERROR_USAGE). */
bool schema_read(const struct schema *schema, const struct json *json, void *object,
                 struct error *error);

/* Makes `to` a copy that shares no list with `from`. */
void schema_copy(const struct schema *schema, void *to, const void *from);

/* Frees the object's lists and zeroes it. */
void schema_free(const struct schema *schema, void *object);

/*
 * Takes over the object's lists, and gives a copy that never changes and lasts until the program
 * ends, so that a struct which points to it can be assigned. Equal objects share one copy.
 */
const void *schema_share(const struct schema *schema, void *object);

bool schema_is_empty(const struct schema *schema, const void *object);

/* Moves the items of all its lists to the end of `store`, which leaves the lists empty. */
void schema_pack(const struct schema *schema, void *object, struct buffer *store);

/* Gives them back, and returns where the next object's begin. */
const char *schema_unpack(const struct schema *schema, void *object, const char *packed);

#endif
