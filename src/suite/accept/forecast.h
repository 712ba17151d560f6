/* What a trial is going to do, and how long it still has to go. */
#ifndef RAWIO_SUITE_ACCEPT_FORECAST_H
#define RAWIO_SUITE_ACCEPT_FORECAST_H

#include "model/document.h"
#include "model/observer.h"
#include "suite/accept/trial.h"

void forecast_plan(const struct trial *trial, message_list *plan);

/* Starts zeroed. */
struct speedometer {
    uint64_t at_ns, moved;
    double bytes_per_s;
    double streaming; /* the last speed of a sequential step */
};

/* Reads the board while the supervisor writes it, so a figure may be a moment out. */
struct progress forecast_progress(const struct trial *trial, struct speedometer *meter,
                                  uint64_t elapsed_ns);

#endif
