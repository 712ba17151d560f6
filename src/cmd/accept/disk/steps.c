/* Each step can be taken again from its last checkpoint. */
#include "cmd/accept/disk/steps.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/checkpoint.h"
#include "cmd/accept/disk/incidents.h"
#include "cmd/accept/disk/passes.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/judge/counterfeit.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/options.h"
#include "process/interrupt.h"

#define RANDOM_INTERVALS 32
#define LEAST_RESERVATION 2048
#define RECHECKED_TAIL GIB       /* more than any honest disk's write cache */
#define SUSPECT_WINDOW (4 * GIB) /* more than any counterfeit's cache */

static struct data_stamp pass_stamp(const struct disk_run *disk)
{
    return state_stamp(disk->state, WRITE_PASS, disk->state->pass);
}

/* Random writes not put back, or the speed tests' data where their window can lie. */
static void look_for_unfinished_run(void *context, const unsigned char *data, struct span block)
{
    struct disk_run *disk = context;
    struct span range = disk->state->range;
    uint64_t source;
    struct data_stamp stamp;
    if (!data_identify(data, &source, &stamp) || source != block.offset)
        return;
    disk->state->half_written |=
        stamp.purpose == DATA_BENCHMARK
            ? source >= range.offset + state_end_size(disk->state) &&
                  source < range.offset + range.length / 2
            : stamp.run == disk->found.run && stamp_reason(&stamp) == WRITE_RANDOM;
}

static bool go_through_range(struct disk_run *disk, enum pass_kind kind, struct data_stamp stamp,
                             struct error *error)
{
    struct accept_state *state = disk->state;
    bool writes = kind == PASS_WRITE;
    struct pass pass = disk_pass(disk, kind, (struct layout){0}, stamp);
    pass.break_end = state->range.offset + state->inherited;
    pass.inspect = state->mode == ACCEPT_VERIFY ? look_for_unfinished_run : NULL;
    pass.context = disk;
    pass.regions_range = state->range;
    pass.region_size = state_region_size(state);
    pass.regions = writes ? state->write_regions.items : state->read_regions.items;
    pass.late = writes ? NULL : &state->late_reads;
    return disk_go_through(disk, pass, state->range.length, error) &&
           (writes || weak_sectors_find(disk, error));
}

static bool check_after_break(struct disk_run *disk, struct layout layout, struct error *error)
{
    struct pass pass = disk_pass(disk, PASS_CHECK, layout, pass_stamp(disk));
    pass.break_end = UINT64_MAX;
    return disk_run_pass(disk, &pass, error);
}

/* What was checked before a break may have lain in a cache that the break emptied. */
static bool recheck_last_writes(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    uint64_t length =
        min_u64(state->range.length, round_down(RECHECKED_TAIL, state->target.logical_block));
    struct span tail = {span_end(state->range) - length, length};
    uint64_t slots = length < state->range.length ? state->slots_dirty : 0;
    if (state->recheck && (!check_after_break(disk, layout_whole(tail, disk->record), error) ||
                           !check_after_break(disk, disk_random_slots(state, slots), error)))
        return false;
    state->recheck = false;
    return true;
}

static bool step_write(struct disk_run *disk, struct error *error)
{
    return go_through_range(disk, PASS_WRITE, pass_stamp(disk), error);
}

static bool step_verify(struct disk_run *disk, struct error *error)
{
    struct data_stamp stamp = disk->state->mode == ACCEPT_VERIFY ? disk->found : pass_stamp(disk);
    return go_through_range(disk, PASS_CHECK, stamp, error) && recheck_last_writes(disk, error);
}

static bool step_scan(struct disk_run *disk, struct error *error)
{
    return go_through_range(disk, PASS_READ, (struct data_stamp){0}, error);
}

/* The disk has failed. Writing again what it lost in a break tells a counterfeit from a cache. */
static bool step_retest(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    span_list spans = {0};
    FOR_EACH (const struct fault, fault, state->faults)
        if (fault->after_break)
            *LIST_ADD(spans) = (struct span){fault->offset, fault->length};
    struct layout layout = layout_listed(&spans, disk->record);
    struct pass check = disk_pass(disk, PASS_CHECK, layout, pass_stamp(disk));
    check.faults = &disk->shared->scratch;
    check.faults->count = 0;
    bool ok = disk_cover(disk, PASS_WRITE, layout, pass_stamp(disk), error) &&
              disk_run_pass(disk, &check, error);
    state->loses_again = losses_in(check.faults).lost >= MIB;
    free(spans.items);
    return ok;
}

