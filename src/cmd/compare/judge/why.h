/* Why two sides may differ: in how their stacks are made, or by one slow member. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_WHY_H
#define RAWIO_CMD_COMPARE_JUDGE_WHY_H

#include "cmd/compare/comparison.h"

enum trait {
    TRAIT_LEVEL,
    TRAIT_LAYOUT,
    TRAIT_CHUNK,
    TRAIT_MEMBERS,
    TRAIT_STATE,
    TRAIT_MODEL,
    TRAIT_FIRMWARE,
    TRAIT_SCHEDULER,
    TRAIT_WRITE_CACHE,
    TRAIT_LINK,
    TRAIT_FILE_SYSTEM,
    TRAIT_KERNEL,
    TRAITS
};

/* One side's stack in words. What is not known is empty, and so differs from nothing. */
struct traits {
    char words[TRAITS][DIFFERENCE_LIMIT];
    const struct layer *stack;
};

struct traits traits_of(const struct target_facts *target, const char *kernel);

/* For a side of several runs: what they do not share is not known. */
void traits_keep_common(struct traits *traits, const struct traits *other);

void comparison_add_differences(struct comparison *comparison, const struct traits *baseline,
                                const struct traits *other);

/* Once it has its verdict. Either member may have no name. */
void comparison_find_cause(struct comparison *comparison, const struct slow_member *baseline,
                           const struct slow_member *other);

#endif
