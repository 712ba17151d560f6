#include "cmd/accept/judge/history_changes.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/units.h"

/* Speed also depends on the bus and on the other disks, so only a large loss is told. */
#define SLOWER_SHARE 0.5

struct change *change_add(struct history *history, const char *what, enum trend trend,
                          const char *format, ...)
{
    struct change *change = LIST_ADD(history->changes);
    for (; change > history->changes.items && change[-1].trend > trend; change--)
        *change = change[-1];
    *change = (struct change){.trend = trend, .before = NAN, .after = NAN};
    TEXT_COPY(change->what, what);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(change->message, sizeof change->message, format, arguments);
    va_end(arguments);
    history->trend = trend < history->trend ? trend : history->trend;
    return change;
}

static void set_figures(struct change *change, double before, double after)
{
    change->before = before;
    change->after = after;
}

static const struct reading *latest(const struct history *history)
{
    return &history->readings.items[history->readings.count - 1];
}

void reading_take(struct reading *reading, const struct acceptance *acceptance)
{
    TEXT_COPY(reading->id, acceptance->id);
    reading->verdict = acceptance->verdict;
    reading->mode = acceptance->mode;
    reading->fault_bytes = acceptance->unlisted_bytes;
    FOR_EACH (const struct fault, fault, acceptance->faults)
        reading->fault_bytes += fault_is_damage(fault) ? fault->length : 0;
    reading->weak_bytes = faults_bytes(FAULTS_OF(acceptance->weak_sectors));
    reading->read_kib_per_s = acceptance->read_kib_per_s;
    reading->write_kib_per_s = acceptance->write_kib_per_s;
    if (acceptance->smart_after.available || acceptance->smart_before.available)
        reading->smart =
            acceptance->smart_after.available ? acceptance->smart_after : acceptance->smart_before;
    FOR_EACH (const struct region, region, acceptance->regions)
        *LIST_ADD(reading->regions) = *region;
}

static void judge_verdicts(struct history *history)
{
    const struct reading *last = latest(history), *good = NULL;
    for (const struct reading *earlier = history->readings.items; earlier < last; earlier++)
        good = earlier->verdict != VERDICT_FAIL ? earlier : good;
    if (last->verdict == VERDICT_FAIL && good)
        change_add(history, "verdict", TREND_WORSE, "The verdict went from %s on %.10s to fail.",
                   verdict_names[good->verdict], good->time);
    else if (last->verdict == VERDICT_FAIL)
        change_add(history, "verdict", TREND_NO_WORSE, "It has failed every time.");
    else if (last->verdict == VERDICT_INCOMPLETE)
        change_add(history, "verdict", TREND_UNCLEAR,
                   "The latest run did not finish, so it may have missed faults.");
    if (last->smart.health == SMART_FAILED && history->readings.items->smart.health == SMART_PASSED)
        change_add(history, "health", TREND_WORSE, "SMART's health status has turned to failed.");
}

/* Adds each of `found` that is not wholly known, and gives how many of their bytes are new. */
static uint64_t add_unknown(fault_list *added, fault_array *known, const fault_list *found,
                            bool damage_only)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct fault, fault, *found) {
        if ((damage_only && !fault_is_damage(fault)) || fault_end(fault) < fault->offset)
            continue;
        uint64_t unknown = fault->length - faults_within(known, fault->offset, fault->length);
        if (unknown > 0 && added)
            schema_copy(&placed_fault_schema, LIST_ADD(*added), fault);
        bytes += unknown;
        faults_add(known, (struct fault){.offset = fault->offset, .length = fault->length});
    }
    return bytes;
}

/* Of the faults, or else of the weak sectors: what was found after the first run. */
static uint64_t find_new(const struct history *history, const struct acceptance *const *runs,
                         bool faults, fault_list *added)
{
    fault_array known = {memory_zeroed(FAULTS_MOST, sizeof *known.items), 0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < history->readings.count; i++) {
        uint64_t more = add_unknown(i > 0 ? added : NULL, &known,
                                    faults ? &runs[i]->faults : &runs[i]->weak_sectors, faults);
        bytes += i > 0 ? more : 0;
    }
    free(known.items);
    return bytes;
}

static bool saw_less(const struct acceptance *run, const struct acceptance *other)
{
    return run->bytes_verified < run->size_bytes || run->offset > other->offset ||
           run->offset + run->size_bytes < other->offset + other->size_bytes;
}

static void judge_sectors(struct history *history, const struct acceptance *const *runs)
{
    const struct reading *first = history->readings.items, *last = latest(history);
    const struct acceptance *last_run = runs[history->readings.count - 1];
    uint64_t bytes = find_new(history, runs, true, &history->new_faults);
    if (last->fault_bytes > first->fault_bytes)
        bytes = max_u64(bytes, last->fault_bytes - first->fault_bytes);
    if (bytes > 0)
        set_figures(change_add(history, "faults", TREND_WORSE, "%s of new faults since %.10s%s.",
                               size_label(bytes).text, first->time,
                               saw_less(runs[0], last_run) ? ", when not all of it was read" : ""),
                    (double)first->fault_bytes, (double)last->fault_bytes);
    bytes = find_new(history, runs, false, &history->new_weak_sectors);
    if (bytes > 0)
        set_figures(change_add(history, "weak_sectors", TREND_NO_WORSE,
                               "%s of new weak sectors since %.10s.", size_label(bytes).text,
                               first->time),
                    (double)first->weak_bytes, (double)last->weak_bytes);
    if (last->verdict == VERDICT_FAIL && first->verdict == VERDICT_FAIL &&
        ((runs[0]->finished && !last_run->finished) || acceptance_has_unreached(last_run)))
        change_add(history, "range", TREND_UNCLEAR,
                   "The latest run stopped early, so it may have missed new faults.");
    if (last->verdict == VERDICT_NO_FAULT_FOUND || last->verdict == VERDICT_PASS)
        if (saw_less(last_run, runs[0]))
            change_add(history, "range", TREND_NO_WORSE,
                       "The latest run read only a part of the disk.");
}

