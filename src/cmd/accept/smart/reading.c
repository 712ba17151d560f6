#include "cmd/accept/smart/reading.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"

#define HARD_DISK_LIMIT_C 60
#define FLASH_LIMIT_C 70
#define IN_PROGRESS 15
#define SCSI_LOG_ENTRIES 20

/* Vendors reuse the numbers of ATA attributes, so smartctl's name for each decides. */
enum attribute_meaning {
    ATTRIBUTE_UNKNOWN,
    ATTRIBUTE_REALLOCATED,
    ATTRIBUTE_PENDING,
    ATTRIBUTE_TOTAL_PENDING,
    ATTRIBUTE_REPORTED_UNCORRECTABLE,
    ATTRIBUTE_OFFLINE_UNCORRECTABLE,
    ATTRIBUTE_FLASH_UNCORRECTABLE,
    ATTRIBUTE_CRC_ERRORS,
    ATTRIBUTE_COMMAND_TIMEOUTS,
    ATTRIBUTE_LIFE_LEFT,     /* a percentage, in the normalised value */
    ATTRIBUTE_RAW_LIFE_LEFT, /* the same, in the raw value */
    ATTRIBUTE_SPARE,
    ATTRIBUTE_TEMPERATURE
};

struct known_attribute {
    unsigned id;
    enum attribute_meaning meaning;
    const char *name;   /* NULL: every vendor means the same by the number */
    const char *family; /* a part of its name; NULL: any */
};

/*
 * tests/cli/test_smart_database.py holds this to smartmontools' drive database. Left out on
 * purpose: 197 Current_Pending_ECC_Cnt, which flips between 0 and 1 on a healthy Crucial MX500; and
 * wear in other families, which may count either way or stay at 100.
 */
