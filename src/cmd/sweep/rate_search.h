/* sweep --max-p99: the runs of a search, for each load on each target. */
#ifndef RAWIO_CMD_SWEEP_RATE_SEARCH_H
#define RAWIO_CMD_SWEEP_RATE_SEARCH_H

#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

bool rate_search(const struct request *request, const struct observer *observer,
                 struct document *document, struct error *error);

#endif
