/* What a file-system result has beyond a raw one. */
#ifndef RAWIO_MODEL_FS_DETAIL_H
#define RAWIO_MODEL_FS_DETAIL_H

#include "base/schema.h"

struct fs_detail {
    bool too_fast; /* Bonnie++ printed +++++ */
};

extern const struct schema fs_detail_schema;

#endif
