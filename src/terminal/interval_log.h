/* --log: a row for each load, direction and interval, as it happens. */
#ifndef RAWIO_TERMINAL_INTERVAL_LOG_H
#define RAWIO_TERMINAL_INTERVAL_LOG_H

#include "result/observer.h"
#include "session/request.h"

/* Before the run. ERROR_USAGE for a name that cannot take a log. */
bool interval_log_check(const struct request *request, struct error *error);

/* Makes the observer write the log, if one was asked for. The file is made at the first row. */
void interval_log_attach(const struct request *request, struct observer *observer);

/* Waits for a slow reader to take the rest. False if any row was lost. */
bool interval_log_close(struct error *error);

#endif
