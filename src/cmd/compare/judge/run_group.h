/* Saved results, sorted into the groups that a comparison holds against each other. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_RUN_GROUP_H
#define RAWIO_CMD_COMPARE_JUDGE_RUN_GROUP_H

#include "result/document.h"
#include "session/request.h"

struct saved_run {
    const struct result *row;
    size_t file; /* an index into the request's targets */
};

/* All the runs of one test under one name, in the order of the files. */
struct run_group {
    struct result_key key;
    char name[ID_LIMIT];  /* the first group's name is the baseline's */
    char scope[ID_LIMIT]; /* where the sides are files of several disks: which of them */
    LIST(struct saved_run) runs;
};

typedef LIST(struct run_group) run_group_list;

/* Notes what it leaves out. The groups point into the files, and need run_groups_free() either way.
 */
bool run_groups_gather(run_group_list *groups, const struct request *request,
                       const struct document *files, message_list *notes, struct error *error);
void run_groups_free(run_group_list *groups);

/* Whether the two are the same test, and so can be compared. */
bool run_groups_match(const struct run_group *a, const struct run_group *b);

/* Whether one is a copy of the other. */
bool is_same_run(const struct result *a, const struct result *b);

/* The group as one row. Of several runs, each is one sample, whatever repeats it has. */
void run_group_pool(const struct run_group *group, struct result *row);

#endif
