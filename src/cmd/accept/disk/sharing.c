#include "cmd/accept/disk/sharing.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "cmd/accept/disk/read_ahead.h"

/* Fills the line and returns true while the run waits for a self-test or for the disk to cool. */
static bool smart_progress(const struct smart_record *record, const char *id, struct progress *line)
{
    const struct self_test *test = record->self_test_after.outcome == SELF_TEST_RUNNING
                                       ? &record->self_test_after
                                       : &record->self_test_before;
    if (test->outcome == SELF_TEST_RUNNING) {
        TEXT_FORMAT(line->label, "%s %s self-test", id, self_test_kind_names[record->self_test]);
        line->fraction = test->progress_pct / 100;
        return true;
    }
    if (record->paused_at_c > 0)
        TEXT_FORMAT(line->label, "%s paused at %.0f C", id, record->paused_at_c);
    return record->paused_at_c > 0;
}

static void show_faults(struct disk_view *view, const fault_array *faults)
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
    if (view->position != state->position || view->steps != state->steps.count ||
        view->part != state->part || view->reading_ahead != reading_ahead)
        view->moved = shared->moved;
    view->step = state->step;
    view->pass = state->pass;
    view->part = state->part;
    view->steps = state->steps.count;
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

void disk_share_results(const struct disk_run *disk)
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
