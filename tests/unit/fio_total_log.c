#include "compat/fio/output/fio_total_log.h"

#include "check.h"

/* The phase is also the number of seconds from the run's start to its own. */
static void add(struct fio_total_log *log, size_t phase, enum io_op op, uint64_t from_ms,
                uint64_t to_ms, uint64_t kib)
{
    fio_total_log_add(log, phase,
                      &(struct interval){.op = op,
                                         .unix_us = (7000 + 1000 * phase + to_ms) * 1000,
                                         .end_ns = to_ms * NS_PER_MS,
                                         .length_ns = (to_ms - from_ms) * NS_PER_MS,
                                         .bytes = kib * KIB});
}

static void check_log(const struct fio_total_log *log, enum io_op op, const char *wanted)
{
    struct buffer text = {0};
    fio_total_log_write(log, op, &text);
    CHECK_TEXT(buffer_text(&text), wanted);
    buffer_free(&text);
}

static void jobs_add_up_within_a_window_and_phases_stay_apart(void)
{
    struct fio_total_log log = {0};
    check_log(&log, IO_READ, "");
    add(&log, 0, IO_READ, 0, 100, 30); /* a job that ends early */
    add(&log, 0, IO_READ, 0, 250, 10);
    add(&log, 0, IO_READ, 250, 500, 10);
    add(&log, 0, IO_WRITE, 400, 500, 5); /* and one that starts late */
    add(&log, 0, IO_READ, 500, 600, 20);
    add(&log, 2, IO_WRITE, 0, 200, 80);
    check_log(&log, IO_READ, "500, 100, 0, 0, 0\n600, 200, 0, 0, 0\n2200, 0, 0, 0, 0\n");
    check_log(&log, IO_WRITE, "500, 10, 1, 0, 0\n600, 0, 1, 0, 0\n2200, 400, 1, 0, 0\n");
    fio_total_log_free(&log);
}

int main(void)
{
    RUN(jobs_add_up_within_a_window_and_phases_stay_apart);
    return check_summary();
}
