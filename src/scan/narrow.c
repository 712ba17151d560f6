#include "scan/narrow.h"

#include <errno.h>

#include "base/clock.h"
#include "base/units.h"

#define LIVENESS_TRIES 8        /* blocks to try before calling a disk dead */
#define UNPROVEN_BLOCKS 16      /* failures in a row between looks for life */
#define BAND_SECTORS 16         /* so many failures in a row make a band */
#define MOST_SECTOR (64 * KIB)  /* a larger "physical sector" is a stripe */
#define LONG_STREAK (8 * MIB)   /* past this, a disk that only reads is as good as dead */
#define MOST_NARROWED_DELAYS 32 /* narrowing a delay means waiting it out many times more */

enum attempt { ATTEMPT_MOVED, ATTEMPT_FAILED, ATTEMPT_FATAL };

static enum attempt judge(struct pass_context *scan, const struct io *io)
{
    const struct target_facts *facts = &scan->target->facts;
    if (io_succeeded(io))
        return ATTEMPT_MOVED;
    scan->pass->counts->failure = *io;
    if (result_blames_medium(io->result) || (io->result > 0 && io->length > facts->logical_block))
        return ATTEMPT_FAILED;
    pass_fail(scan, *io);
    scan->pass->counts->vanished = io->result == -ENODEV || io->result == -ENXIO;
    return ATTEMPT_FATAL;
}

static enum attempt attempt(struct pass_context *scan, struct io *io, enum io_op op,
                            struct span span, uint64_t *latency_ns)
{
    struct io *done;
    pass_prepare(scan, io, op, span);
    int count = pass_exchange(scan, io, ENGINE_WAIT_FOREVER, &done);
    while (count == 0)
        count = pass_exchange(scan, NULL, ENGINE_WAIT_FOREVER, &done);
    if (latency_ns)
        *latency_ns = clock_now() - io->started;
    io->started = 0;
    return count < 0 ? ATTEMPT_FATAL : judge(scan, io);
}

/* Reads may go anywhere on the target; writes only where this pass would have written. */
static struct span liveness_block(const struct pass_context *scan, enum io_op op, unsigned sign)
{
    const struct pass *pass = scan->pass;
    uint64_t block = scan->target->facts.logical_block;
    bool changes = io_op_traits(op)->changes_target;
    uint64_t last =
        changes ? pass->end - pass->first - 1 : scan->target->facts.size_bytes / block - 1;
    uint64_t index = last * sign / (LIVENESS_TRIES - 1);
    if (changes)
        return (struct span){layout_piece(&pass->layout, pass->first + index).offset, block};
    return (struct span){index * block, block};
}

static bool check_alive(struct pass_context *scan, struct io *io)
{
    struct io failure = scan->pass->counts->failure;
    enum io_op op =
        failure.op == IO_WRITE && scan->failed_streak > LONG_STREAK ? IO_WRITE : IO_READ;
    for (unsigned sign = 0; sign < LIVENESS_TRIES; sign++) {
        enum attempt outcome = attempt(scan, io, op, liveness_block(scan, op, sign), NULL);
        if (outcome != ATTEMPT_FAILED)
            return outcome == ATTEMPT_MOVED;
    }
    scan->pass->counts->dead = true;
    scan->pass->counts->dead_to = op;
    return pass_fail(scan, failure);
}

static void list_error(const struct pass_context *scan, struct span span)
{
    const struct pass *pass = scan->pass;
    if (span.length > 0)
        pass->counts->unlisted += pass_list(pass->faults, fault_from_io(&scan->evidence, span));
}

static void list_unproven(struct pass_context *scan)
{
    list_error(scan, scan->unproven);
    scan->unproven.length = 0;
}

static bool settle_unproven(struct pass_context *scan, struct io *io)
{
    if (scan->unproven.length > 0 && !check_alive(scan, io))
        return false;
    list_unproven(scan);
    return true;
}

/* An error is narrowed no further than this. */
static uint64_t sector_of(const struct pass_context *scan)
{
    const struct target_facts *facts = &scan->target->facts;
    uint64_t physical = facts->physical_block, logical = facts->logical_block;
    bool usable = physical > logical && physical <= MOST_SECTOR && physical % logical == 0;
    return scan->pass->spares_disk && usable ? physical : logical;
}