/* The earlier reading from which the counter has gone furthest the wrong way, or NULL. */
static const struct reading *best_before(const struct history *history,
                                         const struct counter *counter, const struct reading *now,
                                         double sign)
{
    const struct reading *best = NULL;
    double least = sign * counter_value(counter, now);
    for (const struct reading *at = history->readings.items; at < now; at++) {
        double value = sign * counter_value(counter, at);
        if (value < least || (best && value == least)) {
            best = at;
            least = value;
        }
    }
    return best;
}

/* So that the largest of the uncorrectable counts is told only where none of its parts is. */
static bool has_change_in(const struct history *history, const char *part_of_key)
{
    FOR_EACH (const struct change, change, history->changes)
        if (strstr(change->what, part_of_key))
            return true;
    return false;
}

static void tell_move(struct history *history, const struct counter *counter, enum trend trend,
                      const struct reading *then, const struct reading *now, const char *advice)
{
    double before = counter_value(counter, then), after = counter_value(counter, now);
    set_figures(change_add(history, counter->key, trend, "%s %s from %.0f to %.0f since %.10s%s.",
                           counter->title, after > before ? "grew" : "fell", before, after,
                           then->time, advice),
                before, after);
}

static void judge_counter(struct history *history, const struct counter *counter)
{
    const struct reading *now = latest(history);
    while (now > history->readings.items && isnan(counter_value(counter, now)))
        now--;
    const struct reading *lower = best_before(history, counter, now, 1),
                         *higher = best_before(history, counter, now, -1);
    enum counter_kind kind = counter->kind;
    if (lower && kind <= COUNTER_PATH_ERRORS && !has_change_in(history, counter->key))
        tell_move(history, counter, TREND_WORSE, lower, now,
                  kind == COUNTER_PATH_ERRORS ? ": suspect the cable, the port or the power" : "");
    if (kind == COUNTER_WEAR ? lower : kind == COUNTER_SPARE ? higher : NULL)
        tell_move(history, counter, TREND_NO_WORSE, kind == COUNTER_WEAR ? lower : higher, now, "");
    if (higher && (kind == COUNTER_ERRORS || kind == COUNTER_HOURS))
        tell_move(history, counter, TREND_UNCLEAR, higher, now,
                  ": SMART was reset, or this is another disk");
}

static void judge_smart(struct history *history)
{
    bool had = false;
    FOR_EACH_COUNTER (counter)
        judge_counter(history, counter);
    FOR_EACH (const struct reading, reading, history->readings)
        had |= reading->smart.available;
    if (had && !latest(history)->smart.available)
        change_add(history, "smart", TREND_UNCLEAR,
                   "The latest run could not read SMART, so its counts may have grown unseen.");
}

static bool is_much_slower(double before, double after)
{
    return after > 0 && after <= SLOWER_SHARE * before;
}

/* A quick run's samples are no measure of a pass. */
static const struct reading *first_timed(const struct history *history)
{
    FOR_EACH (const struct reading, reading, history->readings)
        if (reading->mode != ACCEPT_QUICK && reading->read_kib_per_s > 0)
            return reading;
    return NULL;
}

static void judge_regions(struct history *history, const struct reading *then,
                          const struct reading *now)
{
    size_t slower = 0;
    uint64_t from = 0;
    for (size_t i = 0; i < then->regions.count && i < now->regions.count; i++) {
        const struct region *old = &then->regions.items[i], *region = &now->regions.items[i];
        if (old->offset == region->offset && old->length == region->length &&
            is_much_slower(old->read_kib_per_s, region->read_kib_per_s) && slower++ == 0)
            from = region->offset;
    }
    if (slower > 0)
        change_add(history, "regions", TREND_NO_WORSE,
                   "%zu of %zu regions read at half their speed of %.10s or less, the first at %s.",
                   slower, now->regions.count, then->time, size_label(from).text);
}

static void judge_speed(struct history *history)
{
    const struct reading *then = first_timed(history), *now = latest(history);
    if (!then || now->mode == ACCEPT_QUICK)
        return;
    if (is_much_slower(then->read_kib_per_s, now->read_kib_per_s))
        set_figures(change_add(history, "read_kib_per_s", TREND_NO_WORSE,
                               "Reading fell from %s to %s since %.10s.",
                               rate_label(1024 * then->read_kib_per_s).text,
                               rate_label(1024 * now->read_kib_per_s).text, then->time),
                    then->read_kib_per_s, now->read_kib_per_s);
    else
        judge_regions(history, then, now);
}

void history_judge(struct history *history, const struct acceptance *const *runs)
{
    if (history->readings.count < 2)
        return;
    judge_verdicts(history);
    judge_sectors(history, runs);
    judge_smart(history);
    judge_speed(history);
}