/* clang-format off */
static const struct known_attribute known_attributes[] = {
    {5, ATTRIBUTE_REALLOCATED, NULL, NULL},
    {197, ATTRIBUTE_PENDING, "Current_Pending_Sector", NULL},
    {197, ATTRIBUTE_PENDING, "Pending_Sector_Count", NULL},
    {197, ATTRIBUTE_TOTAL_PENDING, "Total_Pending_Sectors", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Reported_Uncorrect", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Reported_UE_Counts", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Uncorrectable_Error_Cnt", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Uncorrectable_ECC_Ct", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Total_Unc_NAND_Reads", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Offline_Uncorrectable", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Total_Offl_Uncorrectabl", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Uncorrectable_Sector_Ct", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Offline_Scan_UNC_SectCt", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Uncor_Read_Error_Ct", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Offline_UErr_Media_Scan", NULL},
    {1, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_ECC_Cnt", NULL},
    {13, ATTRIBUTE_FLASH_UNCORRECTABLE, "Lifetime_UECC_Ct", NULL},
    {160, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Error_Cnt", NULL},
    {160, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Sectors", NULL},
    {195, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Error_Cnt", NULL},
    {195, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Err_Ct", NULL},
    {197, ATTRIBUTE_FLASH_UNCORRECTABLE, "Total_Unc_Read_Failures", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "UDMA_CRC_Error_Count", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "CRC_Error_Count", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "SATA_CRC_Error_Count", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "SATA_CRC_Error", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "SATA_FIS_CRC_Errors", NULL},
    {188, ATTRIBUTE_COMMAND_TIMEOUTS, "Command_Timeout", NULL},
    {188, ATTRIBUTE_COMMAND_TIMEOUTS, "Command_Timeouts", NULL},
    {177, ATTRIBUTE_LIFE_LEFT, "Wear_Leveling_Count", "Samsung"},
    {202, ATTRIBUTE_LIFE_LEFT, "Percent_Lifetime_Remain", "Micron"},
    {231, ATTRIBUTE_LIFE_LEFT, "SSD_Life_Left", "SandForce"},
    {233, ATTRIBUTE_LIFE_LEFT, "Media_Wearout_Indicator", "Intel"},
    {169, ATTRIBUTE_RAW_LIFE_LEFT, "Remaining_Lifetime_Perc", "Silicon Motion"},
    {231, ATTRIBUTE_RAW_LIFE_LEFT, "SSD_Life_Left", "Phison"},
    {170, ATTRIBUTE_SPARE, "Available_Reservd_Space", NULL},
    {232, ATTRIBUTE_SPARE, "Available_Reservd_Space", NULL},
};
/* clang-format on */

/* `family` is smartctl's "model_family". */
static enum attribute_meaning attribute_meaning(unsigned id, const char *name, const char *family)
{
    for (size_t i = 0; i < COUNT_OF(known_attributes); i++) {
        const struct known_attribute *known = &known_attributes[i];
        if (known->id == id && (!known->name || text_equal(known->name, name)) &&
            (!known->family || strstr(family, known->family)))
            return known->meaning;
    }
    /* Temperatures go by a dozen names, and matter only when they pass their thresholds. */
    return strstr(name, "Temp") ? ATTRIBUTE_TEMPERATURE : ATTRIBUTE_UNKNOWN;
}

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

static void read_ata_tests(struct self_test_log *log, const struct json *root)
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

static void read_nvme_tests(struct self_test_log *log, const struct json *holder)
{
    add_table(log, holder, &nvme);
    if (json_number(holder, "current_self_test_operation.value") > 0)
        set_running(log, json_number(holder, "current_self_test_completion_percent"));
}

static void read_scsi_tests(struct self_test_log *log, const struct json *root)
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

/* smartctl reports success when it is asked to test an NVMe drive that has no tests. */
static void find_obstacle(struct self_test_log *log, const struct json *root)
{
    const char *protocol = json_string(root, "device.protocol");
    const struct json *major = json_first(root, "smartctl.version");
    unsigned least = text_equal(protocol, "NVMe") ? 4 : text_equal(protocol, "SCSI") ? 3 : 0;
    if (major && major->whole == 7 && major->next && major->next->whole < least)
        TEXT_FORMAT(log->obstacle, "for %s that needs smartmontools 7.%u, and this is 7.%u",
                    protocol, least, (unsigned)major->next->whole);
    else if (text_equal(protocol, "NVMe") && !log->readable)
        TEXT_COPY(log->obstacle, "smartctl shows no self-test log, so they are not supported");
}

struct self_test_log self_test_log_read(const struct json *root)
{
    struct self_test_log log = {0};
    read_ata_tests(&log, root);
    read_nvme_tests(&log, json_member(root, "nvme_self_test_log"));
    read_scsi_tests(&log, root);
    find_obstacle(&log, root);
    return log;
}

static void set_known(double *figure, double value)
{
    if (!isnan(value))
        *figure = value;
}

/* Vendors pack other things into the raw value; smartctl's string starts with the count itself. */
static double raw_count(const struct json *attribute)
{
    const char *text = json_string(attribute, "raw.string");
    bool decimal = isdigit((unsigned char)text[0]) && text[1] != 'x';
    return decimal ? (double)strtoull(text, NULL, 10) : json_number(attribute, "raw.value");
}

static double wear_from(double life_left)
{
    return life_left >= 0 && life_left <= 100 ? 100 - life_left : NAN;
}

static void read_value(struct smart *smart, const struct json *attribute,
                       enum attribute_meaning meaning)
{
    double count = raw_count(attribute), value = json_number(attribute, "value");
    double *const counters[ATTRIBUTE_TEMPERATURE + 1] = {
        [ATTRIBUTE_REALLOCATED] = &smart->reallocated,
        [ATTRIBUTE_PENDING] = &smart->pending,
        [ATTRIBUTE_TOTAL_PENDING] = &smart->total_pending,
        [ATTRIBUTE_REPORTED_UNCORRECTABLE] = &smart->reported_uncorrectable,
        [ATTRIBUTE_OFFLINE_UNCORRECTABLE] = &smart->offline_uncorrectable,
        [ATTRIBUTE_FLASH_UNCORRECTABLE] = &smart->flash_uncorrectable,
        [ATTRIBUTE_CRC_ERRORS] = &smart->crc_errors,
    };
    if (counters[meaning]) {
        *counters[meaning] = count;
    } else if (meaning == ATTRIBUTE_COMMAND_TIMEOUTS) {
        /* The upper words count the longer of the same time-outs again. */
        smart->command_timeouts = fmod(json_number(attribute, "raw.value"), 65536);
    } else if (meaning == ATTRIBUTE_LIFE_LEFT) {
        smart->wear_pct = wear_from(value);
    } else if (meaning == ATTRIBUTE_RAW_LIFE_LEFT && count > 0) { /* some firmware leaves it 0 */
        smart->wear_pct = wear_from(count);
    } else if (meaning == ATTRIBUTE_SPARE && value <= 100) {
        smart->spare_pct = value;
        smart->spare_threshold_pct = json_number(attribute, "thresh");
    }
}

static void read_attribute(struct smart *smart, const struct json *attribute, const char *family)
{
    double id = json_number(attribute, "id");
    if (!(id >= 1 && id <= 255))
        return;
    const char *name = json_string(attribute, "name"),
               *when = json_string(attribute, "when_failed");
    enum attribute_meaning meaning = attribute_meaning((unsigned)id, name, family);
    bool now = text_equal(when, "now");
    char *names = now ? smart->failing_now : smart->failed_earlier;
    read_value(smart, attribute, meaning);
    if (meaning == ATTRIBUTE_TEMPERATURE)
        smart->overheated |= now;
    else if (*when)
        text_append(names, sizeof smart->failing_now, "%s%.0f %s", *names ? ", " : "", id, name);
}

static void read_ata(struct smart *smart, const struct json *root)
{
    for (const struct json *attribute = json_first(root, "ata_smart_attributes.table"); attribute;
         attribute = attribute->next)
        read_attribute(smart, attribute, json_string(root, "model_family"));
    smart->logged_errors = fmax(json_number(root, "ata_smart_error_log.summary.count"),
                                json_number(root, "ata_smart_error_log.extended.count"));
}

/* Its error log is not counted: every command that the drive does not know adds to it. */
static void read_nvme(struct smart *smart, const struct json *log)
{
    double warning = json_number(log, "critical_warning");
    set_known(&smart->media_errors, json_number(log, "media_errors"));
    set_known(&smart->wear_pct, json_number(log, "percentage_used"));
    set_known(&smart->spare_pct, json_number(log, "available_spare"));
    set_known(&smart->spare_threshold_pct, json_number(log, "available_spare_threshold"));
    smart->critical_warning = warning > 0 && warning < 256 ? (uint32_t)warning : 0;
    smart->overheated |= (smart->critical_warning & NVME_WARNING_TEMPERATURE) != 0;
    if (smart->critical_warning != 0)
        smart->health =
            smart->critical_warning == NVME_WARNING_TEMPERATURE ? SMART_PASSED : SMART_FAILED;
}

static void read_scsi(struct smart *smart, const struct json *root)
{
    const struct json *logs = json_member(root, "scsi_error_counter_log");
    /* These never fall, so their sum hides no growth. */
    for (const struct json *log = logs ? logs->first : NULL; log; log = log->next)
        set_known(&smart->reported_uncorrectable, fmax(0, smart->reported_uncorrectable) +
                                                      json_number(log, "total_uncorrected_errors"));
    set_known(&smart->reallocated, json_number(root, "scsi_grown_defect_list"));
    set_known(&smart->pending, json_number(root, "scsi_pending_defects.count"));
    set_known(&smart->wear_pct, json_number(root, "scsi_percentage_used_endurance_indicator"));
    /* For ATA, smartctl takes this from attributes that may mean something else. */
    if (!json_member(root, "ata_smart_attributes"))
        set_known(&smart->wear_pct, json_number(root, "endurance_used.current_percent"));
}

static void read_general(struct smart *smart, const struct json *root)
{
    const struct json *passed = json_path(root, "smart_status.passed");
    if (passed && passed->type == JSON_BOOL)
        smart->health = passed->whole ? SMART_PASSED : SMART_FAILED;
    smart->power_on_hours = json_number(root, "power_on_time.hours");
    double celsius = json_number(root, "temperature.current");
    smart->temperature_c = celsius == 0 ? NAN : celsius; /* as a disk with no sensor gives */
    double trip = json_number(root, "temperature.drive_trip");
    double usual = json_number(root, "rotation_rate") > 0 ? HARD_DISK_LIMIT_C : FLASH_LIMIT_C;
    smart->temperature_limit_c = trip > 0 ? fmin(trip, usual) : usual;
    double capacity = json_number(root, "user_capacity.bytes");
    smart->capacity_bytes = capacity > 0 && capacity < 0x1p63 ? (uint64_t)capacity : 0;
    struct self_test_log log = self_test_log_read(root);
    smart->failed_self_tests = log.readable ? (double)log.failures : NAN;
    TEXT_COPY(smart->last_failed_self_test, log.last_failure);
}

void smart_add_complaint(const struct json *root, char *message, size_t size)
{
    const char *joint = "; smartctl says: ";
    for (const struct json *said = json_first(root, "smartctl.messages"); said; said = said->next) {
        text_append(message, size, "%s%s", joint, json_string(said, "string"));
        joint = "; ";
    }
    const struct json *enabled = json_path(root, "smart_support.enabled");
    if (enabled && enabled->type == JSON_BOOL && !enabled->whole)
        text_append(message, size, "; SMART is switched off, and `smartctl -s on` switches it on");
    else if (strstr(message, "-d ") || strstr(message, "USB bridge"))
        text_append(message, size, "; --smart-device gives smartctl its -d");
}

struct smart smart_from_json(const struct json *root)
{
    if (!root)
        return smart_absent("smartctl printed no JSON; that needs smartmontools 7 or later");
    struct smart smart = smart_absent("");
    read_general(&smart, root);
    read_ata(&smart, root);
    read_nvme(&smart, json_member(root, "nvme_smart_health_information_log"));
    read_scsi(&smart, root);
    smart.uncorrectable = fmax(smart.reported_uncorrectable,
                               fmax(smart.offline_uncorrectable, smart.flash_uncorrectable));
    smart.available = smart.health != SMART_UNKNOWN || !isnan(smart.reallocated) ||
                      !isnan(smart.pending) || !isnan(smart.uncorrectable) ||
                      !isnan(smart.media_errors) || smart.failing_now[0];
    if (!smart.available) {
        smart = smart_absent("the device reports none");
        smart_add_complaint(root, smart.absence, sizeof smart.absence);
    }
    return smart;
}

double smart_farm_hours(const struct json *root)
{
    return fmax(json_number(root, "seagate_farm_log.page_1_drive_information.poh"),
                json_number(root, "seagate_farm_log.drive_information.power_on_hour"));
}