static bool block_failed(struct pass_context *scan, struct io *io, struct span block)
{
    if (scan->unproven.length == 0)
        scan->unproven.offset = block.offset;
    scan->unproven.length += block.length;
    scan->failed_streak += block.length;
    return scan->unproven.length < UNPROVEN_BLOCKS * sector_of(scan) || settle_unproven(scan, io);
}

/* The search of one piece that failed. */
struct error_search {
    struct pass_context *scan;
    struct io *io;
    enum io_op op;
    uint64_t sector;
    uint64_t at, end;        /* what is left of the piece */
    uint64_t step;           /* the length of the next attempt */
    struct span unexplained; /* it failed, and no sector of it has yet */
};

/* The listed fault there, if trying it again could show nothing new. */
static const struct fault *known_error(const struct error_search *search, uint64_t offset)
{
    const struct pass *pass = search->scan->pass;
    const struct fault *fault = pass->spares_disk ? faults_at(pass->faults, offset) : NULL;
    enum fault_kind kind = search->op == IO_WRITE ? FAULT_WRITE_ERROR : FAULT_READ_ERROR;
    return fault && (fault->kind == kind || fault->kind == FAULT_UNTRIED) ? fault : NULL;
}

static void pass_bad_part(struct error_search *search, uint64_t to)
{
    search->at = min_u64(to, search->end);
    search->step = search->sector;
    search->unexplained.length = 0;
}

static bool follows_faults(const struct error_search *search, uint64_t length)
{
    return length <= search->at &&
           faults_within(search->scan->pass->faults, search->at - length, length) == length;
}

/* About as long as the band that ends here; 0 if none does. */
static uint64_t band_stride(const struct error_search *search)
{
    uint64_t stride = BAND_SECTORS * search->sector;
    if (!follows_faults(search, stride) || !known_error(search, search->at - 1))
        return 0;
    while (stride < search->end - search->at && follows_faults(search, 2 * stride))
        stride *= 2;
    return stride;
}

/* Samples ever further into a band, and closes in on its far edge once a sample is good. */
static bool cross_band(struct error_search *search)
{
    struct pass_context *scan = search->scan;
    uint64_t stride = band_stride(search), bad_to = search->at, good_from = search->end;
    for (; stride > 0 && bad_to < good_from && !worker_stopping(scan->worker); stride *= 2) {
        stride = min_u64(stride, search->end - search->at);
        uint64_t aim = good_from < search->end ? bad_to + (good_from - bad_to) / 2
                                               : min_u64(bad_to + stride, search->end) - 1;
        uint64_t start = round_down(aim, search->sector), from = max_u64(start, bad_to);
        struct span sample = {from, min_u64(start + search->sector, good_from) - from};
        enum attempt outcome = attempt(scan, search->io, search->op, sample, NULL);
        if (outcome == ATTEMPT_FATAL)
            return false;
        if (outcome == ATTEMPT_MOVED)
            good_from = from;
        else
            bad_to = span_end(sample);
    }
    if (bad_to == search->at)
        return true;
    struct fault inside = {
        .kind = FAULT_UNTRIED, .offset = search->at, .length = bad_to - search->at};
    scan->failed_streak += inside.length;
    if (!check_alive(scan, search->io))
        return false;
    list_unproven(scan);
    scan->pass->counts->unlisted += pass_list(scan->pass->faults, inside);
    pass_bad_part(search, bad_to);
    return true;
}

/* Whole sectors, up to the step's length and short of any known error. */
static struct span next_span(const struct error_search *search)
{
    uint64_t at = search->at, sector = search->sector;
    uint64_t limit = search->unexplained.length > 0 ? span_end(search->unexplained) : search->end;
    uint64_t to = round_down(at, sector) + sector;
    while (to < limit && to + sector <= at + search->step && !known_error(search, to))
        to += sector;
    return (struct span){at, min_u64(to, limit) - at};
}

static bool take_outcome(struct error_search *search, enum attempt outcome, bool first)
{
    struct pass_context *scan = search->scan;
    struct io *io = search->io;
    struct span tried = {io->offset, io->length};
    if (io->result < 0)
        scan->evidence = *io;
    if (outcome == ATTEMPT_MOVED) {
        list_unproven(scan);
        pass_inspect(scan, io);
        search->at += tried.length;
        if (search->at >= span_end(search->unexplained))
            search->step = min_u64(2 * search->step, search->end - tried.offset);
        return true;
    }
    if (tried.offset % search->sector + tried.length > search->sector) {
        search->unexplained = io->result < 0 ? tried : search->unexplained;
        search->step = round_up(tried.length / 2, scan->target->facts.logical_block);
        return !first || cross_band(search);
    }
    pass_bad_part(search, span_end(tried));
    return block_failed(scan, io, tried) && cross_band(search);
}

