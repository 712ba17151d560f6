/* The least load in a sweep that reaches 90% of the peak. */
#ifndef RAWIO_MODEL_KNEE_H
#define RAWIO_MODEL_KNEE_H

#include "base/schema.h"

struct knee {
    char id[128];
};

extern const struct schema knee_schema;

#endif
