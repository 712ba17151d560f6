/* The plain run: each test on each target in turn. */
#ifndef RAWIO_CMD_RUN_MEASURE_H
#define RAWIO_CMD_RUN_MEASURE_H

#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

bool measure(const struct request *request, const struct observer *observer,
             struct document *document, struct error *error);

#endif
