/* Warnings for a figure that is not the disk's own doing: a cgroup, a rebuild, a split record. */
#ifndef RAWIO_ANALYSIS_HELD_BACK_H
#define RAWIO_ANALYSIS_HELD_BACK_H

#include "result/host_limits.h"
#include "result/result.h"

/*
 * `before` and `after` are from the two ends of the run. `per_second` is what all of the phase's
 * loads together did on the target's disk. Call it first: other warnings change their advice.
 */
void warn_held_back(const struct host_limits *before, const struct host_limits *after,
                    const double per_second[IO_LIMIT_KINDS], struct result *result);

#endif
