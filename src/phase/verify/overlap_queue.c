#include "phase/verify/overlap_queue.h"

#include <string.h>

#include "base/arith.h"
#include "base/compiler.h"

void overlap_queue_init(struct overlap_queue *queue, struct queued_io **buckets, unsigned count)
{
    *queue = (struct overlap_queue){.buckets = buckets, .bucket_mask = count - 1};
}

void overlap_queue_reset(struct overlap_queue *queue, uint64_t longest)
{
    *queue = (struct overlap_queue){
        .longest = longest, .buckets = queue->buckets, .bucket_mask = queue->bucket_mask};
    memset(queue->buckets, 0, (queue->bucket_mask + 1) * sizeof(void *));
    while (UINT64_C(1) << queue->bucket_shift < longest)
        queue->bucket_shift++;
}

static bool conflict(const struct queued_io *a, const struct queued_io *b)
{
    return a->span.offset < span_end(b->span) && b->span.offset < span_end(a->span) &&
           (a->writes || b->writes);
}

/* Counts the I/Os that conflict with this one. If it is leaving, the later ones are told. */
static ALWAYS_INLINE unsigned visit_conflicts(struct overlap_queue *queue,
                                              const struct queued_io *io, bool leaving)
{
    uint64_t earliest = io->span.offset - min_u64(io->span.offset, queue->longest - 1);
    uint64_t last = (span_end(io->span) - 1) >> queue->bucket_shift;
    unsigned count = 0;
    for (uint64_t bucket = earliest >> queue->bucket_shift; bucket <= last; bucket++)
        for (struct queued_io *other = queue->buckets[bucket & queue->bucket_mask]; other;
             other = other->next) {
            if (!conflict(io, other))
                continue;
            count++;
            if (leaving && other->ticket > io->ticket)
                queue->waiting -= atomic_fetch_sub(&other->blockers, 1) == 1;
        }
    return count;
}

bool overlap_queue_enter(struct overlap_queue *queue, struct queued_io *io)
{
    unsigned blockers = io->writes || queue->writes ? visit_conflicts(queue, io, false) : 0;
    atomic_store_explicit(&io->blockers, blockers, memory_order_relaxed);
    io->ticket = queue->tickets++;
    io->link = &queue->buckets[(io->span.offset >> queue->bucket_shift) & queue->bucket_mask];
    io->next = *io->link;
    if (io->next)
        io->next->link = &io->next;
    *io->link = io;
    queue->writes += io->writes;
    queue->waiting += blockers > 0;
    return blockers == 0;
}

void overlap_queue_leave(struct overlap_queue *queue, struct queued_io *io)
{
    *io->link = io->next;
    if (io->next)
        io->next->link = io->link;
    queue->writes -= io->writes;
    if (queue->waiting == 0)
        return;
    queue->waiting -= !queued_io_may_start(io);
    visit_conflicts(queue, io, true);
}
