#include "cmd/accept/judge/read_latency.h"

#include <inttypes.h>

#include "base/units.h"

#define LEAST_WEAK_NS (500 * NS_PER_MS)
#define WEAK_FOR_MEDIAN 10
#define OFFSETS_NAMED 5

static const uint64_t class_starts_ms[LATENCY_CLASSES] = {0,   1,   2,   5,    10,   20,  50,
                                                          100, 200, 500, 1000, 2000, 5000};

void read_latency_add(latency_class_array *classes, const struct histogram *reads)
{
    for (; classes->count < LATENCY_CLASSES; classes->count++)
        classes->items[classes->count] =
            (struct latency_class){class_starts_ms[classes->count] * NS_PER_MS, 0};
    size_t band = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        while (band + 1 < LATENCY_CLASSES &&
               histogram_bucket_middle(bucket) >= class_starts_ms[band + 1] * NS_PER_MS)
            band++;
        classes->items[band].reads += reads->buckets[bucket];
    }
}

/* The median is taken as the start of its class, so a weak sector is not missed by rounding. */
uint64_t read_latency_limit(const latency_class_array *classes)
{
    uint64_t total = 0, seen = 0;
    FOR_EACH (const struct latency_class, band, *classes)
        total += band->reads;
    FOR_EACH (const struct latency_class, band, *classes)
        if (2 * (seen += band->reads) >= total)
            return max_u64(LEAST_WEAK_NS, WEAK_FOR_MEDIAN * band->from_ns);
    return LEAST_WEAK_NS;
}

static void warn_of_weak_sectors(const struct accept_state *state, struct acceptance *acceptance)
{
    uint64_t block = state->target.logical_block, worst = 0;
    uint64_t sectors = faults_bytes(&state->weak) / block;
    char offsets[200] = "";
    for (size_t i = 0; i < state->weak.count; i++) {
        worst = max_u64(worst, state->weak.items[i].latency_ns);
        if (i < OFFSETS_NAMED)
            TEXT_APPEND(offsets, "%s%" PRIu64, i > 0 ? ", " : "",
                        state->weak.items[i].offset / block);
    }
    if (state->weak.count > OFFSETS_NAMED)
        TEXT_APPEND(offsets, " and %zu more places", state->weak.count - OFFSETS_NAMED);
    warning_add(&acceptance->warnings, "weak-sectors",
                "%" PRIu64 " sector%s took up to %s to read, and did so again later, as those "
                "that need retries do: at sector %s",
                sectors, sectors == 1 ? "" : "s", latency_label((double)worst).text, offsets);
}

void read_latency_describe(const struct accept_state *state, struct acceptance *acceptance)
{
    FOR_EACH (const struct latency_class, band, state->read_latency)
        *LIST_ADD(acceptance->read_latency) = *band;
    FOR_EACH (const struct fault, weak, state->weak)
        *LIST_ADD(acceptance->weak_sectors) = *weak;
    if (state->weak.count > 0)
        warn_of_weak_sectors(state, acceptance);
}
