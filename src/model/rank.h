/* A result's place in a run on several hosts. */
#ifndef RAWIO_MODEL_RANK_H
#define RAWIO_MODEL_RANK_H

#include "base/schema.h"

struct rank {
    uint32_t index; /* from 0 */
    uint32_t count; /* 0: not one of several */
    bool sliced;
    uint64_t start_at_unix_us;
};

extern const struct schema rank_schema;

#endif
