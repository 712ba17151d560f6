#include "cmd/accept/smart/self_test_log.h"

#include <math.h>

#include "base/random.h"

#define IN_PROGRESS 15
#define SCSI_LOG_ENTRIES 20

/* Where a protocol's entries keep their parts, and which of its results blame the disk. */
struct entry_format {
    const char *kind, *result, *hours, *lba;
    double result_unit; /* ATA keeps the result in a byte's upper half */
    double first_failure, last_failure;
};

static const struct entry_format ata = {"type", "status", "lifetime_hours", "lba", 16, 3, 8};
static const struct entry_format nvme = {
    "self_test_code", "self_test_result", "power_on_hours", "lba", 1, 5, 7};
static const struct entry_format scsi = {
    "code", "result", "power_on_time.hours", "lba_first_failure.value", 1, 3, 7};

static enum self_test_outcome outcome_of(const struct json *result,
                                         const struct entry_format *format)
{
    double code = floor(json_number(result, "value") / format->result_unit);
    if (isnan(code))
        return SELF_TEST_NOT_RUN;
    if (code >= format->first_failure && code <= format->last_failure)
        return SELF_TEST_FAILED;
    return code == 0             ? SELF_TEST_PASSED
           : code == IN_PROGRESS ? SELF_TEST_RUNNING
                                 : SELF_TEST_ABORTED;
}

static void add_entry(struct self_test_log *log, const struct json *entry,
                      const struct entry_format *format)
{
    const struct json *result = json_member(entry, format->result);
    struct self_test test = {.outcome = outcome_of(result, format)};
    double hours = json_number(entry, format->hours), lba = json_number(entry, format->lba);
    TEXT_FORMAT(test.message, "%s: %s", json_string(json_member(entry, format->kind), "string"),
                json_string(result, "string"));
    if (test.outcome == SELF_TEST_FAILED && !isnan(lba))
        TEXT_APPEND(test.message, ", at LBA %.0f", lba);
    if (!isnan(hours))
        TEXT_APPEND(test.message, ", at %.0f hours", hours);
    if (log->latest.outcome == SELF_TEST_NOT_RUN)
        log->latest = test;
    if (test.outcome == SELF_TEST_FAILED && log->failures++ == 0)
        TEXT_COPY(log->last_failure, test.message);
    for (const char *at = test.message; *at; at++)
        log->checksum =
            (uint32_t)random_scramble(log->checksum + GOLDEN_GAMMA + (unsigned char)*at);
}

static void add_table(struct self_test_log *log, const struct json *holder,
                      const struct entry_format *format)
{
    log->readable |= holder != NULL;
    for (const struct json *entry = json_first(holder, "table"); entry; entry = entry->next)
        add_entry(log, entry, format);
}

static void set_running(struct self_test_log *log, double progress_pct)
{
    log->latest = (struct self_test){.outcome = SELF_TEST_RUNNING,
                                     .progress_pct = fmin(100, fmax(0, progress_pct))};
}

static void read_ata(struct self_test_log *log, const struct json *root)
{
    const struct json *status = json_path(root, "ata_smart_data.self_test.status");
    const struct json *extended = json_path(root, "ata_smart_self_test_log.extended");
    add_table(log, extended ? extended : json_path(root, "ata_smart_self_test_log.standard"), &ata);
    if (outcome_of(status, &ata) == SELF_TEST_RUNNING) {
        set_running(log, 100 - json_number(status, "remaining_percent"));
    } else if (status && !log->readable) {
        log->latest.outcome = outcome_of(status, &ata);
        TEXT_COPY(log->latest.message, json_string(status, "string"));
    } else if (status && log->latest.outcome == SELF_TEST_RUNNING) {
        log->latest.outcome = SELF_TEST_ABORTED; /* an entry that a power cut left unfinished */
    }
}

static void read_nvme(struct self_test_log *log, const struct json *holder)
{
    add_table(log, holder, &nvme);
    if (json_number(holder, "current_self_test_operation.value") > 0)
        set_running(log, json_number(holder, "current_self_test_completion_percent"));
}

static void read_scsi(struct self_test_log *log, const struct json *root)
{
    for (int i = 0; i < SCSI_LOG_ENTRIES; i++) {
        char key[32];
        TEXT_FORMAT(key, "scsi_self_test_%d", i);
        const struct json *entry = json_member(root, key);
        log->readable |= entry != NULL;
        if (entry)
            add_entry(log, entry, &scsi);
    }
}

struct self_test_log self_test_log_read(const struct json *root)
{
    struct self_test_log log = {0};
    read_ata(&log, root);
    read_nvme(&log, json_member(root, "nvme_self_test_log"));
    read_scsi(&log, root);
    return log;
}
