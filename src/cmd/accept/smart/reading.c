#include "cmd/accept/smart/reading.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/accept/smart/attributes.h"
#include "cmd/accept/smart/self_test_log.h"

#define HARD_DISK_LIMIT_C 60
#define FLASH_LIMIT_C 70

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
    smart->temperature_c = json_number(root, "temperature.current");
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
