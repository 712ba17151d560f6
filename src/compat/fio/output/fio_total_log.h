/* The bandwidth of all jobs together, window by window, for --bandwidth-log. */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_TOTAL_LOG_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_TOTAL_LOG_H

#include "base/string_map.h"
#include "result/observer.h"

/* Intervals must not reach across two of these. */
#define FIO_TOTAL_WINDOW_NS (500 * NS_PER_MS)

struct fio_total_window {
    uint64_t start_ns, end_ns; /* since the phase's start */
    uint64_t end_unix_us;
    uint64_t bytes[MIX_OPS];
};

/* Starts zeroed. */
struct fio_total_log {
    LIST(struct fio_total_window) windows;
    struct string_map positions; /* each plus 1 */
};

void fio_total_log_add(struct fio_total_log *log, size_t phase, const struct interval *interval);

/* Its times count from the start of the first phase. */
void fio_total_log_write(const struct fio_total_log *log, enum io_op op, struct buffer *text);

void fio_total_log_free(struct fio_total_log *log);

#endif
