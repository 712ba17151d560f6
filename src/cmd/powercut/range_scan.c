#include "cmd/powercut/range_scan.h"

#include <math.h>

#include "cmd/powercut/options.h"
#include "engine/engine_choice.h"
#include "session/session.h"

#define PIECE MIB
#define STRETCH_NS (500 * NS_PER_MS)

#define NO_FLUSH                                                                                 \
    "The kernel sends this disk, or one under it, no flushes, since it takes its cache for "     \
    "\"write through\". That is safe only if the disk has no cache that a cut can empty. If it " \
    "has one, see the disk's queue/write_cache in /sys/block, and any bridge or controller "     \
    "before it."

/* A raw node and the NVMe engine take a flush straight to the driver. */
static bool gets_no_flush(const struct range_scan *scan)
{
    const struct target_facts *facts = &scan->target.facts;
    return (text_equal(facts->write_cache, "write through") || stack_write_through(facts->stack)) &&
           facts->kind != TARGET_CHARACTER && scan->job.load.engine != ENGINE_NVME;
}

bool range_scan_start(struct range_scan *scan, const struct request *request, struct error *error)
{
    uint32_t piece = (uint32_t)round_up(PIECE, scan->target.facts.logical_block);
    session_target_id(request, 0, scan->id);
    scan->job = (struct job){
        .load.engine = request->spec.load.engine,
        .load.workers = 1,
        .load.depth = 1,
        .record_min = piece,
        .record_max = piece,
        .stall_ns = request_stall_ns(request),
        .flush_stall_ns = request->stall_ns ? request->stall_ns : PATIENT_STALL_NS,
    };
    scan->shared = process_map_shared(sizeof *scan->shared, error);
    if (!scan->shared || !engines_choose(&scan->job, &scan->target, error))
        return false;
    /* A writer that loses its power makes no report. */
    if (!powercut_options_of(request)->check && gets_no_flush(scan))
        observer_note(scan->observer, "[no-flush] " NO_FLUSH);
    return true;
}

void range_scan_close(struct range_scan *scan)
{
    process_unmap(scan->shared, sizeof *scan->shared);
    target_close(&scan->target);
}

bool range_scan_run(struct range_scan *scan, struct pass pass, struct span range, const char *label,
                    struct error *error)
{
    struct scan_shared *shared = scan->shared;
    struct progress line = {.bytes_per_s = NAN, .iops = NAN, .seconds_left = NAN};
    TEXT_FORMAT(line.label, "%s %s", scan->id, label);
    shared->errors = (fault_array){shared->room, 0};
    scan->unlisted_bytes = 0;
    pass.job = &scan->job;
    pass.layout = layout_whole(range, scan->job.record_max);
    pass.end = pass.layout.count;
    pass.time_ns = STRETCH_NS;
    pass.counts = &shared->counts;
    pass.faults = &shared->errors;
    for (; pass.first < pass.end; pass.first = shared->counts.reached) {
        line.fraction = (double)pass.first / (double)pass.end;
        observer_progress(scan->observer, &line, 1);
        if (!pass_run(&pass, &scan->target, error))
            return false;
        scan->unlisted_bytes += shared->counts.unlisted;
    }
    return true;
}

bool range_scan_learn(struct range_scan *scan, struct span range, uint64_t run, struct error *error)
{
    struct pass pass = {
        .kind = PASS_READ, .inspect = known_writes_learn, .context = &scan->shared->known};
    scan->shared->known = (struct known_writes){.run = run};
    return range_scan_run(scan, pass, range, "reading", error);
}

struct durability *range_scan_report(const struct range_scan *scan, struct document *document)
{
    struct durability *durability = document_add(document, &durability_section);
    TEXT_COPY(durability->id, scan->id);
    durability->target = scan->target.facts;
    durability->oldest_lost_seconds = NAN;
    if (gets_no_flush(scan))
        warning_add(&durability->warnings, "no-flush", NO_FLUSH);
    return durability;
}
