#include "cmd/powercut/durability.h"

static const struct field durability_fields[] = {
    FIELD(struct durability, id, 0),
    ENUM_FIELD(struct durability, verdict, verdict_names, FIELD_REQUIRED),
    LIST_FIELD(struct durability, reasons, remark_schema, 0),
    LIST_FIELD(struct durability, blind_spots, remark_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct durability, warnings, warning_schema, 0),
    FIELD(struct durability, run_started, FIELD_OPTIONAL),
    FIELD(struct durability, offset, 0),
    FIELD(struct durability, size_bytes, 0),
    FIELD(struct durability, record_bytes, 0),
    FIELD(struct durability, workers, 0),
    FIELD(struct durability, dsync, 0),
    FIELD(struct durability, receipts, 0),
    FIELD(struct durability, damaged_receipt_bytes, FIELD_OPTIONAL),
    FIELD(struct durability, acknowledged, 0),
    FIELD(struct durability, checked, 0),
    FIELD(struct durability, lost, 0),
    FIELD(struct durability, oldest_lost_writes, FIELD_OPTIONAL),
    FIELD(struct durability, oldest_lost_seconds, 0),
    FIELD(struct durability, torn, 0),
    FIELD(struct durability, untorn_bytes, 0),
    FIELD(struct durability, garbled_bytes, FIELD_OPTIONAL),
    FIELD(struct durability, at_rest_bytes, 0),
    FIELD(struct durability, at_rest_damaged_bytes, 0),
    LIST_FIELD(struct durability, faults, fault_schema, 0),
    FIELD(struct durability, unlisted_bytes, FIELD_OPTIONAL),
    OBJECT_FIELD(struct durability, target, target_facts_schema, FIELD_OPTIONAL),
};
const struct schema durability_schema = SCHEMA(struct durability, durability_fields);

const struct section durability_section = {.key = "durability",
                                           .schema = &durability_schema,
                                           .id = offsetof(struct durability, id),
                                           .target = offsetof(struct durability, target)};
