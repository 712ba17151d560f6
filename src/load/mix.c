#include "load/mix.h"

static uint32_t stated_pct(struct mix mix, enum io_op op)
{
    switch (op) {
    case IO_READ:
        return mix.read_pct;
    case IO_TRIM:
        return mix.trim_pct;
    case IO_WRITE:
    case IO_FLUSH:
    case IO_OTHER:
        break;
    }
    return 0;
}

uint32_t mix_pct(struct mix mix, enum io_op op)
{
    if (op != IO_WRITE)
        return stated_pct(mix, op);
    uint64_t others = 0;
    FOR_EACH_MIX_OP (other)
        others += stated_pct(mix, other);
    return others < 100 ? 100 - (uint32_t)others : 0;
}

bool mix_equal(struct mix one, struct mix other)
{
    FOR_EACH_MIX_OP (op)
        if (mix_pct(one, op) != mix_pct(other, op))
            return false;
    return true;
}

bool mix_changes_target(struct mix mix)
{
    FOR_EACH_MIX_OP (op)
        if (mix_pct(mix, op) > 0 && io_op_traits(op)->changes_target)
            return true;
    return false;
}
