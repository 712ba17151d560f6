#include "load/load_spec.h"

struct load_spec load_spec_of(enum test test)
{
    struct mix mix = {.read_pct = test == TEST_RR || test == TEST_SR ? 100 : 0,
                      .trim_pct = test == TEST_RT || test == TEST_ST ? 100 : 0};
    return (struct load_spec){.load.test = test, .load.mix = mix};
}

bool load_spec_writes(const struct load_spec *spec)
{
    return mix_changes_target(spec->load.mix);
}

bool load_spec_has_lists(const struct load_spec *spec)
{
    return spec->axes.workers.count > 1 || spec->axes.depths.count > 1 ||
           spec->axes.records.count > 1;
}

uint32_t load_spec_workers(const struct load_spec *spec)
{
    return spec->load.workers ? (uint32_t)spec->load.workers : DEFAULT_WORKERS;
}

size_t loads_in_phase(const load_list *loads, size_t first)
{
    size_t count = 1;
    while (first + count < loads->count && loads->items[first + count].joined)
        count++;
    return count;
}

bool loads_use_command_targets(const struct load_spec *loads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!loads[i].on)
            return true;
    return false;
}
