/* What --verify did for one result. The faults that it found lie beside this. */
#ifndef RAWIO_RESULT_VERIFICATION_H
#define RAWIO_RESULT_VERIFICATION_H

#include "base/schema.h"

/* Of what had been written in the load's range. It comes after all loads, and is in no figure. */
struct read_back {
    uint64_t bytes;
    uint64_t ios;
    double seconds;
    bool cached; /* the page cache could not be bypassed */
};

struct verification {
    /* Of the load's own reads. */
    uint64_t checked_bytes;
    uint64_t unchecked_bytes; /* nothing was known of what they should hold */
    uint64_t foreign_bytes;   /* of those, neither blank nor whole; a read-only load counts them */
    uint64_t foreign_offset;  /* the lowest */

    uint64_t delayed_ios;    /* that waited for an overlapping I/O */
    uint64_t unlisted_bytes; /* in faults for which the list had no room */
    uint64_t memory_bytes;   /* that the whole run took to remember its writes */
    bool complete;           /* all that the run wrote to the target was read back */
    struct read_back read_back;
};

extern const struct schema verification_schema;

/* Adds the counts of the load's own I/Os. */
void verification_add(struct verification *into, const struct verification *from);

#endif
