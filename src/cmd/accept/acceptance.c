#include "cmd/accept/acceptance.h"

const char *const accept_mode_names[] = {"full", "quick", "read-only", "verify", NULL};
const char *const counterfeit_names[] = {"none", "wrap", "discard", "patchy", "reject", NULL};

const char *const finish_names[] = {"keep", "zero", "trim", NULL};

static const struct field counterfeit_fields[] = {
    ENUM_FIELD(struct counterfeit, kind, counterfeit_names, 0),
    FIELD(struct counterfeit, real_bytes, 0),
};
const struct schema counterfeit_schema = SCHEMA(struct counterfeit, counterfeit_fields);

static const struct field step_fields[] = {
    FIELD(struct accept_step, name, 0),         FIELD(struct accept_step, pass, FIELD_OPTIONAL),
    FIELD(struct accept_step, complete, 0),     FIELD(struct accept_step, bytes, 0),
    FIELD(struct accept_step, ios, 0),          FIELD(struct accept_step, seconds, 0),
    FIELD(struct accept_step, user_seconds, 0), FIELD(struct accept_step, sys_seconds, 0),
};
const struct schema accept_step_schema = SCHEMA(struct accept_step, step_fields);

static const struct field region_fields[] = {
    FIELD(struct region, offset, 0),
    FIELD(struct region, length, 0),
    FIELD(struct region, write_kib_per_s, FIELD_OPTIONAL),
    FIELD(struct region, read_kib_per_s, FIELD_OPTIONAL),
    FIELD(struct region, write_max_ns, FIELD_OPTIONAL),
    FIELD(struct region, read_max_ns, FIELD_OPTIONAL),
    FIELD(struct region, slow, FIELD_OPTIONAL),
};
static const struct schema region_schema = SCHEMA(struct region, region_fields);

static const struct field latency_class_fields[] = {
    FIELD(struct latency_class, from_ns, 0),
    FIELD(struct latency_class, reads, 0),
};
const struct schema latency_class_schema = SCHEMA(struct latency_class, latency_class_fields);

static const struct field volume_fields[] = {
    FIELD(struct volume_hit, path, 0),
    FIELD(struct volume_hit, offset, 0),
    FIELD(struct volume_hit, size_bytes, 0),
    FIELD(struct volume_hit, holds, FIELD_OPTIONAL),
    FIELD(struct volume_hit, ext_block_bytes, FIELD_OPTIONAL),
};
static const struct schema volume_schema = SCHEMA(struct volume_hit, volume_fields);

static const struct field acceptance_fields[] = {
    FIELD(struct acceptance, id, 0),
    ENUM_FIELD(struct acceptance, verdict, verdict_names, FIELD_REQUIRED),
    ENUM_FIELD(struct acceptance, mode, accept_mode_names, 0),
    FIELD(struct acceptance, note, FIELD_OPTIONAL),
    FIELD(struct acceptance, resumed, 0),
    FIELD(struct acceptance, finished, 0),
    FIELD(struct acceptance, earlier_result, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, reasons, remark_schema, 0),
    LIST_FIELD(struct acceptance, blind_spots, remark_schema, FIELD_OPTIONAL),
    FIELD(struct acceptance, offset, 0),
    FIELD(struct acceptance, size_bytes, 0),
    FIELD(struct acceptance, usable_bytes, 0),
    FIELD(struct acceptance, bytes_written, 0),
    FIELD(struct acceptance, bytes_verified, 0),
    FIELD(struct acceptance, passes, FIELD_OPTIONAL),
    FIELD(struct acceptance, seconds, FIELD_OPTIONAL),
    FIELD(struct acceptance, progress_pct, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, faults, placed_fault_schema, 0),
    LIST_FIELD(struct acceptance, volumes, volume_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, hit, remark_schema, FIELD_OPTIONAL),
    FIELD(struct acceptance, unlisted_bytes, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, rewritten, fault_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, incidents, remark_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct acceptance, counterfeit, counterfeit_schema, FIELD_OPTIONAL),
    ANY_FIELD("phases", struct acceptance, steps, FIELD_LIST, FIELD_OPTIONAL, NULL,
              &accept_step_schema),
    LIST_FIELD(struct acceptance, regions, region_schema, FIELD_OPTIONAL),
    FIELD(struct acceptance, write_kib_per_s, FIELD_OPTIONAL),
    FIELD(struct acceptance, read_kib_per_s, FIELD_OPTIONAL),
    FIELD(struct acceptance, worst_ns, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, read_latency, latency_class_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, weak_sectors, fault_schema, FIELD_OPTIONAL),
    ENUM_FIELD(struct acceptance, left_holding, finish_names, FIELD_OPTIONAL),
    FIELD(struct acceptance, pid, FIELD_OPTIONAL),
    FIELD(struct acceptance, seconds_left, FIELD_OPTIONAL),
    OBJECT_FIELD(struct acceptance, smart_before, smart_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct acceptance, smart_after, smart_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct acceptance, smart, smart_record_schema, FIELD_OPTIONAL),
    FIELD(struct acceptance, peak_temperature_c, FIELD_OPTIONAL),
    LIST_FIELD(struct acceptance, warnings, warning_schema, 0),
    FIELD(struct acceptance, bad_blocks, FIELD_OPTIONAL),
    FIELD(struct acceptance, resume_command, FIELD_OPTIONAL),
    FIELD(struct acceptance, needs_consent, FIELD_OPTIONAL),
    OBJECT_FIELD(struct acceptance, target, target_facts_schema, FIELD_OPTIONAL),
};
const struct schema acceptance_schema = SCHEMA(struct acceptance, acceptance_fields);

const struct section acceptance_section = {.key = "acceptance",
                                           .schema = &acceptance_schema,
                                           .id = offsetof(struct acceptance, id),
                                           .target = offsetof(struct acceptance, target),
                                           .finished = offsetof(struct acceptance, finished),
                                           .file_for_each = true};

bool acceptance_has_unreached(const struct acceptance *acceptance)
{
    FOR_EACH (const struct fault, fault, acceptance->faults)
        if (fault->unreached)
            return true;
    return false;
}
