#include "cmd/sweep/knee.h"

const char *const sweep_axis_names[] = {"record", "workers", "depth", "in-flight", NULL};

static const struct field knee_fields[] = {
    ENUM_FIELD(struct knee, test, test_names, FIELD_REQUIRED),
    FIELD_AS("read_pct", struct knee, mix.read_pct, 0),
    FIELD(struct knee, load, FIELD_OPTIONAL),
    FIELD(struct knee, id, FIELD_REQUIRED),
    ENUM_FIELD(struct knee, axis, sweep_axis_names, FIELD_REQUIRED),
    FIELD(struct knee, workers, 0),
    FIELD(struct knee, depth, 0),
    FIELD(struct knee, record_min, 0),
    FIELD(struct knee, record_max, 0),
    FIELD(struct knee, kib_per_s, 0),
    FIELD(struct knee, iops, 0),
    FIELD(struct knee, p99_ns, 0),
    FIELD(struct knee, peak_kib_per_s, 0),
    FIELD(struct knee, still_rising, 0),
    FIELD(struct knee, sentence, 0),
};
const struct schema knee_schema = SCHEMA(struct knee, knee_fields);

const struct section knee_section = {
    .key = "knees", .schema = &knee_schema, .id = offsetof(struct knee, id)};

static bool has_knee_record(const struct knee *knee, const struct job *job)
{
    return job->record_min == knee->record_min && job->record_max == knee->record_max;
}

struct result_key knee_key(const struct knee *knee)
{
    struct result_key key = {.test = knee->test};
    TEXT_COPY(key.load, knee->load);
    if (knee->test == TEST_MX)
        TEXT_COPY(key.variant, mix_label(knee->mix).text);
    return key;
}

bool knee_curve_has(const struct knee *knee, const struct result *result)
{
    return result->test == knee->test && text_equal(result->id, knee->id) &&
           result_keys_equal(knee_key(knee), result_key(result)) &&
           (knee->axis == AXIS_RECORD || has_knee_record(knee, &result->job));
}

bool knee_is_at(const struct knee *knee, const struct result *result)
{
    return knee_curve_has(knee, result) && has_knee_record(knee, &result->job) &&
           result->workers == knee->workers && result->depth == knee->depth;
}

double sweep_load(enum sweep_axis axis, const struct result *result)
{
    switch (axis) {
    case AXIS_RECORD:
        return ((double)result->job.record_min + result->job.record_max) / 2;
    case AXIS_WORKERS:
        return result->workers;
    case AXIS_DEPTH:
        return result->depth;
    default:
        return (double)result->workers * result->depth;
    }
}