/* One that the end of the step cut short is too little to judge, and joins the one before. */
static void note_interval(struct accept_state *state, const struct transfer *interval, bool whole)
{
    if (whole) {
        state->random_before_last = state->random_last;
        state->random_last = (struct transfer){0};
    }
    transfer_add(&state->random_last, interval);
}

/* Before each interval the state says how far it may go, so a resume knows what to put back. */
static bool write_at_random(struct disk_run *disk, struct data_stamp stamp, uint64_t *reached,
                            struct error *error)
{
    struct accept_state *state = disk->state;
    struct layout slots = disk_random_slots(state, UINT64_MAX);
    uint64_t dirty = state->slots_dirty, reservation = LEAST_RESERVATION;
    uint64_t time = disk_random_time(disk);
    /* All before the first write, since a pause would let a disk's cache recover. */
    if (!read_ahead_slots(disk, READ_AHEAD_FOR_RANDOM * time, &slots.count, error))
        return false;
    uint64_t start = clock_now(), spent = 0;
    uint64_t interval = max_u64(time / RANDOM_INTERVALS, LEAST_INTERVAL_NS);
    *reached = min_u64(slots.count, state->flushed / state->slot);
    bool from_start = *reached == 0;
    if (from_start)
        state->random_early = state->random_late = (struct transfer){0};
    for (; *reached < slots.count && spent < time; spent = clock_now() - start) {
        struct pass pass = disk_pass(disk, PASS_WRITE, slots, stamp);
        pass.end = min_u64(slots.count, *reached + reservation);
        pass.time_ns = min_u64(time - spent, interval);
        state->slots_dirty = max_u64(dirty, pass.end);
        if (!disk_save_state(disk, error) || !disk_write_part(disk, 0, &pass, error))
            return false;
        *reached = pass.counts->reached;
        reservation = max_u64(LEAST_RESERVATION, 4 * (*reached - pass.first));
        note_interval(state, &pass.counts->transfer, pass.counts->transfer.ns >= interval / 2);
        if (spent < time / 4 && from_start)
            transfer_add(&state->random_early, &pass.counts->transfer);
        else if (spent >= time / 2)
            transfer_add(&state->random_late, &pass.counts->transfer);
        if (state->mode == ACCEPT_QUICK)
            transfer_add(&state->written, &pass.counts->transfer);
    }
    state->slots_dirty = max_u64(dirty, *reached);
    return true;
}

static bool step_random(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    bool quick = state->mode == ACCEPT_QUICK;
    struct data_stamp stamp = state_stamp(state, quick ? WRITE_SAMPLE : WRITE_RANDOM, 0);
    uint64_t reached;
    if (!write_at_random(disk, stamp, &reached, error) ||
        !disk_cover(disk, PASS_CHECK, disk_random_slots(state, reached), stamp, error))
        return false;
    if (quick) {
        state->read = disk->shared->counts.transfer;
        state->sampled = state->read.bytes;
    }
    return true;
}

static bool step_put_back(struct disk_run *disk, struct error *error)
{
    struct layout dirty = disk_random_slots(disk->state, disk->state->slots_dirty);
    struct pass write = disk_pass(disk, PASS_WRITE, dirty, pass_stamp(disk));
    return disk_write_part(disk, 0, &write, error) &&
           disk_cover(disk, PASS_CHECK, dirty, pass_stamp(disk), error);
}

static struct layout window_of(const struct disk_run *disk)
{
    return layout_whole(state_window(disk->state), disk->record);
}

static bool has_io_errors(const struct accept_state *state)
{
    FOR_EACH (const struct fault, fault, state->faults)
        if (fault->kind == FAULT_READ_ERROR || fault->kind == FAULT_WRITE_ERROR)
            return true;
    return state->unlisted > 0;
}

/* A break may have torn the window, and the read tests must not trip over that. */
static bool step_speed(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    if (disk->resumed_in == STEP_SPEED &&
        !disk_cover(disk, PASS_WRITE, window_of(disk), pass_stamp(disk), error))
        return false;
    if (!disk_save_state(disk, error))
        return false;
    if (speed_tests(disk, true, error))
        return true;
    if (disk->target.hung || interrupt_pending() || disk->shared->counts.dead ||
        !speed_error_is_the_devices(error))
        return false;
    /* A disk that is dead rather than faulty ends the run here instead. */
    struct error first = *error;
    if (!disk_cover(disk, PASS_READ, window_of(disk), (struct data_stamp){0}, error))
        return false;
    TEXT_COPY(state->failure, first.message);
    *error = (struct error){0};
    return true;
}

