/* The built-in loads of --profile. docs/profiles.md gives the source of each. */
#ifndef RAWIO_LOAD_PROFILE_H
#define RAWIO_LOAD_PROFILE_H

#include "base/units.h"
#include "load/load_spec.h"

#define ETCD_MOST_P99_NS (10 * NS_PER_MS)
#define SNIA_CELL_NS (60 * NS_PER_S)
#define SNIA_FILL_PASSES 2
#define SNIA_FILL_RECORD (128 * KIB)
#define SSD_LOAD_PREFIX "ssd-"

enum profile_kind {
    PROFILE_OVERVIEW,
    PROFILE_ETCD,
    PROFILE_JOURNAL,
    PROFILE_OLTP,
    PROFILE_CLOUD,
    PROFILE_SSD,
    PROFILE_COUNT
};

/* In the order of the enum; then "list", and NULL. */
extern const char *const profile_names[];

struct profile {
    enum profile_kind kind;
    const char *summary;
    const char *takes; /* the options of its own, each between spaces */
    uint64_t time_ns;  /* of each load, unless it is asked for */
    bool needs_directory;
    bool preconditions; /* trims the range, and fills it as SNIA does */
    /* Each load starts as a copy of `asked`. `rounds` is a comparison's, and otherwise 0. */
    void (*add_loads)(const struct load_spec *asked, uint64_t rounds, load_list *loads);
};

extern const struct profile profiles[PROFILE_COUNT];

/* NULL if there is none. */
const struct profile *profile_named(const char *name);

#endif
