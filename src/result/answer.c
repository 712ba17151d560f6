#include "result/answer.h"

const char *const answer_verdict_names[] = {"measured", "kept", "missed", "unclear", NULL};

static const struct field answer_fields[] = {
    FIELD(struct answer, profile, FIELD_REQUIRED),
    FIELD(struct answer, id, FIELD_REQUIRED),
    ENUM_FIELD(struct answer, verdict, answer_verdict_names, FIELD_REQUIRED),
    LIST_FIELD(struct answer, sentences, remark_schema, 0),
};
const struct schema answer_schema = SCHEMA(struct answer, answer_fields);
