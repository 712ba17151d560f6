/* Whether disks are fit for service. All of a request's targets run at once. */
#ifndef RAWIO_CMD_ACCEPT_ACCEPT_H
#define RAWIO_CMD_ACCEPT_ACCEPT_H

#include "cmd/accept/acceptance.h"
#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

bool accept_disks(const struct request *request, enum accept_mode mode,
                  const struct observer *observer, struct document *document, struct error *error);

/* Reports the unfinished runs, and touches no disk. */
bool accept_status(const struct request *request, struct document *document, struct error *error);

#endif
