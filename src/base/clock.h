/* Time in nanoseconds: the system's clocks, and a cheaper reading for the I/O loop. */
#ifndef RAWIO_BASE_CLOCK_H
#define RAWIO_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/arith.h"

uint64_t clock_now(void); /* monotonic */
uint64_t clock_unix_ns(void);

struct timespec timespec_from_ns(uint64_t ns);

/* May end early, on a signal. */
void clock_sleep(uint64_t ns);

/*
 * The processor's cycle counter, scaled to follow clock_now(). The scale comes from the time since
 * stopwatch_calibrate_from_here(), so nothing sleeps to find it.
 */
struct stopwatch {
    uint64_t base_cycles;
    uint64_t base_ns;
    uint64_t ns_per_cycle; /* 32 bits after the point; 0 reads clock_now() instead */
};

/* The first call wins. Make it only where the kernel trusts the counter. */
void stopwatch_calibrate_from_here(void);
void stopwatch_start(struct stopwatch *watch);

/* Refines the scale, with no step in the readings. Call it every few milliseconds or seconds. */
void stopwatch_adjust(struct stopwatch *watch);

#if defined(__x86_64__)
#define HAVE_CYCLE_COUNTER 1
static inline uint64_t cycle_counter(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define HAVE_CYCLE_COUNTER 1
static inline uint64_t cycle_counter(void)
{
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}
#else
#define HAVE_CYCLE_COUNTER 0
static inline uint64_t cycle_counter(void)
{
    return 0;
}
#endif

/* Never negative, though counters on two cores may differ by a few cycles. */
static inline uint64_t elapsed_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static inline uint64_t stopwatch_at(const struct stopwatch *watch, uint64_t cycles)
{
    uint64_t low, high = multiply_wide(cycles - watch->base_cycles, watch->ns_per_cycle, &low);
    return watch->base_ns + (high << 32 | low >> 32);
}

static inline uint64_t stopwatch_read(const struct stopwatch *watch)
{
    return watch->ns_per_cycle ? stopwatch_at(watch, cycle_counter()) : clock_now();
}

#endif