/*
 * The end of the range was the last to be written, so a cache may have answered for it. It is
 * checked again here, when the writes to the window have pushed it out.
 */
static bool step_restore(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    struct span range = state->range;
    uint64_t length = state_window(state).length + state_end_size(state);
    struct layout tail =
        layout_whole((struct span){span_end(range) - length, length}, disk->record);
    struct pass write = disk_pass(disk, PASS_WRITE, window_of(disk), pass_stamp(disk));
    struct pass check = disk_pass(disk, PASS_CHECK, tail, pass_stamp(disk));
    check.break_end = range.offset + state->inherited;
    return disk_write_part(disk, 0, &write, error) && disk_run_pass(disk, &check, error) &&
           disk_cover(disk, PASS_CHECK, window_of(disk), pass_stamp(disk), error) &&
           recheck_last_writes(disk, error);
}

static uint64_t window_for_speed(const struct disk_run *disk)
{
    const struct transfer *written = &disk->state->written;
    double per_ns = (double)written->bytes / (double)max_u64(1, written->ns);
    double bytes = per_ns * (double)disk_speed_time(disk);
    return bytes < (double)disk->state->range.length ? max_u64(LEAST_WINDOW, (uint64_t)bytes)
                                                     : disk->state->range.length;
}

static enum step after_pass(struct accept_state *state)
{
    if (counterfeit_suspected(state)) {
        state->window = SUSPECT_WINDOW;
        return STEP_RESTORE;
    }
    if (state->pass == state->passes)
        return STEP_RANDOM;
    state->pass++;
    state->inherited = 0;
    return STEP_WRITE;
}

/* Names the state's next step, and readies the state for it. */
static enum step step_next(struct disk_run *disk)
{
    struct accept_state *state = disk->state;
    switch (state->step) {
    case STEP_PROBE:
        if (state->counterfeit.kind != COUNTERFEIT_NONE)
            return STEP_DONE;
        state->pass = state->mode == ACCEPT_FULL;
        return state->mode == ACCEPT_FULL ? STEP_WRITE : STEP_SAMPLE;
    case STEP_WRITE:
        return STEP_VERIFY;
    case STEP_VERIFY:
        if (state->mode == ACCEPT_VERIFY)
            return STEP_DONE;
        return counterfeit_suspected(state) && losses_are_the_breaks(state) ? STEP_RETEST
                                                                            : after_pass(state);
    case STEP_RETEST:
        return after_pass(state);
    case STEP_RANDOM:
        return STEP_PUT_BACK;
    case STEP_PUT_BACK:
        state->window = window_for_speed(disk);
        /* A speed test would only stop at the first bad sector. */
        return has_io_errors(state) ? STEP_RESTORE : STEP_SPEED;
    case STEP_SPEED:
        return STEP_RESTORE;
    default:
        return STEP_DONE;
    }
}

static bool step_take(struct disk_run *disk, struct error *error)
{
    static bool (*const steps[])(struct disk_run *, struct error *) = {
        [STEP_PROBE] = counterfeit_probe, [STEP_WRITE] = step_write,
        [STEP_VERIFY] = step_verify,      [STEP_RETEST] = step_retest,
        [STEP_RANDOM] = step_random,      [STEP_PUT_BACK] = step_put_back,
        [STEP_SPEED] = step_speed,        [STEP_RESTORE] = step_restore,
        [STEP_SAMPLE] = step_random,      [STEP_SCAN] = step_scan,
        [STEP_FINISH] = finish_take};
    return steps[disk->state->step](disk, error);
}

static struct accept_step *enter_step(struct accept_state *state)
{
    const char *name = step_names[state->step];
    bool of_pass = state->step >= STEP_WRITE && state->step <= STEP_RETEST;
    size_t count = state->steps.count;
    if (count == MOST_STEPS || (count > 0 && !state->steps.items[count - 1].complete))
        return &state->steps.items[count - 1];
    struct accept_step *taken = &state->steps.items[state->steps.count++];
    *taken = (struct accept_step){.pass = of_pass ? state->pass : 0};
    TEXT_COPY(taken->name, name);
    return taken;
}

