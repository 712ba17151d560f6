/* What the files that match a disk to a saved run share. */
#ifndef RAWIO_CMD_ACCEPT_MATCH_MATCH_CONTEXT_H
#define RAWIO_CMD_ACCEPT_MATCH_MATCH_CONTEXT_H

#include "cmd/accept/match/match_state.h"

struct match {
    struct disk_run *disk;
    struct store *store;
    const struct observer *observer;
    struct error error;
    enum accept_mode mode;
    char name[PATH_LIMIT];     /* the path as typed, made absolute */
    char resolved[PATH_LIMIT]; /* with its links followed */
    struct entry *own;         /* the run that this disk was in */
    struct entry *scan;        /* its scan, if a set that writes could only read it */
    struct survey survey;      /* by which that run was recognised */
    bool unreachable;          /* so `own` is only the run that knew this path */
    char change[200]; /* why that run cannot go on, if something else has written to the disk */
    bool distrust_overwrite;
    char unreadable[400]; /* why it has failed, if the guard could not read it */
    bool refused;         /* for what it holds, which stops the whole command */
};

/* In identity.c. The first reads the disk and sets `own`; false if it cannot be reached. */
bool match_identify(struct match *match);
void match_by_path(struct match *match);
bool match_knows_path(const struct match *match, const struct entry *entry);
void match_add_names(const struct match *match, struct accept_state *state);
bool match_names_serial(const struct match *match);
bool facts_have_serial(const struct target_facts *facts);
bool facts_could_be_same(const struct target_facts *a, const struct target_facts *b);

/* In other_runs.c. Also marks those that a new run makes obsolete. */
bool match_check_other_runs(struct match *match);

/* In resume_guard.c. */

/* Sets `why` if something else has written where the run had, so that it cannot go on. */
bool resume_find_changes(struct match *match, char *why, size_t size);

/* Opens the disk for writing, through the guard, which excuses only the run's own torn sectors. */
bool resume_open(struct match *match);

#endif
