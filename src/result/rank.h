/* A result's part in a run on several hosts. */
#ifndef RAWIO_RESULT_RANK_H
#define RAWIO_RESULT_RANK_H

#include "base/schema.h"

struct rank {
    uint32_t index; /* from 0 */
    uint32_t count; /* 0: not one of several */
    bool sliced;
    uint64_t start_at_unix_us;

    /* From report --sum. A sum's row is followed by the rows of its ranks. */
    uint32_t summed;     /* on a sum's row, how many ranks are in it; else 0 */
    double late_seconds; /* after the first rank's start */
    double overlap_pct;  /* the share of this rank's time in which all were at work */
    double overlap_kib_per_s, overlap_iops;
};

extern const struct schema rank_schema;

#endif