static bool pass_known_errors(struct error_search *search)
{
    const struct fault *known;
    while (search->at < search->end && (known = known_error(search, search->at))) {
        pass_bad_part(search, fault_end(known));
        if (!settle_unproven(search->scan, search->io) || !cross_band(search))
            return false;
    }
    return true;
}

/*
 * Goes through the piece in steps that halve after a failure and double after a success, so a lone
 * bad sector costs a few dozen I/Os. An error that does not come again still happened: it is
 * charged to the shortest span that showed it.
 */
bool pass_narrow_error(struct pass_context *scan, struct io *io)
{
    struct error_search search = {.scan = scan,
                                  .io = io,
                                  .op = (enum io_op)io->op,
                                  .sector = sector_of(scan),
                                  .at = io->offset,
                                  .end = io->offset + io->length,
                                  .step = io->length};
    enum attempt outcome = judge(scan, io);
    for (bool first = true; outcome != ATTEMPT_FATAL; first = false) {
        if (!take_outcome(&search, outcome, first) || !pass_known_errors(&search))
            return false;
        if (search.unexplained.length > 0 && search.at >= span_end(search.unexplained)) {
            list_error(scan, search.unexplained);
            search.unexplained.length = 0;
        }
        scan->abandoned |= search.at < search.end && worker_stopping(scan->worker);
        if (search.at == search.end || scan->abandoned)
            return settle_unproven(scan, io);
        outcome = attempt(scan, io, search.op, next_span(&search), NULL);
    }
    return false;
}

struct delay_search {
    struct pass_context *scan;
    struct io *io;
    enum io_op op;
    bool fatal;
};

static bool is_slow(struct delay_search *search, struct span span)
{
    struct pass_context *scan = search->scan;
    uint64_t latency = 0;
    if (search->fatal || worker_stopping(scan->worker))
        return false;
    search->fatal = attempt(scan, search->io, search->op, span, &latency) == ATTEMPT_FATAL;
    return latency > scan->pass->max_latency_ns;
}

/* The first or the last slow block of a span; of length 0 if no single block is to blame. */
static struct span slow_edge(struct delay_search *search, struct span span, bool last)
{
    uint64_t block = search->scan->target->facts.logical_block;
    while (span.length > block) {
        uint64_t half = round_up(span.length / 2, block);
        struct span low = {span.offset, half}, high = {span.offset + half, span.length - half};
        struct span outer = last ? high : low, inner = last ? low : high;
        /* Twice, since a busy host can make any one I/O late. */
        bool slow = is_slow(search, outer);
        span = slow && is_slow(search, outer) ? outer : inner;
    }
    span.length = is_slow(search, span) ? span.length : 0;
    return span;
}

bool pass_narrow_delay(struct pass_context *scan, struct io *io, uint64_t latency_ns)
{
    fault_array *slow = scan->pass->slow;
    struct delay_search search = {.scan = scan, .io = io, .op = (enum io_op)io->op};
    struct span span = {io->offset, io->length};
    if (faults_within(slow, span.offset, span.length) > 0)
        return true;
    if (faults_bytes(slow) < MOST_NARROWED_DELAYS * (uint64_t)scan->pass->job->record_max &&
        slow->count < MOST_NARROWED_DELAYS) {
        struct span first = slow_edge(&search, span, false);
        struct span rest = {first.offset, span_end(span) - first.offset};
        struct span last = first.length > 0 ? slow_edge(&search, rest, true) : first;
        if (last.length > 0)
            span = (struct span){first.offset, span_end(last) - first.offset};
    }
    pass_list(slow, (struct fault){.kind = FAULT_SLOW,
                                   .offset = span.offset,
                                   .length = span.length,
                                   .latency_ns = latency_ns});
    return !search.fatal;
}

bool pass_flush(struct pass_context *scan, struct io *io)
{
    enum attempt outcome = attempt(scan, io, IO_FLUSH, (struct span){0, 0}, NULL);
    struct io flush = *io;
    if (outcome != ATTEMPT_FAILED || !check_alive(scan, io))
        return outcome == ATTEMPT_MOVED;
    scan->pass->counts->flush_failed = true;
    scan->pass->counts->failure = flush;
    return io_fail(&flush, scan->target->facts.path, scan->error);
}
