#include "model/fs_detail.h"

static const struct field fs_detail_fields[] = {
    FIELD(struct fs_detail, too_fast, FIELD_OPTIONAL),
};
const struct schema fs_detail_schema = SCHEMA(struct fs_detail, fs_detail_fields);
