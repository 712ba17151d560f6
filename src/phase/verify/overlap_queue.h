/*
 * The I/Os that are in flight on one target, and those that wait for them. No standard says what a
 * disk holds after overlapping writes, or what a read sees during one, so each I/O waits for the
 * earlier ones that it overlaps, unless both are reads. The caller does the locking.
 */
#ifndef RAWIO_PHASE_VERIFY_OVERLAP_QUEUE_H
#define RAWIO_PHASE_VERIFY_OVERLAP_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/span.h"

#define LEAST_OVERLAP_BUCKETS 4 /* an I/O looks in three, and in none twice */
#define MOST_OVERLAP_BUCKETS 1024

/* In shared memory that was mapped before the workers were forked. */
struct queued_io {
    struct span span;
    bool writes;
    atomic_uint blockers; /* it may start once this is 0 */
    uint64_t ticket;
    struct queued_io *next, **link;
};

struct overlap_queue {
    uint64_t tickets;
    uint64_t longest;
    unsigned bucket_shift;
    unsigned writes; /* in the queue */
    unsigned waiting;
    unsigned bucket_mask;
    struct queued_io **buckets; /* by where the I/Os begin */
};

/* With a power of two of buckets. */
void overlap_queue_init(struct overlap_queue *queue, struct queued_io **buckets, unsigned count);

/* Empties it, for I/Os of at most that length. */
void overlap_queue_reset(struct overlap_queue *queue, uint64_t longest);

/* Returns whether the I/O may start at once. */
bool overlap_queue_enter(struct overlap_queue *queue, struct queued_io *io);

/* When it has finished, or gives up waiting. */
void overlap_queue_leave(struct overlap_queue *queue, struct queued_io *io);

/* Needs no lock. */
static inline bool queued_io_may_start(struct queued_io *io)
{
    return atomic_load_explicit(&io->blockers, memory_order_acquire) == 0;
}

#endif
