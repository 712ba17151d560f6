/*
 * Whether another program has changed a file since the guard saw it or this command wrote it. Its
 * size and time stamps tell, once no later write can leave the same ones.
 */
#ifndef RAWIO_TARGET_CHANGES_H
#define RAWIO_TARGET_CHANGES_H

#include <stdbool.h>
#include <sys/stat.h>

enum change {
    CHANGE_NONE,
    CHANGE_POSSIBLE, /* its stamps were too new to tell, or it was never watched */
    CHANGE_SEEN
};

struct changes {
    enum change latest;   /* since the look before */
    enum change unjudged; /* since changes_judged() */
    enum change ever;
};

/* Before the guard first reads it. Does nothing for a file that is watched already. */
void changes_watch(const struct stat *node);

/* Whoever acts on a change must read the file after this. */
struct changes changes_look(const struct stat *node);

/* The guard has passed all of it since the last look. */
void changes_judged(const struct stat *node);

/* Takes all that has happened to it since the last look for this command's doing. */
void changes_note_own(int fd);

#endif
