/* Whether a worker keeps up the least rate that its load asks for, cycle after cycle. */
#ifndef RAWIO_ANALYSIS_FLOOR_H
#define RAWIO_ANALYSIS_FLOOR_H

#include "result/result.h"

#define FLOOR_SETTLING_NS (2 * NS_PER_S)

/* Starts zeroed. Times count from the job's start. */
struct floor_cycle {
    uint64_t start_ns;
    struct series_point done[MIX_OPS]; /* by then */
};

struct floor_miss {
    uint64_t from_ns, to_ns; /* 0 if there was none */
    enum io_op op;
    double rate;
};

bool load_has_floor(const struct load *load);

bool floor_cycle_is_over(const struct load *load, const struct floor_cycle *cycle, uint64_t now_ns);

/*
 * Judges the cycle and begins the next. Call it as an I/O finishes, so that a slow pace is not
 * taken for none. An operation is judged once it has begun.
 */
struct floor_miss floor_end_cycle(const struct load *load, struct floor_cycle *cycle,
                                  uint64_t now_ns, const struct series_point done[MIX_OPS]);

void floor_warn(struct floor_miss miss, struct result *result);

/* NULL if the result kept to its floor. */
static inline const struct warning *floor_warning(const struct result *result)
{
    return warning_find(&result->warnings, "below-floor");
}

#endif
