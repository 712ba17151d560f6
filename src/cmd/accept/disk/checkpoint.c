#include "cmd/accept/disk/checkpoint.h"

#include <math.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/judge/smart_findings.h"
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/smart/smartctl.h"
#include "platform/files/files.h"
#include "process/interrupt.h"

#define SMART_INTERVAL_NS (120 * NS_PER_S)
#define LEAST_WAIT_NS (50 * NS_PER_MS)
#define MOST_WAIT_NS (30 * NS_PER_S)
#define COOLING_C 3 /* a paused run goes on so far below its limit */

static uint64_t wait_after(uint64_t waited_ns)
{
    return min_u64(max_u64(waited_ns / 8, LEAST_WAIT_NS), MOST_WAIT_NS);
}

bool smart_wait(uint64_t waiting_since, struct error *error)
{
    uint64_t until = clock_now() + wait_after(clock_now() - waiting_since);
    while (clock_now() < until && !interrupt_pending())
        clock_sleep(LEAST_WAIT_NS);
    return interrupt_check(error);
}

struct self_test_log disk_read_smart(struct disk_run *disk, bool last)
{
    struct accept_state *state = disk->state;
    struct smart_record *record = &state->smart;
    bool first = !state->smart_before.available && !state->smart_before.absence[0];
    struct smartctl_answer answer = smartctl_read(&disk->target.facts, record->device, first);
    struct smart *now = &answer.reading;
    if (first) {
        state->smart_before = *now;
        smart_output_set(&record->first_output, buffer_text(&answer.output));
    } else if (now->available || (last && !state->smart_after.available)) {
        smart_keep_alarms(now, &state->smart_after);
        state->smart_after = *now;
        smart_output_set(&record->last_output, buffer_text(&answer.output));
    } else if (last) { /* What a reading in mid-run showed still counts. */
        TEXT_COPY(state->smart_after.absence, now->absence);
    }
    state->peak_temperature_c = fmax(state->peak_temperature_c, now->temperature_c);
    disk->temperature_c = now->temperature_c;
    disk->next_smart =
        clock_now() +
        (record->max_temperature_c > 0 ? wait_after(clock_now() - disk->began) : SMART_INTERVAL_NS);
    TEXT_COPY(answer.self_tests.absence, now->absence);
    buffer_free(&answer.output);
    return answer.self_tests;
}

static bool is_watched(const struct disk_run *disk)
{
    const struct accept_state *state = disk->state;
    return !disk->target.hung && disk->next_smart != UINT64_MAX && state->step != STEP_DONE &&
           (state->smart_before.available || state->smart_after.available);
}

static void read_smart_if_due(struct disk_run *disk)
{
    if (is_watched(disk) && clock_now() >= disk->next_smart)
        disk_read_smart(disk, false);
}

void disk_pause_if_hot(struct disk_run *disk)
{
    struct smart_record *record = &disk->state->smart;
    if (!(record->max_temperature_c > 0) || !is_watched(disk))
        return;
    if (disk->temperature_c == 0) /* just resumed */
        disk_read_smart(disk, false);
    if (!(disk->temperature_c > record->max_temperature_c))
        return;
    uint64_t since = clock_now();
    do {
        record->paused_at_c = disk->temperature_c;
        disk_show(disk, disk->view.reading_ahead);
        if (!smart_wait(since, &(struct error){0}))
            break;
        disk_read_smart(disk, false);
    } while (disk->temperature_c > record->max_temperature_c - COOLING_C);
    record->paused_at_c = 0;
    record->paused_seconds += seconds_from_ns(clock_now() - since);
}

static bool write_state_file(struct disk_run *disk, struct error *error)
{
    struct accept_state *state = disk->state;
    struct buffer text = {0};
    TEXT_COPY(state->updated, date_label(clock_unix_ns() / NS_PER_S).text);
    state->seconds_left = (double)disk->shared->ms_left / 1000;
    state_encode(&(struct saved_run){*state, disk->results}, &text);
    bool ok = file_save(disk->state_path, text.data, text.length, error);
    buffer_free(&text);
    return ok;
}

bool disk_save_state(struct disk_run *disk, struct error *error)
{
    uint64_t now = clock_now();
    if (disk->taking)
        disk->taking->seconds += seconds_from_ns(now - disk->accounted_to);
    disk->accounted_to = now;
    bool ok = !disk->state_path[0] || write_state_file(disk, error);
    disk->view.failed = verdict_is_settled(disk->state);
    disk_show(disk, disk->view.reading_ahead);
    return ok;
}

/* SMART is read between passes, since a disk may hold up its I/O to answer. */
void disk_checkpoint(struct disk_run *disk)
{
    struct error error = {0};
    read_smart_if_due(disk);
    if (!disk_save_state(disk, &error))
        TEXT_COPY(disk->shared->save_error, error.message);
    disk_pause_if_hot(disk);
}
