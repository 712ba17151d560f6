#include "cmd/accept/smart.h"

#include <math.h>
#include <string.h>

#include "base/schema_field.h"

const char *const smart_health_names[] = {"unknown", "passed", "failed", NULL};
const char *const self_test_kind_names[] = {"none", "short", "long", NULL};
const char *const self_test_outcome_names[] = {"not-run", "running", "passed",
                                               "failed",  "aborted", NULL};

static const struct field smart_fields[] = {
    FIELD(struct smart, available, 0),
    FIELD(struct smart, absence, FIELD_OPTIONAL),
    ENUM_FIELD(struct smart, health, smart_health_names, FIELD_OPTIONAL),
    FIELD(struct smart, reallocated, 0),
    FIELD(struct smart, pending, 0),
    FIELD(struct smart, total_pending, 0),
    FIELD(struct smart, uncorrectable, 0),
    FIELD(struct smart, reported_uncorrectable, 0),
    FIELD(struct smart, offline_uncorrectable, 0),
    FIELD(struct smart, flash_uncorrectable, 0),
    FIELD(struct smart, media_errors, 0),
    FIELD(struct smart, crc_errors, 0),
    FIELD(struct smart, command_timeouts, 0),
    FIELD(struct smart, logged_errors, 0),
    FIELD(struct smart, failed_self_tests, 0),
    FIELD(struct smart, last_failed_self_test, FIELD_OPTIONAL),
    FIELD(struct smart, failing_now, FIELD_OPTIONAL),
    FIELD(struct smart, failed_earlier, FIELD_OPTIONAL),
    FIELD(struct smart, critical_warning, FIELD_OPTIONAL),
    FIELD(struct smart, power_on_hours, 0),
    FIELD(struct smart, farm_hours, 0),
    FIELD(struct smart, wear_pct, 0),
    FIELD(struct smart, spare_pct, 0),
    FIELD(struct smart, spare_threshold_pct, 0),
    FIELD(struct smart, temperature_c, 0),
    FIELD(struct smart, temperature_limit_c, FIELD_OPTIONAL),
    FIELD(struct smart, overheated, FIELD_OPTIONAL),
    FIELD(struct smart, capacity_bytes, FIELD_OPTIONAL),
};
const struct schema smart_schema = SCHEMA(struct smart, smart_fields);

static const struct field self_test_fields[] = {
    ENUM_FIELD(struct self_test, outcome, self_test_outcome_names, 0),
    FIELD(struct self_test, message, FIELD_OPTIONAL),
    FIELD(struct self_test, progress_pct, FIELD_OPTIONAL),
    FIELD(struct self_test, seconds, FIELD_OPTIONAL),
    FIELD(struct self_test, log_checksum, FIELD_OPTIONAL),
};
static const struct schema self_test_schema = SCHEMA(struct self_test, self_test_fields);

static const struct field record_fields[] = {
    FIELD(struct smart_record, device, FIELD_OPTIONAL),
    ENUM_FIELD(struct smart_record, self_test, self_test_kind_names, FIELD_OPTIONAL),
    FIELD(struct smart_record, max_temperature_c, FIELD_OPTIONAL),
    OBJECT_FIELD(struct smart_record, self_test_before, self_test_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct smart_record, self_test_after, self_test_schema, FIELD_OPTIONAL),
    FIELD(struct smart_record, paused_seconds, FIELD_OPTIONAL),
    FIELD(struct smart_record, first_output, FIELD_OPTIONAL),
    FIELD(struct smart_record, last_output, FIELD_OPTIONAL),
};
const struct schema smart_record_schema = SCHEMA(struct smart_record, record_fields);

struct smart smart_absent(const char *why)
{
    struct smart smart = {0};
    FOR_EACH_FIELD (field, &smart_schema)
        if (field->type == FIELD_DOUBLE)
            memcpy((char *)&smart + field->offset, &(double){NAN}, sizeof(double));
    TEXT_COPY(smart.absence, why);
    return smart;
}

double smart_hours(const struct smart *smart)
{
    return smart->available ? fmax(smart->power_on_hours, smart->farm_hours) : NAN;
}

void smart_output_set(struct buffer *output, const char *text)
{
    static const char cut[] = "\n[rawio left out the rest]\n";
    if (!text_copy(output->data, output->capacity - strlen(cut), text))
        text_append(output->data, output->capacity, "%s", cut);
    output->length = strlen(output->data);
}

static void bind_output(struct buffer *output, char room[SMART_OUTPUT_LIMIT])
{
    const char *text = buffer_text(output);
    *output =
        (struct buffer){.data = room, .length = output->length, .capacity = SMART_OUTPUT_LIMIT};
    if (text != room)
        smart_output_set(output, text);
}

void smart_record_bind(struct smart_record *record, struct smart_room *room)
{
    bind_output(&record->first_output, room->first_output);
    bind_output(&record->last_output, room->last_output);
}
