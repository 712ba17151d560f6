/*
 * A read that was late is read again once the pass is over, when the disk's cache has forgotten it:
 * a spin-up or a pause of the host does not come again. Small steps meet the delay only once each.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/disk_run.h"
#include "cmd/accept/judge/read_latency.h"

#define CHUNK (16 * KIB)
#define MOST_NS_FOR_PLACE (60 * NS_PER_S)
#define MOST_NS_IN_ALL (600 * NS_PER_S)

/* Adds the slow steps to `slow`; the whole place, if there are too many to wait for. */
static bool read_in_steps(struct disk_run *disk, const struct fault *place, uint64_t step,
                          fault_list *slow, struct error *error)
{
    fault_list *found = &disk->shared->scratch;
    struct job one_at_a_time = disk->job;
    struct layout layout = layout_whole((struct span){place->offset, place->length}, step);
    struct pass pass = disk_pass(disk, PASS_READ, layout, (struct data_stamp){0});
    one_at_a_time.load.depth = 1;
    pass.job = &one_at_a_time;
    pass.max_latency_ns = 0;
    pass.time_ns = MOST_NS_FOR_PLACE;
    pass.late = found;
    pass.late_ns = read_latency_limit(&disk->state->read_latency);
    for (found->count = 0; pass.first < pass.end && found->count == 0;
         pass.first = pass.counts->reached)
        if (!disk_run_pass(disk, &pass, error))
            return false;
    if (pass.first < pass.end)
        *LIST_ADD(*slow) = *place;
    for (size_t i = 0; pass.first == pass.end && i < found->count; i++)
        *LIST_ADD(*slow) = found->items[i];
    return true;
}

/* A disk that now has the chunk in its cache shows no slow sector, so the chunk itself is listed.
 */
static bool narrow(struct disk_run *disk, const struct fault *late, struct error *error)
{
    struct accept_state *state = disk->state;
    uint64_t block = state->target.logical_block;
    fault_list chunks = {0}, sectors = {0};
    bool ok =
        read_in_steps(disk, late, min_u64(round_up(CHUNK, block), disk->record), &chunks, error);
    for (size_t i = 0; ok && i < chunks.count; i++) {
        sectors.count = 0;
        ok = read_in_steps(disk, &chunks.items[i], block, &sectors, error);
        if (ok && sectors.count == 0)
            faults_add(&state->weak, chunks.items[i]);
        FOR_EACH (const struct fault, sector, sectors)
            faults_add(&state->weak, *sector);
    }
    free(chunks.items);
    free(sectors.items);
    return ok;
}

bool weak_sectors_find(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    uint64_t limit = read_latency_limit(&state->read_latency), start = clock_now();
    FOR_EACH (const struct fault, late, state->late_reads) {
        if (late->latency_ns <= limit)
            continue;
        if (state->weak.count > 0 && clock_now() - start > MOST_NS_IN_ALL)
            faults_add(&state->weak, *late);
        else if (!narrow(disk, late, error))
            return false;
    }
    state->late_reads.count = 0;
    return true;
}
