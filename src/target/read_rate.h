/* How fast the guard's readers read together. They share one of these, and it starts as zeros. */
#ifndef RAWIO_TARGET_READ_RATE_H
#define RAWIO_TARGET_READ_RATE_H

#include <stdatomic.h>
#include <stdint.h>

/* A gap is the wait for a read since the end of the one before, whichever reader's that was. */
struct read_rate {
    _Atomic uint64_t bytes, last_end, gaps_ns, longest_gap_ns;
};

void read_rate_add(struct read_rate *rate, uint64_t bytes, uint64_t start, uint64_t end);

/* Both are in bytes a second, or 0 if the reads so far do not tell. */
double read_rate_mean(const struct read_rate *rate);
/* Without the longest gap, which may be a pause of the disk or the machine. It errs high. */
double read_rate_unpaused(const struct read_rate *rate);

#endif
