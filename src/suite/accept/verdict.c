#include "suite/accept/verdict.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "suite/accept/smart.h"

static int by_offset(const void *a, const void *b)
{
    const struct fault *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (int)first->kind - (int)second->kind;
}

static void copy_faults(fault_list *to, const fault_list *from)
{
    FOR_EACH (const struct fault, fault, *from)
        *LIST_ADD(*to) = *fault;
    if (to->count > 1)
        qsort(to->items, to->count, sizeof *to->items, by_offset);
}

static uint64_t usable_bytes(const struct ledger *ledger)
{
    struct span range = ledger->range;
    uint64_t real = ledger->counterfeit.real_bytes;
    if (ledger->counterfeit.kind == COUNTERFEIT_WRAP)
        return min_u64(real, range.length);
    if (ledger->counterfeit.kind != COUNTERFEIT_NONE)
        return real - min_u64(real, range.offset);
    return range.length - min_u64(range.length, faults_bytes(&ledger->faults) + ledger->unlisted);
}

static void copy_findings(const struct ledger *ledger, struct acceptance *acceptance)
{
    uint64_t due = ledger_bytes_due(ledger);
    acceptance->mode = ledger->mode;
    acceptance->finished = ledger->step == STEP_DONE;
    acceptance->offset = ledger->range.offset;
    acceptance->size_bytes = ledger->range.length;
    acceptance->usable_bytes = usable_bytes(ledger);
    acceptance->bytes_written = ledger_bytes_written(ledger);
    acceptance->bytes_verified = ledger_bytes_read(ledger);
    acceptance->passes = ledger->passes;
    uint64_t done = acceptance->bytes_written + acceptance->bytes_verified;
    acceptance->progress_pct = acceptance->finished ? 100
                               : due > 0            ? 99.0 * (double)done / (double)due
                                                    : 0;
    copy_faults(&acceptance->faults, &ledger->faults);
    copy_faults(&acceptance->faults, &ledger->slow);
    copy_faults(&acceptance->rewritten, &ledger->rewritten);
    acceptance->unlisted_bytes = ledger->unlisted;
    acceptance->counterfeit = ledger->counterfeit;
    FOR_EACH (const struct accept_phase, phase, ledger->phases) {
        *LIST_ADD(acceptance->phases) = *phase;
        acceptance->seconds += phase->seconds;
    }
    acceptance->smart_before = ledger->smart_before;
    acceptance->smart_after = ledger->smart_after;
    acceptance->peak_temperature_c = ledger->peak_temperature_c;
    acceptance->target = ledger->target;
}

static void add_sentence(remark_list *remarks, const char *message)
{
    remark_add(remarks, "%c%s.", toupper((unsigned char)message[0]), message + !!message[0]);
}

static void blame_faults(const struct ledger *ledger, remark_list *reasons)
{
    static const char *const words[FAULT_KINDS] = {
        "could not be read",           "could not be written",          "came back corrupt",
        "held another address's data", "kept older data after a write", "were slow"};
    if (ledger->counterfeit.kind != COUNTERFEIT_NONE) {
        remark_add(reasons, "The disk is a counterfeit: it claims %s and holds %s.",
                   size_label(ledger->target.size_bytes).text,
                   size_label(ledger->counterfeit.real_bytes).text);
        return;
    }
    uint64_t sectors[FAULT_KINDS] = {0};
    FOR_EACH (const struct fault, fault, ledger->faults)
        sectors[fault->kind] += fault->length / ledger->target.logical_block;
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (sectors[kind] > 0)
            remark_add(reasons, "%" PRIu64 " sector%s %s.", sectors[kind],
                       sectors[kind] == 1 ? "" : "s", words[kind]);
    if (ledger->unlisted > 0)
        remark_add(reasons, "At least %s more is faulty, beyond the %d ranges that are listed.",
                   size_label(ledger->unlisted).text, FAULTS_MOST);
}

static void blame_rate(const struct ledger *ledger, const char *verb, double kib_per_s,
                       remark_list *reasons)
{
    if (kib_per_s > 0 && kib_per_s * 1024 < (double)ledger->min_rate)
        remark_add(reasons, "It %s at %s, below --min-rate's %s.", verb,
                   rate_label(kib_per_s * 1024).text, rate_label((double)ledger->min_rate).text);
}

