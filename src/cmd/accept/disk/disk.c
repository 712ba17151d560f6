/* Opens a disk, and fits a job, a state and the timed steps to it. */
#include "cmd/accept/disk/disk.h"

#include <sys/stat.h>

#include "base/random.h"
#include "base/units.h"
#include "engine/engine_choice.h"
#include "session/session.h"

/* Together they stay in a processor's cache, and keep a disk streaming while data is made. */
#define PASS_RECORD (512 * KIB)
#define PASS_DEPTH 4

#define RANDOM_SLOT (64 * KIB)

static uint64_t fitted_record(const struct request *request, const struct target_facts *facts)
{
    uint64_t record = request->spec.records.max ? request->spec.records.max : PASS_RECORD;
    if (facts->max_transfer)
        record = min_u64(record, facts->max_transfer);
    return max_u64(round_down(record, facts->logical_block), facts->logical_block);
}

static bool make_job(const struct request *request, const struct target *target,
                     uint64_t max_latency_ns, struct job *job, struct error *error)
{
    uint32_t record = (uint32_t)fitted_record(request, &target->facts);
    /* Behind others in a queue, an I/O's latency would not be its own. */
    bool alone =
        request->spec.load.engine == ENGINE_SYNC || max_latency_ns || request->spec.max_rate;
    struct job wanted = {.load.test = TEST_SR,
                         .load.mix = mix_of_reads(100),
                         .load.engine = request->spec.load.engine,
                         .load.workers = 1,
                         .load.depth = alone ? 1 : PASS_DEPTH,
                         .record_min = record,
                         .record_max = record,
                         .load.align = target->facts.logical_block,
                         .offset = target->offset,
                         .size = target->size,
                         .stall_ns = request->stall_ns ? request->stall_ns : PATIENT_STALL_NS,
                         .load.poll = request->spec.load.poll};
    wanted.flush_stall_ns = wanted.stall_ns;
    if (request->spec.load.depth)
        wanted.load.depth = (uint32_t)request->spec.load.depth;
    *job = wanted;
    if (engines_choose(job, target, error))
        return true;
    if (request->spec.load.depth || wanted.load.depth == 1)
        return false;
    *job = wanted;
    job->load.depth = 1;
    *error = (struct error){0};
    return engines_choose(job, target, error);
}

bool disk_open(struct disk_run *disk, const struct target_access *access, uint64_t max_latency_ns,
               struct error *error)
{
    struct stat node;
    if (disk->open)
        target_close(&disk->target);
    disk->open = false;
    if (stat(disk->path, &node) == 0 && S_ISDIR(node.st_mode))
        return FAIL(error, ERROR_USAGE, "%s is a directory; name a disk, a partition or a file",
                    disk->path);
    disk->open = target_open(&disk->target, disk->path, access, error);
    if (disk->open && disk->target.facts.kind == TARGET_NULL)
        return FAIL(error, ERROR_USAGE, "%s keeps no data to check; name a disk or a file",
                    disk->path);
    if (!disk->open || !make_job(disk->request, &disk->target, max_latency_ns, &disk->job, error))
        return false;
    disk->record = disk->job.record_max;
    return true;
}

struct target_access disk_access(const struct disk_run *disk, const struct observer *observer,
                                 bool write)
{
    struct target_access access = session_access(disk->request, observer, write);
    access.stall_ns = disk->request->stall_ns ? disk->request->stall_ns : PATIENT_STALL_NS;
    return access;
}

struct accept_state disk_new_state(const struct disk_run *disk, enum accept_mode mode)
{
    static const enum step first_steps[] = {[ACCEPT_FULL] = STEP_PROBE,
                                            [ACCEPT_QUICK] = STEP_PROBE,
                                            [ACCEPT_READ_ONLY] = STEP_SCAN,
                                            [ACCEPT_VERIFY] = STEP_VERIFY};
    const struct target *target = &disk->target;
    uint64_t slot = round_up(RANDOM_SLOT, target->facts.logical_block);
    uint64_t record = max_u64(disk->record, target->facts.logical_block);
    return (struct accept_state){
        .run = random_fresh(),
        .mode = mode,
        .passes = mode == ACCEPT_FULL ? (uint32_t)max_u64(1, disk->request->spec.load.passes) : 0,
        .range = {target->offset, target->size},
        .target = target->facts,
        .step = first_steps[mode],
        .slot = mode == ACCEPT_QUICK ? record : min_u64(slot, record)};
}

bool disk_survey(struct disk_run *disk, survey_function *look, const struct accept_state *state,
                 struct survey *survey, struct error *error)
{
    bool ok = look(state, &disk->job, &disk->target, survey, error);
    disk->shared->counts = survey->counts;
    return ok;
}

/* A second for each 8 GiB. */
uint64_t disk_random_time(const struct disk_run *disk)
{
    uint64_t scaled = disk->state->range.length / (8 * GIB) * NS_PER_S;
    if (disk->request->spec.load.time_ns)
        return disk->request->spec.load.time_ns;
    if (disk->state->mode == ACCEPT_QUICK)
        return clamp_u64(scaled, NS_PER_S, 10 * NS_PER_S);
    return clamp_u64(scaled, NS_PER_S / 10, 300 * NS_PER_S);
}

uint64_t disk_speed_time(const struct disk_run *disk)
{
    return disk->request->spec.load.time_ns ? disk->request->spec.load.time_ns
                                            : min_u64(disk_random_time(disk), 30 * NS_PER_S);
}

struct layout disk_random_slots(const struct accept_state *state, uint64_t most)
{
    struct layout layout = layout_shuffled(state->range, state->slot, state->run);
    layout.count = min_u64(layout.count, most);
    return layout;
}
