/* One disk's verdict and the findings behind it. */
#ifndef RAWIO_MODEL_ACCEPTANCE_H
#define RAWIO_MODEL_ACCEPTANCE_H

#include "base/schema.h"

struct acceptance {
    char id[128];
};

extern const struct schema acceptance_schema;

#endif
