/* How one target did against the baseline in one test. */
#ifndef RAWIO_MODEL_COMPARISON_H
#define RAWIO_MODEL_COMPARISON_H

#include "base/schema.h"

struct comparison {
    char id[128];
};

extern const struct schema comparison_schema;

#endif
