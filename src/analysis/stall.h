/* Times in a run when no I/O finished at all. */
#ifndef RAWIO_ANALYSIS_STALL_H
#define RAWIO_ANALYSIS_STALL_H

#include "result/result.h"

struct stalls {
    unsigned count;
    double total_ns;
    double longest_ns, longest_at_ns;
};

/* Leaves out the gaps that a slow device, a low rate or flushes explain. */
struct stalls stalls_find(const struct result *result);

#endif
