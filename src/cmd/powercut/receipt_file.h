/* Where the writer's receipts go: a file on another disk, a pipe or a terminal. */
#ifndef RAWIO_CMD_POWERCUT_RECEIPT_FILE_H
#define RAWIO_CMD_POWERCUT_RECEIPT_FILE_H

#include "cmd/powercut/judge/receipts.h"
#include "process/worker_pool.h"
#include "result/document.h"
#include "session/request.h"
#include "target/target.h"

struct receipt_file {
    int fd; /* -1: there are no receipts */
    const char *name;
    bool needs_flush;
};

/* Refuses a place where receipts would do harm or share the target's fate. It changes nothing. */
bool receipt_file_check(const struct request *request, const struct target *target,
                        message_list *notes, struct error *error);

/* A file starts empty. After "-", what is printed goes to standard error. */
bool receipt_file_open(struct receipt_file *file, const char *path, struct error *error);

/* Waits for room. A worker, which may be NULL, gives the line up once it is told to stop. */
bool receipt_file_add(const struct receipt_file *file, struct receipt_line line,
                      const struct worker *worker, struct error *error);

bool receipt_file_flush(const struct receipt_file *file, struct error *error);

#endif
