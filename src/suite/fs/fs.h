/* `rawio fs`: the twelve tests in each directory in turn. */
#ifndef RAWIO_SUITE_FS_FS_H
#define RAWIO_SUITE_FS_FS_H

#include "model/document.h"
#include "model/observer.h"
#include "model/request.h"

/* `raw` holds the results that --raw named, or is NULL. */
bool fs_measure(const struct request *request, const struct document *raw,
                const struct observer *observer, struct document *document, struct error *error);

#endif
