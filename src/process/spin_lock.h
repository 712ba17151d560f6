/* A lock in shared memory, for workers that hold it only for a moment. It starts zeroed. */
#ifndef RAWIO_PROCESS_SPIN_LOCK_H
#define RAWIO_PROCESS_SPIN_LOCK_H

#include <stdatomic.h>

#include "base/compiler.h"
#include "process/process.h"

#define SPINS_BEFORE_YIELD 1000

struct spin_lock {
    atomic_uint taken;
};

/* The holder may have lost its processor, and with more workers than processors it needs ours. */
static inline void spin_lock_take(struct spin_lock *lock)
{
    unsigned spins = 0;
    while (UNLIKELY(atomic_exchange_explicit(&lock->taken, 1, memory_order_acquire)))
        while (atomic_load_explicit(&lock->taken, memory_order_relaxed))
            if (++spins > SPINS_BEFORE_YIELD)
                process_yield();
}

static inline void spin_lock_release(struct spin_lock *lock)
{
    atomic_store_explicit(&lock->taken, 0, memory_order_release);
}

#endif
