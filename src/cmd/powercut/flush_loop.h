/* The workers that write and flush until the power goes. */
#ifndef RAWIO_CMD_POWERCUT_FLUSH_LOOP_H
#define RAWIO_CMD_POWERCUT_FLUSH_LOOP_H

#include "cmd/powercut/receipt_file.h"

struct flush_loop {
    const struct write_plan *plan;
    const struct job *job; /* for its engine, workers, time and stall limits */
    struct target *target;
    const char *id;
    const struct receipt_file *receipts;
    const struct observer *observer;

    /* Filled in by the run. */
    uint64_t acknowledged;
    bool ended; /* with the disk still there, and marked so */
};

/* True if the job's time ran out. */
bool flush_loop_run(struct flush_loop *loop, struct error *error);

#endif