static void blame_speed(const struct ledger *ledger, struct acceptance *acceptance)
{
    remark_list *reasons = &acceptance->reasons;
    /* Part of a pass says little: a disk's speed changes along it. */
    if (acceptance->finished || acceptance->bytes_written >= ledger->range.length)
        blame_rate(ledger, "wrote", acceptance->write_kib_per_s, reasons);
    if (acceptance->finished || acceptance->bytes_verified >= ledger->range.length)
        blame_rate(ledger, "read", acceptance->read_kib_per_s, reasons);
    double worst = (double)ledger->worst_ns, limit = (double)ledger->max_latency_ns;
    if (limit > 0 && worst > limit)
        remark_add(reasons, "An I/O took %s, over --max-latency's %s.", latency_label(worst).text,
                   latency_label(limit).text);
    else if (ledger->slow.count > 0)
        remark_add(reasons, "An I/O was over the --max-latency of an earlier sitting.");
}

static void add_blind_spots(const struct ledger *ledger, remark_list *spots)
{
    if (ledger->mode == ACCEPT_QUICK) {
        remark_add(spots, "Any fault outside the samples, which were %.3g%% of the range.",
                   100.0 * (double)ledger->sampled / (double)ledger->range.length);
        remark_add(spots, "A counterfeit with a large cache, or one that finds room as it is "
                          "written: only writing everything proves a capacity.");
        remark_add(spots, "Slow regions, and whatever shows only under long use.");
    } else if (ledger->mode == ACCEPT_READ_ONLY) {
        remark_add(spots, "Sectors that cannot be written, or that lose writes.");
        remark_add(spots, "Wrong data that the disk returns without an error.");
        remark_add(spots, "A counterfeit capacity.");
    }
}

static bool is_cause(struct ending ending, const char *message)
{
    return ending.cause && text_equal(ending.cause, message);
}

static void add_warnings(const struct ledger *ledger, struct ending ending,
                         struct acceptance *acceptance)
{
    warning_list *warnings = &acceptance->warnings;
    if (ledger->rewritten.count > 0)
        warning_add(warnings, "rewritten",
                    "%s written before a break was wrong after it, and right once rewritten: the "
                    "disk may ignore flushes, or something else wrote to it",
                    size_label(faults_bytes(&ledger->rewritten)).text);
    if (ledger->incident[0] && !is_cause(ending, ledger->incident))
        warning_add(warnings, "incident", "an earlier sitting ended badly: %s", ledger->incident);
    if (ledger->excused[0] && ledger->faults.count == 0)
        warning_add(warnings, "early-error",
                    "a read failed before the run had tested that place: %s", ledger->excused);
    if (ledger->target.memory[0])
        warning_add(warnings, "cached", "memory, not a disk, was tested: %s",
                    ledger->target.memory);
    if (ledger->mode == ACCEPT_VERIFY && ledger->faults.count > 0)
        warning_add(warnings, "verify",
                    "an accept run that did not finish, or anything that wrote to the disk since, "
                    "would leave mismatches too");
}

void verdict_draw(const struct ledger *ledger, struct ending ending, struct acceptance *acceptance)
{
    remark_list *reasons = &acceptance->reasons;
    copy_findings(ledger, acceptance);
    pace_describe(ledger, acceptance);
    add_blind_spots(ledger, &acceptance->blind_spots);
    add_warnings(ledger, ending, acceptance);

    blame_faults(ledger, reasons);
    if (ledger->failure[0] && !is_cause(ending, ledger->failure))
        add_sentence(reasons, ledger->failure);
    blame_speed(ledger, acceptance);
    bool wrote_all =
        ledger->mode == ACCEPT_FULL && acceptance->finished && ledger->pass > 0 &&
        ledger->target.size_bytes - ledger->range.length < ledger->target.logical_block;
    smart_judge(acceptance, wrote_all);
    bool failed = reasons->count > 0 || ledger->failure[0] || ending.dead;

    if (ending.cause)
        remark_add(reasons, "The run stopped in its %s phase: %s.", step_names[ledger->step],
                   ending.cause);
    else if (!acceptance->finished)
        remark_add(reasons, "The run has not finished its %s phase.", step_names[ledger->step]);
    if (failed)
        acceptance->verdict = FITNESS_FAIL;
    else if (reasons->count > 0)
        acceptance->verdict = FITNESS_INCOMPLETE;
    else
        acceptance->verdict = acceptance->blind_spots.count ? FITNESS_NO_FAULT_FOUND : FITNESS_PASS;
}
