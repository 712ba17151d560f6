#include "analysis/floor.h"

#include "base/arith.h"

bool load_has_floor(const struct load *load)
{
    FOR_EACH_MIX_OP (op)
        if (load->floors[op] > 0)
            return true;
    return false;
}

bool floor_cycle_is_over(const struct load *load, const struct floor_cycle *cycle, uint64_t now_ns)
{
    return now_ns >= (cycle->start_ns ? cycle->start_ns + max_u64(NS_PER_MS, load->floor_cycle_ns)
                                      : FLOOR_SETTLING_NS);
}

struct floor_miss floor_end_cycle(const struct load *load, struct floor_cycle *cycle,
                                  uint64_t now_ns, const struct series_point done[MIX_OPS])
{
    struct floor_miss miss = {0};
    FOR_EACH_MIX_OP (op) {
        struct series_point before = cycle->done[op];
        uint64_t more =
            load->floor_in_bytes ? done[op].bytes - before.bytes : done[op].ios - before.ios;
        double rate = (double)more / seconds_from_ns(now_ns - cycle->start_ns);
        if (before.ios > 0 && rate < (double)load->floors[op] && !miss.to_ns)
            miss = (struct floor_miss){cycle->start_ns, now_ns, op, rate};
        cycle->done[op] = done[op];
    }
    cycle->start_ns = now_ns;
    return miss;
}

void floor_warn(struct floor_miss miss, struct result *result)
{
    const struct load *load = &result->job.load;
    struct label (*label)(double) = load->floor_in_bytes ? rate_label : iops_label;
    if (miss.to_ns)
        warning_add(&result->warnings, "below-floor",
                    "The job was stopped after %s: for the last %s its %ss made %s, and it had to "
                    "keep up %s.",
                    duration_label(miss.to_ns).text, duration_label(miss.to_ns - miss.from_ns).text,
                    io_op_name(miss.op), label(miss.rate).text,
                    label((double)load->floors[miss.op]).text);
}
