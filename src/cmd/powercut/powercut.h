/* rawio powercut: one command writes until the power goes, and another says what survived. */
#ifndef RAWIO_CMD_POWERCUT_POWERCUT_H
#define RAWIO_CMD_POWERCUT_POWERCUT_H

#include "cmd/powercut/judge/receipts.h"
#include "cmd/powercut/options.h"
#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

/* Returns only if this machine outlives the run, and then fails unless it was a dry run. */
bool powercut_write(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error);

/* `receipts` may be empty. */
bool powercut_check(const struct request *request, const struct receipts *receipts,
                    const struct observer *observer, struct document *document,
                    struct error *error);

#endif
