#include "model/comparison.h"

static const struct field comparison_fields[] = {
    FIELD(struct comparison, id, 0),
};
const struct schema comparison_schema = SCHEMA(struct comparison, comparison_fields);
