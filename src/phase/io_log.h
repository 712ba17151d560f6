/* Carries each finished I/O from one worker to the parent, through shared memory and with no lock.
 */
#ifndef RAWIO_PHASE_IO_LOG_H
#define RAWIO_PHASE_IO_LOG_H

#include <stdatomic.h>

#include "result/observer.h"

/* The parent empties it ten times a second, so only millions of IOPS can fill it. */
#define IO_LOG_ROOM (1U << 18)

/* Starts zeroed. */
struct io_log {
    _Alignas(CACHE_LINE) atomic_uint added;
    _Alignas(CACHE_LINE) atomic_uint taken;
    struct finished_io ios[IO_LOG_ROOM];
};

/* False if it is full. */
static inline bool io_log_add(struct io_log *log, const struct finished_io *io)
{
    unsigned added = atomic_load_explicit(&log->added, memory_order_relaxed);
    if (added - atomic_load_explicit(&log->taken, memory_order_acquire) == IO_LOG_ROOM)
        return false;
    log->ios[added % IO_LOG_ROOM] = *io;
    atomic_store_explicit(&log->added, added + 1, memory_order_release);
    return true;
}

/* Hands over what is there now. With no observer of I/Os, it is dropped. */
static inline void io_log_take(struct io_log *log, const struct observer *observer,
                               const char *load)
{
    unsigned end = atomic_load_explicit(&log->added, memory_order_acquire);
    for (unsigned at = atomic_load(&log->taken), count; observer && observer->ios && at != end;
         at += count) {
        count = (unsigned)min_u64(end - at, IO_LOG_ROOM - at % IO_LOG_ROOM);
        observer->ios(load, &log->ios[at % IO_LOG_ROOM], count);
    }
    atomic_store_explicit(&log->taken, end, memory_order_release);
}

#endif
