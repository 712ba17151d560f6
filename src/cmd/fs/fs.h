/* `rawio fs`: the twelve tests in each directory in turn. */
#ifndef RAWIO_CMD_FS_FS_H
#define RAWIO_CMD_FS_FS_H

#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

/* `raw` holds the results that --raw named, or is NULL. */
bool fs_measure(const struct request *request, const struct document *raw,
                const struct observer *observer, struct document *document, struct error *error);

#endif