/* The disk has failed, and the rest of its run is not to be done. */
static void give_up(struct disk_run *disk)
{
    struct accept_state *state = disk->state;
    uint64_t read = state_bytes_read(state);
    state->given_up = (struct given_up){true, state_bytes_written(state), read};
    if (state->mode != ACCEPT_QUICK && read < state->range.length)
        state->unlisted +=
            faults_add(&state->faults, (struct fault){.kind = FAULT_UNTRIED,
                                                      .offset = state->range.offset + read,
                                                      .length = state->range.length - read});
    disk_read_smart(disk, true);
    state->step = STEP_DONE;
    disk_checkpoint(disk);
}

static bool take_steps(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    disk_pause_if_hot(disk);
    while (state->step != STEP_DONE) {
        if (!disk_self_test(disk, &state->smart.self_test_before, error))
            return false;
        disk->taking = enter_step(state);
        disk_show(disk, false);
        if (!interrupt_check(error) || !step_take(disk, error))
            return false;
        enum step next = step_next(disk);
        if (next == STEP_DONE && state->step != STEP_FINISH) {
            /* A run is not done until SMART has had its say. */
            if (!disk_self_test(disk, &state->smart.self_test_after, error))
                return false;
            disk_read_smart(disk, true);
            if (!interrupt_check(error))
                return false;
            if (state->pass > 0)
                state->counterfeit = counterfeit_from_faults(state);
            if (state->finish > FINISH_KEEP && verdict_would_pass(state))
                next = STEP_FINISH;
        }
        disk->taking->complete = true;
        state->step = next;
        state->position = state->unlisted_in_step = state->flushed = state->part = 0;
        disk->resumed_in = STEP_DONE;
        disk->part_flushed = false;
        disk_checkpoint(disk);
    }
    return true;
}

/* What the command line leaves out stays as an unfinished run had it. */
static void smart_take_options(struct smart_record *record, const struct request *request)
{
    if (accept_options_of(request)->smart_device)
        TEXT_COPY(record->device, accept_options_of(request)->smart_device);
    if (accept_options_of(request)->self_test != SELF_TEST_NONE)
        record->self_test = accept_options_of(request)->self_test;
    if (accept_options_of(request)->max_temperature_c > 0)
        record->max_temperature_c = accept_options_of(request)->max_temperature_c;
}

/* The state is saved before the first write, so that the run's paths are known from then on. */
static bool begin(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    smart_take_options(&state->smart, disk->request);
    state->needs_consent = false;
    if (disk->resumed) {
        state->inherited = state->step <= STEP_WRITE ? state->position : state->range.length;
        state->recheck |= state->step > STEP_WRITE && state->mode == ACCEPT_FULL;
        disk->part_flushed = state->part > 0 || state->flushed > 0;
        disk->next_smart = disk->began + NS_PER_S;
        return disk_save_state(disk, error);
    }
    disk_read_smart(disk, false);
    if (disk->state_path[0]) {
        struct survey survey;
        if (!disk_survey(disk, survey_take, state, &survey, error))
            return false;
        disk_record_unreadable(disk, &survey);
        state->fingerprint = survey.fingerprint;
        state->sample_fingerprint = survey.sample_fingerprint;
        state->was_blank = survey.blank;
    }
    return disk_save_state(disk, error);
}

static void run_steps(struct disk_run *disk)
{
    struct disk_shared *shared = disk->shared;
    struct error error = {0};
    disk->resumed_in = disk->resumed ? disk->state->step : STEP_DONE;
    bool begun = begin(disk, &error);
    if (begun && take_steps(disk, &error))
        return;
    if (disk->giving_up) {
        give_up(disk);
        return;
    }
    shared->error = error;
    /* A flush that outlasts an interrupt's grace is no hang. */
    if (!interrupt_pending() || shared->counts.dead)
        disk_record_stop(disk);
    /* In a set, a disk that never got going is remembered too, so that the others can resume. */
    disk->unsaved =
        begun || ((shared->incident || shared->counts.dead) && disk->request->targets.count > 1);
}

void disk_run_execute(struct disk_run *disk)
{
    disk->began = disk->accounted_to = clock_now();
    if (disk->open)
        run_steps(disk);
    disk->next_smart = UINT64_MAX;
    if (disk->unsaved)
        disk_checkpoint(disk);
    disk_share_results(disk);
    disk->shared->hung = disk->target.hung;
    disk->shared->ended = true;
    disk_show(disk, false);
    free(disk->read_ahead.spans.items);
}
