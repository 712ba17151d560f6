#include "data/data_kernel.h"

#include <string.h>

#include "base/compiler.h"

#define UNROLLED _Pragma("GCC unroll 8")

/* The first hexadecimal digits of pi's fraction: any fixed, unrelated words would do. */
const uint64_t data_column_salts[DATA_COLUMNS] = {
    0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0, 0x082efa98ec4e6c89,
    0x452821e638d01377, 0xbe5466cf34e90c6c, 0xc0ac29b7c97c50dd, 0x3f84d5b5b5470917,
};

#define KERNEL(name) portable_##name
#define KERNEL_NAME "portable"
#define KERNEL_WORDS 1
#define KERNEL_TARGET
#include "data/data_kernel.inc"

#if defined(__x86_64__)

#include <cpuid.h>

#define KERNEL(name) sse2_##name
#define KERNEL_NAME "sse2"
#define KERNEL_WORDS 2
#define KERNEL_TARGET
#include "data/data_kernel.inc"

#define KERNEL(name) avx2_##name
#define KERNEL_NAME "avx2"
#define KERNEL_WORDS 4
#define KERNEL_TARGET __attribute__((target("avx2")))
#include "data/data_kernel.inc"

/* The system must also save the wide registers, which XCR0 tells. */
static COLD bool has_avx2(void)
{
    const unsigned sse_and_avx_state = 6;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
        return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & sse_and_avx_state) == sse_and_avx_state &&
           __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}

const struct data_kernel *const *data_kernels(void)
{
    static const struct data_kernel *const all[] = {&avx2_kernel, &sse2_kernel, &portable_kernel,
                                                    NULL};
    static const struct data_kernel *const *usable;
    if (UNLIKELY(!usable))
        usable = has_avx2() ? all : all + 1;
    return usable;
}

#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#define KERNEL(name) neon_##name
#define KERNEL_NAME "neon"
#define KERNEL_WORDS 2
#define KERNEL_TARGET
#include "data/data_kernel.inc"

const struct data_kernel *const *data_kernels(void)
{
    static const struct data_kernel *const all[] = {&neon_kernel, &portable_kernel, NULL};
    return all;
}

#else

const struct data_kernel *const *data_kernels(void)
{
    static const struct data_kernel *const all[] = {&portable_kernel, NULL};
    return all;
}

#endif
