#include "cmd/accept/accept_log.h"

#include <inttypes.h>

static void say(const struct observer *observer, const struct disk_run *disk, const char *text)
{
    char line[ID_LIMIT + ERROR_MESSAGE_MAX];
    TEXT_FORMAT(line, "%s %s%s", disk->id, disk->view.failed ? "FAIL " : "", text);
    if (observer && observer->event)
        observer->event(line);
}

/* A fault grows as its neighbours are found, and is logged once. */
static bool is_news(struct disk_log *log, struct fault fault)
{
    for (size_t i = 0; i < log->fault_count; i++)
        if (log->faults[i].offset < fault_end(&fault) && fault.offset < span_end(log->faults[i]))
            return false;
    log->faults[log->fault_count++] = (struct span){fault.offset, fault.length};
    return true;
}

static void log_faults(const struct disk_run *disk, struct disk_log *log,
                       const struct observer *observer)
{
    for (size_t i = 0; i < min_u64(disk->view.fault_count, MOST_FAULTS_SHOWN) &&
                       log->fault_count < MOST_FAULTS_SHOWN;
         i++) {
        struct fault fault = disk->view.faults[i];
        char text[200];
        if (!is_news(log, fault))
            continue;
        TEXT_FORMAT(text, "%s at offset %" PRIu64 ", %" PRIu64 " bytes%s%.47s%s",
                    fault_kind_names[fault.kind], fault.offset, fault.length,
                    fault.error[0] ? ": " : "", fault.error,
                    log->fault_count == MOST_FAULTS_SHOWN ? "; the report will list the rest" : "");
        say(observer, disk, text);
    }
}

void accept_log_begin(const struct disk_run *disk, struct disk_log *log)
{
    *log = (struct disk_log){.ended = !disk->open};
    FOR_EACH (const struct accept_phase, phase, disk->state->phases)
        log->phases += phase->complete;
    log_faults(disk, log, NULL);
}

void accept_log(const struct disk_run *disk, struct disk_log *log, const struct observer *observer)
{
    const struct accept_state *state = disk->state;
    char text[ERROR_MESSAGE_MAX];
    for (; !log->ended && log->phases < disk->view.phases; log->phases++) {
        const struct accept_phase *phase = &state->phases.items[log->phases];
        TEXT_FORMAT(text, "begins phase %s", phase->name);
        if (phase->pass > 0 && state->passes > 1)
            TEXT_APPEND(text, " %" PRIu32 "/%" PRIu32, phase->pass, state->passes);
        say(observer, disk, text);
    }
    /* Not before it is saved, so that no break can take back what was said. */
    if (disk->view.failed)
        log_faults(disk, log, observer);
    if (!disk->view.ended || log->ended)
        return;
    log->ended = true;
    TEXT_FORMAT(text, "has stopped: %s", disk->shared->error.message);
    say(observer, disk, disk->view.step == STEP_DONE ? "has finished" : text);
}
