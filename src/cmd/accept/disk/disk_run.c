/* Takes step after step, and leaves a checkpoint however it ends. */
#include "cmd/accept/disk/disk_run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/judge/counterfeit.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/smart/monitor.h"
#include "cmd/accept/smart/self_test.h"
#include "process/interrupt.h"

static struct accept_phase *phase_of(struct accept_state *state)
{
    const char *name = step_names[state->step];
    bool of_pass = state->step >= STEP_WRITE && state->step <= STEP_RETEST;
    size_t count = state->phases.count;
    if (count == MOST_PHASES || (count > 0 && !state->phases.items[count - 1].complete))
        return &state->phases.items[count - 1];
    struct accept_phase *phase = &state->phases.items[state->phases.count++];
    *phase = (struct accept_phase){.pass = of_pass ? state->pass : 0};
    TEXT_COPY(phase->name, name);
    return phase;
}

static void show_faults(struct disk_view *view, const fault_list *faults)
{
    for (size_t i = 0; i < faults->count && view->fault_count + i < MOST_FAULTS_SHOWN; i++)
        view->faults[view->fault_count + i] = faults->items[i];
    view->fault_count += faults->count;
}

void disk_show(struct disk_run *disk, bool reading_ahead)
{
    struct disk_shared *shared = disk->shared;
    const struct accept_state *state = disk->state;
    struct disk_view *view = &disk->view;
    if (view->position != state->position || view->phases != state->phases.count ||
        view->part != state->part || view->reading_ahead != reading_ahead)
        view->moved = shared->moved;
    view->step = state->step;
    view->pass = state->pass;
    view->part = state->part;
    view->phases = state->phases.count;
    view->position = state->position;
    view->done = state_bytes_written(state) + state_bytes_read(state);
    view->read_ahead_due = read_ahead_bytes_due(disk);
    view->reading_ahead = reading_ahead;
    view->ended = shared->ended;
    view->waiting =
        (struct progress){.fraction = NAN, .bytes_per_s = NAN, .iops = NAN, .seconds_left = NAN};
    view->waits = smart_progress(&state->smart, disk->id, &view->waiting);
    view->fault_count = 0;
    show_faults(view, &state->faults);
    show_faults(view, &state->slow);
    shared->view_version++;
    atomic_thread_fence(memory_order_release);
    shared->view = *view;
    shared->view_version++;
}

/* It never waits, since the supervisor may have been killed in the middle of a view. */
void disk_look(struct disk_run *disk)
{
    struct disk_shared *shared = disk->shared;
    unsigned version = shared->view_version;
    struct disk_view view = shared->view;
    atomic_thread_fence(memory_order_acquire);
    if (version % 2 == 0 && version == shared->view_version)
        disk->view = view;
}

static bool take_steps(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    disk_pause_if_hot(disk);
    while (state->step != STEP_DONE) {
        if (!disk_self_test(disk, &state->smart.self_test_before, error))
            return false;
        disk->phase = phase_of(state);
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
        disk->phase->complete = true;
        state->step = next;
        state->position = state->unlisted_in_step = state->flushed = state->part = 0;
        disk->resumed_in = STEP_DONE;
        disk->part_flushed = false;
        disk_checkpoint(disk);
    }
    return true;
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

static void share_results(const struct disk_run *disk)
{
    struct buffer text = {0};
    schema_write(&speed_schema, &(struct saved_run){.results = disk->results}, &text);
    disk->shared->speed_length = text.length;
    if (text.length <= sizeof disk->shared->speed)
        memcpy(disk->shared->speed, text.data, text.length);
    buffer_free(&text);
}

bool disk_take_results(struct disk_run *disk, struct error *error)
{
    const struct disk_shared *shared = disk->shared;
    if (shared->speed_length == 0)
        return true;
    struct saved_run saved = {0};
    struct json *json = NULL;
    if (shared->speed_length > sizeof shared->speed)
        error_set(error, ERROR_FAILED, 0, "they take %s, and there is room for %s",
                  size_label(shared->speed_length).text, size_label(sizeof shared->speed).text);
    else
        json = json_parse(shared->speed, shared->speed_length, NULL, error);
    bool ok = json && schema_read(&speed_schema, json, &saved, error);
    if (ok) {
        result_list earlier = disk->results;
        disk->results = saved.results;
        saved.results = earlier;
    } else {
        error->class = ERROR_FAILED;
        error_prefix(error, "the results of the speed tests on %s are lost: ", disk->path);
    }
    schema_free(&speed_schema, &saved);
    json_free(json);
    return ok;
}

static void run_steps(struct disk_run *disk)
{
    struct disk_shared *shared = disk->shared;
    struct error error = {0};
    disk->resumed_in = disk->resumed ? disk->state->step : STEP_DONE;
    bool begun = begin(disk, &error);
    if (begun && take_steps(disk, &error))
        return;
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
    share_results(disk);
    disk->shared->hung = disk->target.hung;
    disk->shared->ended = true;
    disk_show(disk, false);
    free(disk->read_ahead.spans.items);
}
