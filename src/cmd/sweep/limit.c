#include "cmd/sweep/limit.h"

static const struct field limit_fields[] = {
    ENUM_FIELD(struct limit, test, test_names, FIELD_REQUIRED),
    FIELD(struct limit, load, FIELD_OPTIONAL),
    FIELD(struct limit, variant, FIELD_OPTIONAL),
    FIELD(struct limit, id, FIELD_REQUIRED),
    FIELD(struct limit, max_p99_ns, 0),
    FIELD(struct limit, met, 0),
    FIELD(struct limit, iops, 0),
    FIELD(struct limit, kib_per_s, 0),
    FIELD(struct limit, p99_ns, 0),
    FIELD(struct limit, high_iops, 0),
    FIELD(struct limit, cpu_bound, 0),
    LIST_FIELD(struct limit, runs, run_summary_schema, 0),
    FIELD(struct limit, sentence, 0),
};
const struct schema limit_schema = SCHEMA(struct limit, limit_fields);

const struct section limit_section = {
    .key = "limits", .schema = &limit_schema, .id = offsetof(struct limit, id)};

struct result_key limit_key(const struct limit *limit)
{
    struct result_key key = {.test = limit->test};
    TEXT_COPY(key.load, limit->load);
    TEXT_COPY(key.variant, limit->variant);
    return key;
}
