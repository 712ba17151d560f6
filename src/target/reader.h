/* One of the guard's workers: it reads a span, judges it, and names what it finds there. */
#ifndef RAWIO_TARGET_READER_H
#define RAWIO_TARGET_READER_H

#include "process/worker_pool.h"
#include "target/sectors.h"
#include "target/target.h"

struct readers_shared {
    atomic_uint volume_starts;
    atomic_bool settled, named;
};

struct reader {
    const struct target *target;
    const struct target_access *access;
    uint64_t step; /* every read is aligned to it */
    struct worker *worker;
    struct readers_shared *shared;
    struct contents *found;
    unsigned char *bytes; /* room for a piece; to examine the ends, for two and a step */
};

/* The longest read, and the length of each of the two ends. */
uint64_t reader_piece(const struct target *target);
bool reader_has_one_piece(const struct target *target);
uint64_t reader_tail_offset(const struct target *target);

/* Reads into `bytes`, and says whether anything there is foreign. */
bool reader_examine(const struct reader *reader, unsigned char *bytes, struct span span);

void reader_examine_ends(const struct reader *reader);

/* A volume outlives the loss of its partition table. The readers share this work. */
void reader_examine_volume_starts(const struct reader *reader);

/* False once any reader has found a reason to refuse. */
bool reader_goes_on(const struct reader *reader);

#endif
