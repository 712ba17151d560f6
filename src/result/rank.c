#include "result/rank.h"

static const struct field rank_fields[] = {
    FIELD(struct rank, index, 0),
    FIELD(struct rank, count, 0),
    FIELD(struct rank, sliced, FIELD_OPTIONAL),
    FIELD(struct rank, start_at_unix_us, FIELD_OPTIONAL),
    FIELD(struct rank, summed, FIELD_OPTIONAL),
    FIELD(struct rank, late_seconds, FIELD_OPTIONAL),
    FIELD(struct rank, overlap_pct, FIELD_OPTIONAL),
    FIELD(struct rank, overlap_kib_per_s, FIELD_OPTIONAL),
    FIELD(struct rank, overlap_iops, FIELD_OPTIONAL),
};
const struct schema rank_schema = SCHEMA(struct rank, rank_fields);
