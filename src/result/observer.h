/* How work in progress reaches the user, since only terminal/ prints. Call it from the main
 * process. */
#ifndef RAWIO_RESULT_OBSERVER_H
#define RAWIO_RESULT_OBSERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/histogram.h"
#include "load/io.h"
#include "load/job.h"
#include "result/series.h"

/* One line of progress. A figure that is not known is NAN. */
struct progress {
    char label[192]; /* "RR da2", "sdb write pass 1" */
    double fraction;
    double bytes_per_s;
    double iops;
    double seconds_left;
    uint64_t p99_ns; /* 0: not known */
};

/* A line's rates are those since the older of two marks, a second or two ago. Starts zeroed. */
struct progress_meter {
    struct progress_mark {
        uint64_t at_ns;
        struct series_point done;
    } older, newer;
};

/* A line with no label, for the work done so far, which is that fraction of the whole. */
struct progress progress_measure(struct progress_meter *meter, uint64_t elapsed_ns,
                                 struct series_point done, double fraction);

/* One direction of one job over one interval. A job's intervals add up to its result. */
struct interval {
    enum test test;
    const char *id, *load;
    size_t job; /* its index in the phase */
    enum io_op op;
    uint64_t unix_us; /* of the interval's end */
    uint64_t end_ns;  /* since the phase's start */
    uint64_t length_ns;
    uint64_t reading_back_ns; /* since the job's start, under verify_each_pass */
    uint64_t ios, bytes;
    const struct histogram *latency;
    int failure; /* in the last of a job that failed alone: its errno */
};

/* Of a job that logs each I/O. */
struct finished_io {
    uint64_t end_ns; /* since the phase's start */
    uint64_t offset;
    uint64_t latency_ns, submission_ns; /* the second is part of the first; 0 if it is not timed */
    uint32_t length;
    uint16_t op, priority;
};

struct document;

/* Any member may be NULL, and so may the observer. */
struct observer {
    void (*progress)(const struct progress *lines, size_t count);
    void (*note)(const char *text);
    /* A line with the time, for the log of a run. NULL where a terminal shows progress. */
    void (*event)(const char *text);
    /* Shows the question and reads a line. NULL where there is no terminal to ask at. */
    bool (*ask)(const char *question, char *answer, size_t size);
    /* Called for measured runs every `interval_ns`, and once more at the end. It must not wait. */
    void (*interval)(const struct interval *interval);
    uint64_t interval_ns;
    /* Called for measured runs, before the interval in which they ended. */
    void (*ios)(const char *load, const struct finished_io *ios, size_t count);
    /* After a file is filled, or a part of it. `end`: how far it is full. */
    void (*filled)(struct file_identity file, uint64_t end);
    /* The report of one disk of several, as soon as its own run is over. */
    void (*disk_ended)(struct document *document, const char *id);
};

/* Cheap to call often: the display keeps its own pace. */
void observer_progress(const struct observer *observer, const struct progress *lines, size_t count);

/* A line on standard error, now. What a report should keep goes in the document's notes instead. */
void observer_note(const struct observer *observer, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
