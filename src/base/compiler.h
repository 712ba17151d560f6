/* Hints for gcc and clang, and two macros that everything uses. */
#ifndef RAWIO_BASE_COMPILER_H
#define RAWIO_BASE_COMPILER_H

#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Two lines, since processors fetch them in pairs. */
#define CACHE_LINE 128

#endif
