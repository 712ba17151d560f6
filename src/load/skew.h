/* Which parts of its range a random load favours. Zipf's law has a setting of its own. */
#ifndef RAWIO_LOAD_SKEW_H
#define RAWIO_LOAD_SKEW_H

#include "base/error.h"
#include "base/span.h"

#define MOST_SKEW_REGIONS 32

typedef char skew_text[256];

enum skew_kind { SKEW_NONE, SKEW_REGIONS, SKEW_PARETO, SKEW_NORMAL };

struct skew {
    enum skew_kind kind;
    double spread; /* Pareto's share of the blocks, or the deviation as a share of them */
    unsigned count;
    /* They follow each other from the range's start. Each member sums up those before it too. */
    struct region_end {
        double io_pct, range_pct;
        uint64_t bytes;
    } ends[MOST_SKEW_REGIONS];
};

/* "regions:80/5%:20/1g", "pareto:0.2", "normal:10%" or "". Fails with ERROR_USAGE. */
bool skew_parse(const char *text, struct skew *skew, struct error *error);

/* Where that region lies in a range of that size, which it may pass. */
struct span skew_region(const struct skew *skew, unsigned region, uint64_t size);

#endif
