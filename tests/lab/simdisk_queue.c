/* Requests in flight: waiting until they are due, or hung until they are released. */
#include "simdisk.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct request *waiting; /* in order of due time; hung ones are due at infinity */
static double stalled_until;
static uint64_t reads, writes, flushes, bytes_read, bytes_written, errors, in_flight, max_in_flight;

static bool move_data(const struct request *request, unsigned char *data)
{
    if (request->doomed || disk.set.dead > 0)
        return false;
    if (request->op == OP_READ)
        return fault_read(request, data);
    if (request->op == OP_WRITE)
        return fault_write(request);
    if (request->op == OP_DISCARD && disk.set.ignore_discard <= 0)
        media_discard(request->offset, request->length);
    if (request->op == OP_FLUSH && disk.set.ignore_flush <= 0)
        media_flush();
    return true;
}

static void answer(const struct request *request)
{
    static unsigned char data[TRANSFER_MAX];
    bool ok = move_data(request, data);
    /* Before the reply, so that nothing which the reply sets off can seem to precede it. */
    double ended = now();

    if (!ok) {
        errors++;
        fuse_reply_err(request->handle, EIO);
    } else if (request->op == OP_READ) {
        reads++;
        bytes_read += request->length;
        fuse_reply_buf(request->handle, (const char *)data, request->length);
    } else if (request->op == OP_WRITE) {
        writes++;
        bytes_written += request->length;
        fuse_reply_write(request->handle, request->length);
    } else {
        flushes += request->op == OP_FLUSH;
        fuse_reply_err(request->handle, 0);
    }
    in_flight--;
    fprintf(disk.trace, "%d %" PRIu64 " %" PRIu64 " %d %" PRIu64 " %.0f %.0f\n", request->op,
            request->offset, request->length, ok, request->depth, request->arrived * 1e9,
            ended * 1e9);
}

/* The payload lies in libfuse's buffer, which the next request overwrites. */
static void enqueue(const struct request *request)
{
    size_t payload_size = request->op == OP_WRITE ? request->length : 0;
    struct request *copy = malloc(sizeof *copy + payload_size);
    struct request **link = &waiting;

    if (!copy)
        die("simdisk: malloc");
    *copy = *request;
    if (payload_size > 0)
        copy->payload = memcpy(copy + 1, request->payload, payload_size);
    while (*link && (*link)->due <= copy->due)
        link = &(*link)->next;
    copy->next = *link;
    *link = copy;
}

static void answer_first(void)
{
    struct request *request = waiting;

    waiting = request->next;
    answer(request);
    free(request);
}

void queue_submit(struct request request)
{
    struct effects effects = fault_effects(&request);

    request.arrived = now();
    request.depth = ++in_flight;
    request.doomed = effects.fail;
    if (in_flight > max_in_flight)
        max_in_flight = in_flight;
    if (effects.stall > 0)
        queue_stall(effects.stall);
    if (effects.die) {
        disk.set.dead = 1;
        queue_fail_all();
    }
    double start = request.arrived > stalled_until ? request.arrived : stalled_until;
    if (disk.set.dead > 0)
        request.due = 0;
    else
        request.due = effects.hang ? HUGE_VAL : timing_due(&request, start, &effects);
    if (request.due <= request.arrived)
        answer(&request);
    else
        enqueue(&request);
}

/* Answers what is due, and returns the time until it next has work. */
double queue_run(void)
{
    while (waiting) {
        double left = (waiting->due > stalled_until ? waiting->due : stalled_until) - now();

        if (left > 0)
            return left;
        answer_first();
    }
    return HUGE_VAL;
}

void queue_stall(double seconds)
{
    stalled_until = now() + seconds;
}

void queue_release(void)
{
    stalled_until = 0;
    while (waiting)
        answer_first();
}

void queue_fail_all(void)
{
    for (struct request *request = waiting; request; request = request->next)
        request->doomed = true;
    queue_release();
}

void queue_print_counters(FILE *out)
{
    uint64_t hung = 0;

    for (const struct request *request = waiting; request; request = request->next)
        hung += isinf(request->due) != 0;
    const uint64_t counters[] = {reads,  writes,    flushes,       bytes_read, bytes_written,
                                 errors, in_flight, max_in_flight, hung,       media_unflushed()};
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++)
        fprintf(out, " %" PRIu64, counters[i]);
}
