/* The tests in their order, in one directory, with nothing left behind. */
#ifndef RAWIO_CMD_FS_SEQUENCE_H
#define RAWIO_CMD_FS_SEQUENCE_H

#include "cmd/fs/fs_target.h"
#include "result/document.h"
#include "result/observer.h"

/* Any member may be zero. */
struct fs_hooks {
    const struct observer *observer;
    uint64_t start_at_unix_us;
    void *context;
    /* Around each test, or each pass of a small-file test. False from `before` ends the run. */
    bool (*before)(enum test test, void *context, struct error *error);
    void (*after)(bool ok, void *context);
};

/* Adds a result for each test that was begun, in the order of enum test, even after a failure. */
bool fs_sequence_run(const struct fs_plan *plan, const struct fs_target *target,
                     const struct fs_hooks *hooks, struct document *document, struct error *error);

#endif
