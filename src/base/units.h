/* Sizes, times and numbers, as people type and read them. */
#ifndef RAWIO_BASE_UNITS_H
#define RAWIO_BASE_UNITS_H

#include <stdint.h>

#include "base/error.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Each fails with ERROR_USAGE, quoting the text. Values stay below 2^63. */
bool parse_count(const char *text, uint64_t *count, struct error *error);
bool parse_decimal(const char *text, double *number, struct error *error);
bool parse_size(const char *text, uint64_t *bytes, struct error *error);
bool parse_iops(const char *text, double *iops, struct error *error); /* 16k is 16000 */
bool parse_byte_rate(const char *text, uint64_t *bytes,
                     struct error *error); /* a size, and perhaps /s */
bool parse_duration(const char *text, uint64_t *ns, struct error *error);

/* Returned by value, for use in an argument list: printf("%s", size_label(n).text). */
struct label {
    char text[40];
};

struct label size_label(uint64_t bytes);        /* 4 KiB, 1.50 GiB */
struct label rate_label(double bytes_per_s);    /* 200 MiB/s */
struct label latency_label(double ns);          /* 850ns, 12.3us, 5.00ms, 1.20s */
struct label duration_label(uint64_t ns);       /* 500 ms, 5 s, 2 min 5 s, 26 h 3 min */
struct label date_label(uint64_t unix_seconds); /* 2026-01-31T12:00:00Z */

static inline double seconds_from_ns(uint64_t ns)
{
    return (double)ns / 1e9;
}

/* A number that may end in %. */
bool parse_percent(const char *text, double *percent, struct error *error);

#endif
