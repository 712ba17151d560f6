/* The second command: finds the run, reads its range and gives the verdict. It only reads. */
#include <inttypes.h>

#include "cmd/powercut/powercut.h"
#include "cmd/powercut/range_scan.h"
#include "session/session.h"

/* Every record at rest tells of its run, and this much holds two of the largest. */
#define SEARCH_BYTES (5 * PLAN_MOST_RECORD)

static bool find_plan(struct range_scan *scan, struct write_plan *plan, struct error *error)
{
    const struct target *target = &scan->target;
    const struct data_stamp *found = &scan->shared->known.newest_layout;
    struct span start = {target->offset, min_u64(target->size, SEARCH_BYTES)};
    return range_scan_learn(scan, start, 0, error) &&
           (plan_from_stamp(found, target->offset, plan) ||
            FAIL(error, ERROR_REFUSED,
                 "no run of rawio powercut begins at offset %" PRIu64
                 " of %s; give the run's --receipts or its --offset",
                 target->offset, target->facts.path));
}

/* Nothing is judged unless the disk itself shows that it is the run's, and no later run's. */
static bool learn_writes(struct range_scan *scan, const struct write_plan *plan,
                         struct error *error)
{
    const struct known_writes *known = &scan->shared->known;
    const struct target_facts *facts = &scan->target.facts;
    if (span_end(plan_range(plan)) > facts->size_bytes)
        return FAIL(error, ERROR_REFUSED,
                    "the run was on another disk: it wrote up to offset %" PRIu64
                    ", and %s has only %" PRIu64 " bytes",
                    span_end(plan_range(plan)), facts->path, facts->size_bytes);
    if (!range_scan_learn(scan, plan_range(plan), plan->run, error))
        return false;
    if (!known->on_disk)
        return FAIL(error, ERROR_REFUSED,
                    "the receipts are of another run or disk: %s holds nothing that their run "
                    "wrote. If it is the right disk and nothing has written to it since, it lost "
                    "all of the range",
                    facts->path);
    return known->newest_run == plan->run ||
           FAIL(error, ERROR_REFUSED,
                "another run of rawio powercut has since written to that range of %s, so the "
                "earlier run cannot be checked",
                facts->path);
}

static bool judge_range(struct range_scan *scan, const struct write_plan *plan,
                        const struct receipts *receipts, struct durability *durability,
                        struct error *error)
{
    struct scan_shared *shared = scan->shared;
    struct pass pass = {.kind = PASS_READ, .inspect = findings_judge, .context = &shared->findings};
    findings_start(&shared->findings, plan, &shared->known, scan->target.facts.logical_block);
    durability->checked = range_scan_run(scan, pass, plan_range(plan), "checking", error);
    durability->unlisted_bytes = scan->unlisted_bytes;
    findings_finish(&shared->findings, &shared->errors, receipts, durability);
    return durability->checked;
}

static void explain_faults(struct durability *durability)
{
    static const char *const troubles[FAULT_KINDS] = {
        [FAULT_READ_ERROR] = "cannot be read",
        [FAULT_CORRUPT] = "is corrupt",
        [FAULT_MISPLACED] = "holds data that was written to another place"};
    uint64_t bytes[FAULT_KINDS] = {0};
    FOR_EACH (const struct fault, fault, durability->faults)
        bytes[fault->kind] += fault->length;
    if (durability->lost > 0)
        remark_add(&durability->reasons,
                   "The disk lost %" PRIu64 " write%s that it had acknowledged as durable.",
                   durability->lost, durability->lost == 1 ? "" : "s");
    for (size_t kind = 0; kind < FAULT_KINDS; kind++)
        if (bytes[kind] > 0 && troubles[kind])
            remark_add(&durability->reasons, "Of what had been acknowledged, %s %s.",
                       size_label(bytes[kind]).text, troubles[kind]);
    if (durability->at_rest_damaged_bytes > 0)
        remark_add(&durability->reasons, "Of the data that was at rest, %s is damaged.",
                   size_label(durability->at_rest_damaged_bytes).text);
    if (durability->reasons.count == 0)
        remark_add(&durability->reasons, "The disk lost data that had been laid out and flushed.");
}

