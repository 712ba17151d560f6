#include "model/knee.h"

static const struct field knee_fields[] = {
    FIELD(struct knee, id, 0),
};
const struct schema knee_schema = SCHEMA(struct knee, knee_fields);
