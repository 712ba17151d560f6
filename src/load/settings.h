/* The table of load/settings.inc, for what loops over it. */
#ifndef RAWIO_LOAD_SETTINGS_H
#define RAWIO_LOAD_SETTINGS_H

#include "base/option.h"
#include "load/load_spec.h"

#define STORED 0
#define IF_SET FIELD_OPTIONAL
#define LONGEST_NS (UINT64_C(366) * 86400 * NS_PER_S)

/* When another value makes two jobs different work. The key and the sizes are compared apart. */
enum differs {
    DIFFERS_ALWAYS,
    DIFFERS_NEVER,
    DIFFERS_IF_RANDOM,
    DIFFERS_IF_SEQUENTIAL,
    DIFFERS_IF_SAME_RANGE
};

/* Among the tests of one load, it is for those that have this. */
enum needs { NEEDS_NOTHING, NEEDS_WRITES, NEEDS_RANDOM, NEEDS_SEQUENTIAL };

struct setting {
    const char *key;      /* in job_schema; NULL for a member of load_spec alone */
    unsigned json;        /* its flags there */
    struct option option; /* if it has a name. Its member is that of a load_spec, if there is one */
    uint64_t usual;       /* where it was not given */
    enum needs needs;
    enum differs differs;
    const char *called; /* where jobs differ; else its option's name, or its key */
};

extern const struct setting settings[];
extern const size_t setting_count;

#define FOR_EACH_SETTING(setting) \
    for (const struct setting *setting = settings; setting < settings + setting_count; setting++)

/* The load, with the usual value for each setting that was not given. */
struct load load_with_defaults(const struct load_spec *spec);

/* The option of the first setting with that need that was given, or NULL. */
const char *load_option_that(enum needs needs, const struct load_spec *spec);

void load_drop_what(enum needs needs, struct load_spec *spec);

#endif
