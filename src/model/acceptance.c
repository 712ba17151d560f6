#include "model/acceptance.h"

static const struct field acceptance_fields[] = {
    FIELD(struct acceptance, id, 0),
};
const struct schema acceptance_schema = SCHEMA(struct acceptance, acceptance_fields);
