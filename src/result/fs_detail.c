#include "result/fs_detail.h"

const char *const fs_per_char_names[] = {"none", "stdio", "syscall", NULL};
const char *const fs_file_kind_names[] = {"regular", "hard-link", "symbolic-link", NULL};

static const struct field fs_detail_fields[] = {
    FIELD(struct fs_detail, program, FIELD_OPTIONAL),
    FIELD(struct fs_detail, version, FIELD_OPTIONAL),
    FIELD(struct fs_detail, run, FIELD_OPTIONAL),
    FIELD(struct fs_detail, too_fast, FIELD_OPTIONAL),
    FIELD(struct fs_detail, file_bytes, FIELD_OPTIONAL),
    FIELD(struct fs_detail, chunk_bytes, FIELD_OPTIONAL),
    FIELD(struct fs_detail, seeks, FIELD_OPTIONAL),
    FIELD(struct fs_detail, seekers, FIELD_OPTIONAL),
    ENUM_FIELD(struct fs_detail, per_char, fs_per_char_names, FIELD_OPTIONAL),
    FIELD(struct fs_detail, per_char_bytes, FIELD_OPTIONAL),
    FIELD(struct fs_detail, files, FIELD_OPTIONAL),
    ENUM_FIELD(struct fs_detail, file_kind, fs_file_kind_names, FIELD_OPTIONAL),
    FIELD(struct fs_detail, file_max_bytes, FIELD_OPTIONAL),
    FIELD(struct fs_detail, file_min_bytes, FIELD_OPTIONAL),
    FIELD(struct fs_detail, directories, FIELD_OPTIONAL),
    FIELD(struct fs_detail, direct, FIELD_OPTIONAL),
    FIELD(struct fs_detail, synced, FIELD_OPTIONAL),
    FIELD(struct fs_detail, passes, FIELD_OPTIONAL),
    FIELD(struct fs_detail, raw_share_pct, FIELD_OPTIONAL),
    FIELD(struct fs_detail, raw_rate, FIELD_OPTIONAL),
    FIELD(struct fs_detail, raw_test, FIELD_OPTIONAL),
    FIELD(struct fs_detail, raw_id, FIELD_OPTIONAL),
};
const struct schema fs_detail_schema = SCHEMA(struct fs_detail, fs_detail_fields);
