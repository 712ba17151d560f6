/* Compares saved results. The baseline is the first side, unless one is named. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_SAVED_H
#define RAWIO_CMD_COMPARE_JUDGE_SAVED_H

#include "result/document.h"
#include "session/request.h"

/* `files` has a loaded document for each of the request's targets. */
bool compare_saved(const struct request *request, const struct document *files,
                   struct document *document, struct error *error);

#endif
