/* Each test over lists of record sizes, workers and depths, and the knee of each curve. */
#ifndef RAWIO_CMD_SWEEP_SWEEP_H
#define RAWIO_CMD_SWEEP_SWEEP_H

#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

bool sweep(const struct request *request, const struct observer *observer,
           struct document *document, struct error *error);

#endif
