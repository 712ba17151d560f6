#include "cmd/accept/judge/verdict.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "cmd/accept/judge/fail_on.h"
#include "cmd/accept/judge/read_latency.h"
#include "cmd/accept/judge/smart_findings.h"
#include "cmd/accept/judge/speeds.h"

static int by_offset(const void *a, const void *b)
{
    const struct fault *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (int)first->kind - (int)second->kind;
}

static void copy_faults(fault_list *to, const fault_array *from)
{
    FOR_EACH (const struct fault, fault, *from)
        *LIST_ADD(*to) = *fault;
    if (to->count > 1)
        qsort(to->items, to->count, sizeof *to->items, by_offset);
}

static uint64_t usable_bytes(const struct accept_state *state)
{
    struct span range = state->range;
    uint64_t real = state->counterfeit.real_bytes;
    if (state->counterfeit.kind == COUNTERFEIT_WRAP)
        return min_u64(real, range.length);
    if (state->counterfeit.kind != COUNTERFEIT_NONE)
        return real - min_u64(real, range.offset);
    return range.length - min_u64(range.length, faults_bytes(&state->faults) + state->unlisted);
}

static void copy_findings(const struct accept_state *state, struct acceptance *acceptance)
{
    uint64_t due = state_bytes_due(state);
    acceptance->mode = state->mode;
    TEXT_COPY(acceptance->note, state->note);
    acceptance->finished = state->step == STEP_DONE;
    acceptance->offset = state->range.offset;
    acceptance->size_bytes = state->range.length;
    acceptance->usable_bytes = usable_bytes(state);
    acceptance->bytes_written = state_bytes_written(state);
    acceptance->bytes_verified = state_bytes_read(state);
    acceptance->passes = state->passes;
    uint64_t done = acceptance->bytes_written + acceptance->bytes_verified;
    acceptance->progress_pct = acceptance->finished ? 100
                               : due > 0            ? 99.0 * (double)done / (double)due
                                                    : 0;
    copy_faults(&acceptance->faults, &state->faults);
    copy_faults(&acceptance->faults, &state->slow);
    FOR_EACH (struct fault, fault, acceptance->faults)
        fault->unreached = state->given_up.early && state->mode != ACCEPT_QUICK &&
                           fault->kind == FAULT_UNTRIED &&
                           fault_end(fault) > state->range.offset + state->given_up.read;
    FOR_EACH (const struct remark, incident, state->incidents)
        *LIST_ADD(acceptance->incidents) = *incident;
    acceptance->worst_ns = state->worst_ns;
    acceptance->left_holding =
        state->finish_done && state->faults.count == 0 ? state->finish : FINISH_KEEP;
    acceptance->unlisted_bytes = state->unlisted;
    acceptance->counterfeit = state->counterfeit;
    FOR_EACH (const struct accept_step, taken, state->steps) {
        *LIST_ADD(acceptance->steps) = *taken;
        acceptance->seconds += taken->seconds;
    }
    acceptance->smart_before = state->smart_before;
    acceptance->smart_after = state->smart_after;
    schema_copy(&smart_record_schema, &acceptance->smart, &state->smart);
    acceptance->seconds +=
        state->smart.self_test_before.seconds + state->smart.self_test_after.seconds;
    acceptance->peak_temperature_c = state->peak_temperature_c;
    acceptance->target = state->target;
}

static void add_sentence(remark_list *remarks, const char *message)
{
    remark_add(remarks, "%c%s.", toupper((unsigned char)message[0]), message + !!message[0]);
}

static void explain_faults(const struct accept_state *state, remark_list *reasons)
{
    static const char *const words[FAULT_KINDS] = {"could not be read",
                                                   "could not be written",
                                                   "came back corrupt",
                                                   "held another address's data",
                                                   "kept older data after a write",
                                                   "were slow",
                                                   "went untried, and cannot count as good"};
    if (state->counterfeit.kind != COUNTERFEIT_NONE) {
        remark_add(reasons, "The disk is a counterfeit: it claims %s and holds %s.",
                   size_label(state->target.size_bytes).text,
                   size_label(state->counterfeit.real_bytes).text);
        return;
    }
    uint64_t sectors[FAULT_KINDS] = {0}, after_break = 0;
    FOR_EACH (const struct fault, fault, state->faults) {
        sectors[fault->kind] += fault->length / state->target.logical_block;
        after_break += fault->after_break ? fault->length : 0;
    }
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (sectors[kind] > 0)
            remark_add(reasons, "%" PRIu64 " sector%s %s.", sectors[kind],
                       sectors[kind] == 1 ? "" : "s", words[kind]);
    if (after_break > 0)
        remark_add(
            reasons,
            "The disk lost flushed data: %s written and flushed before the run was interrupted "
            "was wrong afterwards. If something else wrote to the disk meanwhile, test it "
            "again from the start.",
            size_label(after_break).text);
    if (state->unlisted > 0)
        remark_add(reasons, "At least %s more is faulty, beyond the %d ranges that are listed.",
                   size_label(state->unlisted).text, FAULTS_MOST);
}

