/* The guard's one rule: a sector may be overwritten if it is blank or rawio's own. No I/O. */
#ifndef RAWIO_TARGET_SECTORS_H
#define RAWIO_TARGET_SECTORS_H

#include <stdbool.h>

#include "base/span.h"

/* What the sectors seen so far hold. It starts zeroed. */
struct contents {
    bool own;        /* some sector is rawio's */
    bool foreign;    /* some sector is neither rawio's nor blank */
    bool doubtful;   /* some sector is rawio's only if others surely are */
    bool unreadable; /* some read failed */
    int code;        /* its errno */
    uint64_t foreign_at, doubtful_at, unreadable_at;
    char name[64]; /* of a known signature */
    uint64_t name_at;
};

/* Takes in whole 512-byte sectors that were read from `span`. False if any of them is foreign. */
bool contents_add(struct contents *contents, const unsigned char *bytes, struct span span);

void contents_merge(struct contents *sum, const struct contents *part);

/* Once all is seen: a doubtful sector is foreign unless another is surely rawio's. */
void contents_conclude(struct contents *contents);

#endif
