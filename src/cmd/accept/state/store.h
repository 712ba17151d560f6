/* The directory of unfinished runs: a file for each, named by the run and not by the device. */
#ifndef RAWIO_CMD_ACCEPT_STATE_STORE_H
#define RAWIO_CMD_ACCEPT_STATE_STORE_H

#include <sys/types.h>

#include "cmd/accept/state/state_file.h"
#include "session/request.h"

struct entry {
    char path[PATH_LIMIT];
    uint64_t run;
    char damage[PATH_LIMIT + 300]; /* why it cannot be used; if empty, `saved` is good */
    struct saved_run saved;
    pid_t pid;     /* of the process that is carrying out the run; 0 if there is none */
    bool claimed;  /* a target goes on with it */
    bool obsolete; /* to be removed once every target has been matched */
};

struct store {
    char directory[PATH_LIMIT - 32];
    int fd;         /* of the directory once it is prepared, for the marks of live runs; or 0 */
    bool in_memory; /* so it would not outlast a reboot */
    LIST(struct entry) entries;
};

/* Reads every state file, and makes nothing. store_free() is due either way. */
bool store_load(struct store *store, const struct request *request, struct error *error);
void store_free(struct store *store);

/* Makes the directory, and fails unless a state file could be saved in it. */
bool store_prepare(struct store *store, struct error *error);

/* Until this process ends, others see the run as live. Where locks do not work, they do not. */
void store_mark_live(const struct store *store, uint64_t run);

bool store_is_state_name(const char *name);
void store_path(const struct store *store, uint64_t run, char path[PATH_LIMIT]);
bool store_remove(const char *path, struct error *error);

/* The path as it would be typed from anywhere. Links are not followed. */
void absolute_path(const char *path, char absolute[PATH_LIMIT]);

#endif