static void name_blind_spots(struct durability *durability)
{
    if (durability->receipts == 0)
        remark_add(&durability->blind_spots,
                   "The loss of everything after some moment. With no receipts, that looks like an "
                   "earlier cut.");
    else
        remark_add(&durability->blind_spots,
                   "The loss of everything after the last receipt that arrived.");
    remark_add(&durability->blind_spots,
               "That the disk never lost its power. Killing rawio, or resetting the machine, "
               "leaves the same traces as a cut.");
}

static void give_verdict(const struct known_writes *known, struct durability *durability)
{
    if (durability->faults.count > 0 || durability->unlisted_bytes > 0) {
        durability->verdict = VERDICT_FAIL;
        explain_faults(durability);
    } else if (known->began && !durability->checked) {
        remark_add(&durability->reasons, "The check did not reach the end of the range.");
    } else if (known->ended) {
        remark_add(&durability->reasons,
                   "The run ended with no cut, as after Ctrl-C, so it shows nothing.");
    } else if (known->receipts_missing) {
        remark_add(&durability->reasons,
                   "No fault is known, but the last receipts are damaged, and they may have told "
                   "of writes that the disk lost. Use a sound copy of them, or repeat the test. If "
                   "other text was only added after them, delete it.");
    } else if (durability->acknowledged == 0) {
        remark_add(&durability->reasons,
                   "No write is known to have been acknowledged: either the run stopped too early, "
                   "or the disk lost them all. Run it again with --receipts, and wait to be told.");
    } else {
        durability->verdict = VERDICT_NO_FAULT_FOUND;
        remark_add(&durability->reasons,
                   "Every write that is known to have been acknowledged is there. One cut shows "
                   "little, since a disk may fail only now and then: repeat the test many times.");
        name_blind_spots(durability);
    }
}

static bool conclude(const struct durability *durability, struct error *error)
{
    if (durability->verdict == VERDICT_FAIL)
        return FAIL(error, ERROR_VERDICT, "%s", "");
    return durability->verdict == VERDICT_NO_FAULT_FOUND ||
           (error->class == ERROR_NONE && FAIL(error, ERROR_FAILED, "%s", ""));
}

/* A disk that a cut has killed is the worst of findings, and not a check that went wrong. */
static bool report_if_dead(const struct range_scan *scan, struct document *document,
                           struct error *error)
{
    if (!scan->shared->counts.dead)
        return false;
    struct durability *durability = range_scan_report(scan, document);
    durability->verdict = VERDICT_FAIL;
    remark_add(&durability->reasons, "The disk is dead: it fails every read.");
    return conclude(durability, error);
}

static bool check(struct range_scan *scan, const struct receipts *receipts,
                  struct document *document, struct error *error)
{
    struct known_writes *known = &scan->shared->known;
    struct write_plan plan = receipts->plan;
    if ((!receipts->headed && !find_plan(scan, &plan, error)) || !learn_writes(scan, &plan, error))
        return report_if_dead(scan, document, error);
    known_writes_add_receipts(known, receipts);
    struct durability *durability = range_scan_report(scan, document);
    plan_describe(&plan, durability);
    durability->receipts = receipts->list.count;
    durability->damaged_receipt_bytes = receipts->damaged_bytes;
    if (known->began && !judge_range(scan, &plan, receipts, durability, error))
        document_fail(document, error);
    give_verdict(known, durability);
    return conclude(durability, error);
}

bool powercut_check(const struct request *request, const struct receipts *receipts,
                    const struct observer *observer, struct document *document, struct error *error)
{
    struct range_scan scan = {.observer = observer};
    struct target_access access = session_access(request, observer, false);
    access.size = (struct extent){0};
    access.cached = false;
    if (!target_open(&scan.target, request->targets.items[0], &access, error))
        return false;
    bool ok = range_scan_start(&scan, request, error);
    if (ok && request->dry_run)
        message_add(&document->plan, "%s: would read the run's range of %s twice.", scan.id,
                    scan.target.facts.path);
    else
        ok = ok && check(&scan, receipts, document, error);
    range_scan_close(&scan);
    return ok;
}
