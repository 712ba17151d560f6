/* An option is a row that says where its value goes, and how to read and check it. */
#ifndef RAWIO_BASE_OPTION_H
#define RAWIO_BASE_OPTION_H

#include "base/error.h"
#include "base/schema.h"

enum value_kind {
    VALUE_NONE,
    VALUE_COUNT,
    VALUE_SIZE,
    VALUE_BYTE_RATE,
    VALUE_DURATION,
    VALUE_DECIMAL,
    VALUE_PERCENT,
    VALUE_IOPS,
    VALUE_CHOICE,
    VALUE_TEXT,
    VALUE_FILE,
    VALUE_DIRECTORY
};

/* In the order of the help. */
enum option_group {
    GROUP_TESTS,
    GROUP_LOAD,
    GROUP_SEVERAL,
    GROUP_MEASURING,
    GROUP_SAFETY,
    GROUP_COMMAND,
    GROUP_HOSTS,
    GROUP_OUTPUT,
    GROUP_COUNT
};

/* Which commands take an option, besides the one that owns it and those that name it. */
enum option_scope { FOR_NO_OTHERS, FOR_LOADS /* that run the user's loads */, FOR_ALL };

enum member_type {
    MEMBER_OTHER,
    MEMBER_BOOL,
    MEMBER_U32,
    MEMBER_U64,
    MEMBER_DOUBLE,
    MEMBER_STRING,
    MEMBER_ARRAY,
    MEMBER_STRINGS
};

struct member {
    enum member_type type; /* an enum is a MEMBER_U32 */
    size_t offset, size;
};

/* clang-format off */
#define MEMBER(type, name) \
    {_Generic(MEMBER_OF(type, name), bool: MEMBER_BOOL, uint32_t: MEMBER_U32, \
         uint64_t: MEMBER_U64, double: MEMBER_DOUBLE, const char *: MEMBER_STRING, \
         char *: MEMBER_ARRAY, string_list: MEMBER_STRINGS, default: MEMBER_OTHER), \
     offsetof(type, name), sizeof MEMBER_OF(type, name)}
/* clang-format on */

struct option;

/* `object` is the struct that the option's table describes. Fails with ERROR_USAGE. */
typedef bool option_parser(const struct option *option, const char *text, void *object,
                           struct error *error);

struct option {
    const char *name;       /* with its dashes: "--workers" */
    const char *letters[2]; /* "-p"; or "-RR" and "-R" */
    enum value_kind kind;
    const char *help;
    struct member member;
    uint64_t least, most;       /* of a number; `most` also of a text's length */
    const char *const *choices; /* NULL-ended; for a text, only suggestions */
    option_parser *parse;       /* in place of option_store() */
    const char *placeholder;    /* in the help, in place of the kind's */
    bool value_is_optional;     /* and then given only after = */
    enum option_scope scope;
    enum option_group group;
    bool is_common;     /* shown in the short help */
    bool needs_profile; /* beside --profile, only one that names it takes it */
};

/* Reads the text as the option's kind, checks its limits and sets its member. */
option_parser option_store;

/* Reads a count, size or time as option_store() does, for a member that it cannot set. */
bool option_number(const struct option *option, const char *text, uint64_t *number,
                   struct error *error);

/* "N", "SIZE"; NULL for a flag. */
const char *option_placeholder(const struct option *option);

bool member_is_set(struct member member, const void *object);
void member_set_number(struct member member, void *object, uint64_t number);
void member_free(struct member member, void *object);

#endif
