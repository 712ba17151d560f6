#include "target/read_rate.h"

#include "base/clock.h"
#include "base/units.h"

/* Returns what it was before. */
static uint64_t raise_to(_Atomic uint64_t *most, uint64_t value)
{
    uint64_t before = atomic_load(most);
    while (before < value && !atomic_compare_exchange_weak(most, &before, value))
        continue;
    return before;
}

void read_rate_add(struct read_rate *rate, uint64_t bytes, uint64_t start, uint64_t end)
{
    uint64_t last_end = raise_to(&rate->last_end, end);
    uint64_t gap = elapsed_between(max_u64(start, last_end), end);
    raise_to(&rate->longest_gap_ns, gap);
    rate->gaps_ns += gap;
    rate->bytes += bytes;
}

static double per_second(uint64_t bytes, uint64_t ns)
{
    return ns ? (double)bytes / seconds_from_ns(ns) : 0;
}

double read_rate_mean(const struct read_rate *rate)
{
    return per_second(rate->bytes, rate->gaps_ns);
}

double read_rate_unpaused(const struct read_rate *rate)
{
    return per_second(rate->bytes, elapsed_between(rate->longest_gap_ns, rate->gaps_ns));
}
