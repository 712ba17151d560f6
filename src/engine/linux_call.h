/* A Linux system call that returns -errno, for the hot paths. */
#ifndef RAWIO_ENGINE_LINUX_CALL_H
#define RAWIO_ENGINE_LINUX_CALL_H

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"

/*
 * In line where we know how: after the kernel's speculation defences, the jump into the C library
 * and the return from it are mispredicted, which costs more than all of rawio's statistics.
 */
static ALWAYS_INLINE long linux_call(long number, long first, long second, long third, long fourth,
                                     long fifth, long sixth)
{
#if defined(__x86_64__) && defined(__LP64__)
    register long r10 __asm__("r10") = fourth, r8 __asm__("r8") = fifth, r9 __asm__("r9") = sixth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    long result = syscall(number, first, second, third, fourth, fifth, sixth);
    return result < 0 ? -errno : result;
#endif
}

#endif
