/* How work in progress reaches the user, since only cli/ prints. Call it from the main process. */
#ifndef RAWIO_MODEL_OBSERVER_H
#define RAWIO_MODEL_OBSERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* One line of progress. A figure that is not known is NAN. */
struct progress {
    char label[192]; /* "RR da2", "sdb write pass 1" */
    double fraction;
    double bytes_per_s;
    double iops;
    double seconds_left;
};

/* Any member may be NULL, and so may the observer. */
struct observer {
    void (*progress)(const struct progress *lines, size_t count);
    void (*note)(const char *text);
    /* Shows the question and reads a line. NULL where there is no terminal to ask at. */
    bool (*ask)(const char *question, char *answer, size_t size);
};

/* Cheap to call often: the display keeps its own pace. */
void observer_progress(const struct observer *observer, const struct progress *lines, size_t count);

/* A line on standard error, now. What a report should keep goes in the document's notes instead. */
void observer_note(const struct observer *observer, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
