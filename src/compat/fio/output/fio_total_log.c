#include "compat/fio/output/fio_total_log.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/clock.h"

void fio_total_log_add(struct fio_total_log *log, size_t phase, const struct interval *interval)
{
    uint64_t start_ns = interval->end_ns - interval->length_ns;
    size_t *position =
        string_map_at(&log->positions, "%zu %" PRIu64, phase, start_ns / FIO_TOTAL_WINDOW_NS);
    if (!*position) {
        *LIST_ADD(log->windows) = (struct fio_total_window){.start_ns = start_ns};
        *position = log->windows.count;
    }
    struct fio_total_window *window = &log->windows.items[*position - 1];
    window->start_ns = min_u64(window->start_ns, start_ns);
    window->end_ns = max_u64(window->end_ns, interval->end_ns);
    window->end_unix_us = max_u64(window->end_unix_us, interval->unix_us);
    window->bytes[interval->op] += interval->bytes;
}

void fio_total_log_write(const struct fio_total_log *log, enum io_op op, struct buffer *text)
{
    const struct fio_total_window *first = log->windows.items;
    FOR_EACH (const struct fio_total_window, window, log->windows) {
        uint64_t us =
            first->end_ns / NS_PER_US + elapsed_between(first->end_unix_us, window->end_unix_us);
        double seconds = seconds_from_ns(max_u64(1, window->end_ns - window->start_ns));
        buffer_format(text, "%" PRIu64 ", %.0f, %u, 0, 0\n", us / 1000,
                      (double)window->bytes[op] / 1024 / seconds, (unsigned)op);
    }
}

void fio_total_log_free(struct fio_total_log *log)
{
    free(log->windows.items);
    string_map_free(&log->positions);
}
