#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/prctl.h>
#elif defined(__FreeBSD__)
#include <sys/cpuset.h>
#include <sys/procctl.h>
#endif

#include "base/arith.h"
#include "base/text.h"
#include "base/units.h"

#ifndef MAP_POPULATE
#define MAP_POPULATE 0 /* it only saves a fault for each page */
#endif

static void *map(size_t size, int sharing, struct error *error)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANON, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    error_set(error, ERROR_REFUSED, errno, "cannot get %s of memory", size_label(size).text);
    return NULL;
}

void *process_map_shared(size_t size, struct error *error)
{
    return map(size, MAP_SHARED, error);
}

/* Huge pages make large buffers cheaper to pin, and give the device fewer segments. */
static char *map_huge(size_t size, struct error *error)
{
    size_t kept = (size_t)round_up(size, (uint64_t)getpagesize());
    char *block = map(kept + HUGE_PAGE_BYTES, MAP_PRIVATE, error);
    if (!block)
        return NULL;
    size_t lead = (size_t)(round_up((uintptr_t)block, HUGE_PAGE_BYTES) - (uintptr_t)block);
    if (lead > 0)
        munmap(block, lead);
    munmap(block + lead + kept, HUGE_PAGE_BYTES - lead);
#ifdef MADV_HUGEPAGE
    madvise(block + lead, kept, MADV_HUGEPAGE);
#endif
    return block + lead;
}

static void *touch(void *memory, size_t size)
{
    return memory ? memset(memory, 0, size) : NULL;
}

void *process_map_ordinary_buffers(size_t size, struct error *error)
{
    return touch(map(size, MAP_PRIVATE | MAP_POPULATE, error), size);
}

void *process_map_buffers(size_t size, struct error *error)
{
    return size >= HUGE_PAGE_BYTES ? touch(map_huge(size, error), size)
                                   : process_map_ordinary_buffers(size, error);
}

void process_unmap(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

bool process_cpu_time(struct cpu_time *time)
{
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        return false;
    *time = (struct cpu_time){ns_of(usage.ru_utime),     ns_of(usage.ru_stime),
                              (uint64_t)usage.ru_nvcsw,  (uint64_t)usage.ru_nivcsw,
                              (uint64_t)usage.ru_majflt, (uint64_t)usage.ru_minflt};
    return true;
}

bool process_open_standard_streams(bool silence, struct error *error)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (!silence && (fcntl(fd, F_GETFD) != -1 || errno != EBADF))
            continue;
        /* Read-only, so that output to a stream that was closed still fails. */
        int null = open("/dev/null", silence ? O_RDWR : O_RDONLY);
        if (null < 0 || (null != fd && dup2(null, fd) < 0))
            return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot open /dev/null");
        if (null != fd)
            close(null);
    }
    return true;
}

#if defined(__linux__)

bool process_die_with_parent(void)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

void process_sleep_precisely(void)
{
    prctl(PR_SET_TIMERSLACK, 1UL);
}

static int pin(unsigned cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0 ? 0 : errno;
}

bool process_trusts_cycle_counter(void)
{
    char source[32] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY);
    if (fd < 0)
        return false;
    bool known = read(fd, source, sizeof source - 1) > 0;
    close(fd);
    return known && (text_equal(source, "tsc\n") || text_equal(source, "arch_sys_counter\n"));
}

#else

bool process_die_with_parent(void)
{
#ifdef PROC_PDEATHSIG_CTL
    int number = SIGKILL;
    return procctl(P_PID, 0, PROC_PDEATHSIG_CTL, &number) == 0;
#else
    return false;
#endif
}

void process_sleep_precisely(void)
{
}

static int pin(unsigned cpu)
{
#ifdef __FreeBSD__
    cpuset_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof set, &set) == 0 ? 0
                                                                                         : errno;
#else
    (void)cpu;
    return EOPNOTSUPP;
#endif
}

bool process_trusts_cycle_counter(void)
{
    return false;
}

#endif

/* NetBSD's header renames the call to a stub, which does nothing in a program without threads. */
#undef sched_yield

void process_yield(void)
{
    sched_yield();
}

bool process_pin(unsigned cpu, struct error *error)
{
    int code = pin(cpu);
    if (code == EINVAL)
        return FAIL(error, ERROR_USAGE, "--cpus: CPU %u does not exist, or is not ours to use",
                    cpu);
    return code == 0 ||
           FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot pin a worker to CPU %u", cpu);
}

void process_allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}