static void explain_rate(const struct accept_state *state, const char *verb, double kib_per_s,
                         remark_list *reasons)
{
    if (kib_per_s > 0 && kib_per_s * 1024 < (double)state->min_rate)
        remark_add(reasons, "It %s at %s, below --min-rate's %s.", verb,
                   rate_label(kib_per_s * 1024).text, rate_label((double)state->min_rate).text);
}

static void explain_speed(const struct accept_state *state, struct acceptance *acceptance)
{
    remark_list *reasons = &acceptance->reasons;
    /* Part of a pass says little: a disk's speed changes along it. */
    bool whole = acceptance->finished && !state->given_up.early;
    if (whole || acceptance->bytes_written >= state->range.length)
        explain_rate(state, "wrote", acceptance->write_kib_per_s, reasons);
    if (whole || acceptance->bytes_verified >= state->range.length)
        explain_rate(state, "read", acceptance->read_kib_per_s, reasons);
    double worst = (double)state->worst_ns, limit = (double)state->max_latency_ns;
    if (limit > 0 && worst > limit)
        remark_add(reasons, "An I/O took %s, over --max-latency's %s.", latency_label(worst).text,
                   latency_label(limit).text);
    else if (state->slow.count > 0)
        remark_add(reasons, "An I/O was over the --max-latency that was given before a resume.");
}

static void add_blind_spots(const struct accept_state *state, remark_list *spots)
{
    if (state->mode == ACCEPT_QUICK) {
        remark_add(spots, "Any fault outside the samples, which were %.3g%% of the range.",
                   100.0 * (double)state->sampled / (double)state->range.length);
        remark_add(spots, "A counterfeit with a large cache, or one that finds room as it is "
                          "written: only writing everything proves a capacity.");
        remark_add(spots, "Slow regions, and whatever shows only under long use.");
    } else if (state->mode == ACCEPT_READ_ONLY) {
        remark_add(spots, "Sectors that cannot be written, or that lose writes.");
        remark_add(spots, "Wrong data that the disk returns without an error.");
        remark_add(spots, "A counterfeit capacity.");
    } else {
        remark_add(spots, "Flushed data that a power cut loses: rawio powercut tests for that.");
        remark_add(spots, state->mode == ACCEPT_FULL
                              ? "Data that fades in storage: rawio verify looks for that later."
                              : "Sectors that can no longer be written.");
        if (state->target.size_bytes - state->range.length >= state->target.logical_block)
            remark_add(spots, "Any fault outside the range.");
    }
}

static void add_warnings(const struct accept_state *state, struct ending ending,
                         struct acceptance *acceptance)
{
    warning_list *warnings = &acceptance->warnings;
    if (state->incidents.count == 1 && !ending.incident)
        warning_add(warnings, "incident",
                    "the run was stopped once, and a second time would fail the disk: %s",
                    state->incidents.items[0].message);
    if (state->not_blank > 0)
        warning_add(warnings, "not-blank",
                    "%s did not read as blank after the trim, which a disk need not promise; both "
                    "ends were zeroed, and --finish zero clears the rest",
                    size_label(state->not_blank).text);
    if (state->dropped[0])
        warning_add(warnings, "restarted", "%s", state->dropped);
    if (state->excused[0] && state->faults.count == 0)
        warning_add(warnings, "early-error",
                    "a read failed before the run had tested that place: %s", state->excused);
    if (state->target.memory[0])
        warning_add(warnings, "cached", "memory, not a disk, was tested: %s", state->target.memory);
    if (state->mode == ACCEPT_VERIFY && state->faults.count > 0)
        warning_add(warnings, "verify",
                    "anything that wrote to the disk since accept would leave mismatches too");
}

/* The run's own hours do not count against the disk. */
static double hours_of(const struct accept_state *state)
{
    return smart_hours(state->smart_before.available ? &state->smart_before : &state->smart_after);
}

static uint64_t untried_below(const struct accept_state *state, uint64_t end)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct fault, fault, state->faults)
        if (fault->kind == FAULT_UNTRIED && fault->offset < end)
            bytes += min_u64(end, fault_end(fault)) - fault->offset;
    return bytes;
}

/* Gives the reasons why the disk fails, if it does. */
static bool explain_failure(const struct accept_state *state, struct acceptance *acceptance)
{
    remark_list *reasons = &acceptance->reasons;
    explain_faults(state, reasons);
    if (state->given_up.early)
        remark_add(reasons, "The run gave up early, at the limit of --max-faults.");
    if (state->failure[0])
        add_sentence(reasons, state->failure);
    if (state->incidents.count > 1)
        remark_add(reasons, "The disk hung or vanished %zu times, and more than once is a failure.",
                   state->incidents.count);
    explain_speed(state, acceptance);
    if (state->max_hours && hours_of(state) > (double)state->max_hours)
        remark_add(reasons, "It has been powered on for %.0f hours, over --max-hours' %" PRIu64 ".",
                   hours_of(state), state->max_hours);
    bool wrote_all = state->mode == ACCEPT_FULL && acceptance->finished && state->pass > 0 &&
                     !state->given_up.early &&
                     state->target.size_bytes - state->range.length < state->target.logical_block;
    smart_judge(acceptance, wrote_all);
    if (reasons->count == 0 && state->failed_before[0])
        remark_add(reasons, "It had already failed before the run was interrupted: %s",
                   state->failed_before);
    return reasons->count > 0;
}

