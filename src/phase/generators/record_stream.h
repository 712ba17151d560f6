/* Numbered records, taken in turn and round again, by one worker or by several that share them. */
#ifndef RAWIO_PHASE_GENERATORS_RECORD_STREAM_H
#define RAWIO_PHASE_GENERATORS_RECORD_STREAM_H

#include <stdatomic.h>

#include "base/arith.h"
#include "base/compiler.h"

struct record_stream {
    uint64_t next, records;
    uint64_t lap;             /* the ticket of record 0, in the pass that `next` is in */
    _Atomic uint64_t *cursor; /* hands out tickets; NULL unless workers share the stream */
    uint64_t tickets;
};

/* For a shared stream: takes up to `wanted` records that follow each other. */
static ALWAYS_INLINE unsigned record_stream_claim(struct record_stream *stream, unsigned wanted)
{
    uint64_t ticket = atomic_fetch_add_explicit(stream->cursor, wanted, memory_order_relaxed);
    if (UNLIKELY(ticket >= stream->tickets))
        return 0;
    uint64_t record = ticket - stream->lap;
    if (UNLIKELY(record >= stream->records)) {
        record %= stream->records;
        stream->lap = ticket - record;
    }
    stream->next = record;
    return (unsigned)min_u64(wanted, stream->tickets - ticket);
}

static ALWAYS_INLINE uint64_t record_stream_next(struct record_stream *stream)
{
    uint64_t record = stream->next++;
    if (UNLIKELY(stream->next == stream->records)) {
        stream->next = 0;
        stream->lap += stream->records;
    }
    return record;
}

#endif
