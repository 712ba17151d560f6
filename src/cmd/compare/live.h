/* Comparing targets by running them in turns. */
#ifndef RAWIO_CMD_COMPARE_LIVE_H
#define RAWIO_CMD_COMPARE_LIVE_H

#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

/* Runs the rounds. After a failure the document has the verdicts of the rounds that finished. */
bool compare_live(const struct request *request, const struct observer *observer,
                  struct document *document, struct error *error);

#endif