static void judge_state(const struct accept_state *state, struct ending ending,
                        struct acceptance *acceptance)
{
    remark_list *reasons = &acceptance->reasons;
    copy_findings(state, acceptance);
    read_latency_describe(state, acceptance);
    speeds_describe(state, acceptance);
    add_blind_spots(state, &acceptance->blind_spots);
    add_warnings(state, ending, acceptance);
    bool failed = explain_failure(state, acceptance);
    if (ending.failure)
        remark_add(reasons, "The run stopped in its %s phase.", step_names[state->step]);
    else if (ending.cause)
        remark_add(reasons, "The run stopped in its %s phase: %s.", step_names[state->step],
                   ending.cause);
    else if (!acceptance->finished)
        remark_add(reasons, "The run has not finished its %s phase.", step_names[state->step]);
    else if (state->max_hours && isnan(hours_of(state)) && !failed)
        remark_add(reasons,
                   "The disk did not give its hours, so --max-hours could not be checked.");
    if (state->mode != ACCEPT_QUICK)
        acceptance->bytes_verified -=
            untried_below(state, state->range.offset + acceptance->bytes_verified);
    if (failed)
        acceptance->verdict = VERDICT_FAIL;
    else if (reasons->count > 0)
        acceptance->verdict = VERDICT_INCOMPLETE;
    else
        acceptance->verdict = state->mode == ACCEPT_QUICK || state->mode == ACCEPT_READ_ONLY
                                  ? VERDICT_NO_FAULT_FOUND
                                  : VERDICT_PASS;
}

/* Older, foreign or torn data. A few wrong bits are not what a write that never came leaves. */
static bool may_be_unwritten(const struct fault *fault)
{
    return fault->kind == FAULT_STALE ||
           (fault->kind == FAULT_CORRUPT && fault->bits >= fault->length);
}

static void judge_half_written(const struct accept_state *state, struct ending ending,
                               struct acceptance *acceptance)
{
    struct accept_state reached = *state;
    uint64_t unwritten = state->unlisted;
    fault_list certain = {0};
    reached.unlisted = 0;
    FOR_EACH (const struct fault, fault, state->faults)
        if (may_be_unwritten(fault))
            unwritten += fault->length;
        else
            *LIST_ADD(certain) = *fault;
    reached.faults = *FAULTS_OF(certain);
    judge_state(&reached, ending, acceptance);
    free(certain.items);
    if (unwritten == 0)
        return;
    acceptance->bytes_verified -= min_u64(unwritten, acceptance->bytes_verified);
    remark_add(&acceptance->reasons,
               "The accept run that wrote this disk did not finish, so %s could not be checked; "
               "resume that run first.",
               size_label(unwritten).text);
    if (acceptance->verdict != VERDICT_FAIL)
        acceptance->verdict = VERDICT_INCOMPLETE;
}

void verdict_judge(const struct accept_state *state, struct ending ending,
                   struct acceptance *acceptance)
{
    if (state->half_written)
        judge_half_written(state, ending, acceptance);
    else
        judge_state(state, ending, acceptance);
}

static enum verdict verdict_of(const struct accept_state *state)
{
    struct acceptance acceptance = {0};
    verdict_judge(state, (struct ending){0}, &acceptance);
    fail_on_apply(state->fail_on, &acceptance);
    enum verdict verdict = acceptance.verdict;
    schema_free(&acceptance_schema, &acceptance);
    return verdict;
}

bool verdict_is_settled(const struct accept_state *state)
{
    struct accept_state lasting = *state;
    if (state->step != STEP_DONE) {
        lasting.min_rate = 0;
        lasting.fail_on[0] = '\0';
        lasting.smart_after = (struct smart){0};
        smart_keep_alarms(&lasting.smart_before, &state->smart_after);
    }
    return verdict_of(&lasting) == VERDICT_FAIL;
}

bool verdict_would_pass(const struct accept_state *state)
{
    struct accept_state finished = *state;
    finished.step = STEP_DONE;
    return verdict_of(&finished) == VERDICT_PASS;
}

bool verdict_why_failed(const struct accept_state *state, char *why, size_t size)
{
    struct acceptance then = {0};
    verdict_judge(state, (struct ending){0}, &then);
    /* --fail-on's reasons follow the one that says that the run has not finished. */
    size_t first = then.verdict == VERDICT_FAIL ? 0 : then.reasons.count;
    fail_on_apply(state->fail_on, &then);
    bool failed = then.verdict == VERDICT_FAIL;
    if (failed)
        text_copy(why, size,
                  state->failed_before[0] ? state->failed_before
                                          : then.reasons.items[first].message);
    schema_free(&acceptance_schema, &then);
    return failed;
}

void verdict_keep_failure(const struct accept_state *earlier, struct accept_state *later)
{
    verdict_why_failed(earlier, later->failed_before, sizeof later->failed_before);
}
