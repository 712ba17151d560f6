/* What is slow: a region among its neighbours, random writes in time, a disk among its peers. */
#include "cmd/accept/judge/speeds.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

#define NEIGHBOURS 8
#define SLOW_FOR_NEIGHBOURS 0.5
#define SLOW_FOR_DISK 0.4  /* a hard disk's inner tracks run at about 0.65 of its median */
#define LEAST_DELAY_NS 1e8 /* less than this may be the host's doing */
#define COLLAPSE 0.25
#define SLOW_FOR_PEERS 0.7

static double kib_per_s(const struct transfer *transfer)
{
    return transfer->ns > 0 ? (double)transfer->bytes / 1024 / seconds_from_ns(transfer->ns) : 0;
}

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* The higher of two middles; 0 of nothing. It sorts the rates. */
static double median(double *rates, size_t count)
{
    if (count == 0)
        return 0;
    qsort(rates, count, sizeof *rates, ascending);
    return rates[count / 2];
}

static double median_around(const transfer_array *transfers, size_t middle, size_t reach)
{
    double rates[MOST_REGIONS];
    size_t count = 0;
    for (size_t i = middle > reach ? middle - reach : 0;
         i < transfers->count && i <= middle + reach; i++)
        if (transfers->items[i].bytes > 0)
            rates[count++] = kib_per_s(&transfers->items[i]);
    return median(rates, count);
}

static bool is_slow(const transfer_array *transfers, size_t index)
{
    const struct transfer *transfer = &transfers->items[index];
    double rate = kib_per_s(transfer);
    return rate > 0 && (double)transfer->ns * SLOW_FOR_NEIGHBOURS > LEAST_DELAY_NS &&
           (rate < SLOW_FOR_NEIGHBOURS * median_around(transfers, index, NEIGHBOURS) ||
            rate < SLOW_FOR_DISK * median_around(transfers, index, MOST_REGIONS));
}

static void describe_regions(const struct accept_state *state, struct acceptance *acceptance)
{
    uint64_t size = state_region_size(state), slow_bytes = 0;
    for (size_t i = 0; i < state->read_regions.count && i < state->write_regions.count; i++) {
        const struct transfer *written = &state->write_regions.items[i];
        const struct transfer *read = &state->read_regions.items[i];
        if (written->worst_ns == 0 && read->worst_ns == 0)
            continue;
        struct region region = {.offset = state->range.offset + i * size,
                                .length = min_u64(size, state->range.length - i * size),
                                .write_kib_per_s = kib_per_s(written),
                                .read_kib_per_s = kib_per_s(read),
                                .write_max_ns = written->worst_ns,
                                .read_max_ns = read->worst_ns,
                                .slow = is_slow(&state->write_regions, i) ||
                                        is_slow(&state->read_regions, i)};
        *LIST_ADD(acceptance->regions) = region;
        slow_bytes += region.slow ? region.length : 0;
    }
    if (slow_bytes > 0)
        warning_add(&acceptance->warnings, "slow-regions",
                    "%s ran at under half the speed of the rest: retries on weak sectors, a full "
                    "write cache, or other work on the disk",
                    size_label(slow_bytes).text);
}

void speeds_describe(const struct accept_state *state, struct acceptance *acceptance)
{
    acceptance->write_kib_per_s = kib_per_s(&state->written);
    acceptance->read_kib_per_s = kib_per_s(&state->read);
    describe_regions(state, acceptance);
    double early = kib_per_s(&state->random_early), late = kib_per_s(&state->random_late);
    /* Both of the last intervals, since one pause of the host can slow either. */
    double last = fmax(kib_per_s(&state->random_last), kib_per_s(&state->random_before_last));
    if (state->random_before_last.bytes > 0 && (last < late || late == 0))
        late = last;
    if (late > 0 && late < COLLAPSE * early)
        warning_add(&acceptance->warnings, "random-write-collapse",
                    "random writes fell from %s to %s as they went on, as those of a shingled "
                    "(SMR) disk or of flash with a small cache do",
                    rate_label(early * 1024).text, rate_label(late * 1024).text);
}

static bool are_peers(const struct acceptance *a, const struct acceptance *b)
{
    return a != b && b->finished && text_equal(a->target.model, b->target.model) &&
           a->target.size_bytes == b->target.size_bytes;
}

static void compare_with_peers(const struct document *document, struct acceptance *disk, bool write)
{
    LIST(double) rates = {0};
    FOR_EACH (const struct acceptance, peer, acceptances_of(document)) {
        double rate = write ? peer->write_kib_per_s : peer->read_kib_per_s;
        if (are_peers(disk, peer) && rate > 0)
            *LIST_ADD(rates) = rate;
    }
    double own = write ? disk->write_kib_per_s : disk->read_kib_per_s;
    double usual = median(rates.items, rates.count), kib = (double)disk->size_bytes / 1024;
    if (own > 0 && own < SLOW_FOR_PEERS * usual && (kib / own - kib / usual) * 1e9 > LEAST_DELAY_NS)
        warning_add(&disk->warnings, "slow-outlier",
                    "it %s at %s, and its peers of the same model and size at %s",
                    write ? "wrote" : "read", rate_label(own * 1024).text,
                    rate_label(usual * 1024).text);
    free(rates.items);
}

void speeds_flag_outliers(struct document *document)
{
    FOR_EACH (struct acceptance, disk, acceptances_of(document))
        if (disk->finished) {
            compare_with_peers(document, disk, false);
            compare_with_peers(document, disk, true);
        }
}
