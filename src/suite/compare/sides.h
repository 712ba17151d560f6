/* Saved results, sorted into the sides that a comparison holds against each other. */
#ifndef RAWIO_SUITE_COMPARE_SIDES_H
#define RAWIO_SUITE_COMPARE_SIDES_H

#include "model/document.h"
#include "model/request.h"

struct saved_run {
    const struct result *row;
    size_t file; /* an index into the request's targets */
};

/* All the runs of one test under one name, in the order of the files. */
struct side {
    enum test test;
    char variant[VARIANT_LIMIT];
    char name[ID_LIMIT];  /* the first side's name is the baseline's */
    char scope[ID_LIMIT]; /* where -I names files of several IDs: which of them */
    LIST(struct saved_run) runs;
};

typedef LIST(struct side) side_list;

/* Notes what it leaves out. The sides point into the files, and need sides_free() either way. */
bool sides_gather(side_list *sides, const struct request *request, const struct document *files,
                  message_list *notes, struct error *error);
void sides_free(side_list *sides);

/* Whether the two are the same test, and so can be compared. */
bool sides_match(const struct side *a, const struct side *b);

/* Whether one is a copy of the other. */
bool is_same_run(const struct result *a, const struct result *b);

/* The side as one row. Of several runs, each is one sample, whatever repeats it has. */
void side_pool(const struct side *side, struct result *row);

#endif
