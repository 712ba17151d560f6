#include "base/clock.h"

#include <math.h>
#include <time.h>

#include "base/units.h"

/* A paired reading is good to about 30 ns, so this much gives a first scale within 0.02%. */
#define LEAST_BASELINE_NS (200 * NS_PER_US)
#define MOST_STEERING 1e-4
/* Further apart than this, the counter was reset or ran on through a suspend. */
#define MOST_DRIFT_NS 1e8

struct reading {
    uint64_t cycles;
    uint64_t ns;
};

static struct reading origin;

static uint64_t read_clock(clockid_t id)
{
    struct timespec now = {0};
    clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_unix_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

void clock_sleep(uint64_t ns)
{
    struct timespec span = timespec_from_ns(ns);
    nanosleep(&span, NULL);
}

/* The tightest of three, since an interrupt may fall between the two clocks. */
static struct reading read_both(void)
{
    struct reading best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = cycle_counter(), ns = clock_now(), gap = cycle_counter() - before;
        if (gap < best_gap) {
            best_gap = gap;
            best = (struct reading){before + gap / 2, ns};
        }
    }
    return best;
}

void stopwatch_calibrate_from_here(void)
{
    if (HAVE_CYCLE_COUNTER && origin.ns == 0)
        origin = read_both();
}

static uint64_t scale_at(struct reading now, double steering)
{
    if (now.ns - origin.ns < LEAST_BASELINE_NS || now.cycles <= origin.cycles)
        return 0;
    double ns_per_cycle = (double)(now.ns - origin.ns) / (double)(now.cycles - origin.cycles);
    return (uint64_t)ldexp(ns_per_cycle * (1 + steering), 32);
}

void stopwatch_start(struct stopwatch *watch)
{
    *watch = (struct stopwatch){0};
    if (origin.ns == 0)
        return;
    struct reading now = read_both();
    *watch = (struct stopwatch){now.cycles, now.ns, scale_at(now, 0)};
}

void stopwatch_adjust(struct stopwatch *watch)
{
    if (watch->ns_per_cycle == 0) {
        stopwatch_start(watch);
        return;
    }
    struct reading now = read_both();
    uint64_t shown = stopwatch_at(watch, now.cycles);
    double behind = (double)(int64_t)(now.ns - shown);
    if (fabs(behind) > MOST_DRIFT_NS) {
        origin = (struct reading){0};
        stopwatch_start(watch);
        return;
    }
    double steering = fmax(-MOST_STEERING, fmin(MOST_STEERING, behind / 1e9));
    *watch = (struct stopwatch){now.cycles, shown, scale_at(now, steering)};
}
