#include "cmd/accept/history.h"

#include <math.h>

#include "cmd/accept/judge/history_pairing.h"

const char *const trend_names[] = {"worse", "unclear", "missing", "new", "no-worse", NULL};

static const struct field speed_fields[] = {
    FIELD(struct region, offset, 0),
    FIELD(struct region, length, 0),
    FIELD(struct region, read_kib_per_s, 0),
    FIELD(struct region, write_kib_per_s, 0),
};
static const struct schema speed_schema = SCHEMA(struct region, speed_fields);

static const struct field reading_fields[] = {
    FIELD(struct reading, file, 0),
    FIELD(struct reading, id, 0),
    FIELD(struct reading, time, 0),
    FIELD(struct reading, days, 0),
    ENUM_FIELD(struct reading, verdict, verdict_names, FIELD_REQUIRED),
    ENUM_FIELD(struct reading, mode, accept_mode_names, 0),
    FIELD(struct reading, fault_bytes, 0),
    FIELD(struct reading, weak_bytes, 0),
    FIELD(struct reading, read_kib_per_s, FIELD_OPTIONAL),
    FIELD(struct reading, write_kib_per_s, FIELD_OPTIONAL),
    OBJECT_FIELD(struct reading, smart, smart_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct reading, regions, speed_schema, FIELD_OPTIONAL | FIELD_ROWS),
};
const struct schema reading_schema = SCHEMA(struct reading, reading_fields);

static const struct field change_fields[] = {
    FIELD(struct change, what, 0),    ENUM_FIELD(struct change, trend, trend_names, FIELD_REQUIRED),
    FIELD(struct change, before, 0),  FIELD(struct change, after, 0),
    FIELD(struct change, message, 0),
};
static const struct schema change_schema = SCHEMA(struct change, change_fields);

static const struct field history_fields[] = {
    FIELD(struct history, id, 0),
    ENUM_FIELD(struct history, trend, trend_names, FIELD_REQUIRED),
    FIELD(struct history, paired_by_id, FIELD_OPTIONAL),
    LIST_FIELD(struct history, changes, change_schema, 0),
    LIST_FIELD(struct history, new_faults, placed_fault_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct history, new_weak_sectors, placed_fault_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct history, readings, reading_schema, 0),
    OBJECT_FIELD(struct history, target, target_facts_schema, FIELD_OPTIONAL),
};
const struct schema history_schema = SCHEMA(struct history, history_fields);

const struct section history_section = {.key = "histories",
                                        .schema = &history_schema,
                                        .id = offsetof(struct history, id),
                                        .target = offsetof(struct history, target),
                                        .drawn_from = &acceptance_section,
                                        .compare = histories_compare};

#define COUNTER(member, title, kind)                         \
    {                                                        \
#member, title, offsetof(struct smart, member), kind \
    }

/* `uncorrectable` is the largest of the three before it, and all that rawio 1.0 stored. */
const struct counter history_counters[] = {
    COUNTER(reallocated, "Reallocated sectors", COUNTER_ERRORS),
    COUNTER(pending, "Pending sectors", COUNTER_OPEN_ERRORS),
    COUNTER(total_pending, "Sectors ever pending", COUNTER_ERRORS),
    COUNTER(reported_uncorrectable, "Reported uncorrectable errors", COUNTER_ERRORS),
    COUNTER(offline_uncorrectable, "Offline uncorrectable errors", COUNTER_OPEN_ERRORS),
    COUNTER(flash_uncorrectable, "Uncorrectable errors in flash", COUNTER_OPEN_ERRORS),
    COUNTER(uncorrectable, "Uncorrectable errors", COUNTER_OPEN_ERRORS),
    COUNTER(media_errors, "Media errors", COUNTER_ERRORS),
    COUNTER(failed_self_tests, "Failed self-tests", COUNTER_OPEN_ERRORS),
    COUNTER(logged_errors, "Logged errors", COUNTER_OPEN_ERRORS),
    COUNTER(crc_errors, "CRC errors", COUNTER_PATH_ERRORS),
    COUNTER(command_timeouts, "Command time-outs", COUNTER_PATH_ERRORS),
    COUNTER(wear_pct, "Rated life used (%)", COUNTER_WEAR),
    COUNTER(spare_pct, "Spare left (%)", COUNTER_SPARE),
    COUNTER(power_on_hours, "Hours powered on", COUNTER_HOURS),
    {0},
};

double counter_value(const struct counter *counter, const struct reading *reading)
{
    const void *member = (const char *)&reading->smart + counter->offset;
    return reading->smart.available ? *(const double *)member : NAN;
}
