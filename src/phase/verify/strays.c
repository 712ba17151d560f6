#include "phase/verify/strays.h"

#include "base/arith.h"

#define RECENT_STRAYS 64 /* reads that finish out of order still join */

bool stray_join(struct stray *kept, const struct stray *next)
{
    if (kept->run != next->run || span_end(kept->span) != next->span.offset ||
        kept->source + kept->span.length != next->source)
        return false;
    kept->span.length += next->span.length;
    return true;
}

bool stray_log_add(struct stray_log *log, struct stray stray)
{
    bool added = false;
    spin_lock_take(&log->lock);
    for (unsigned back = 1; !added && back <= min_u64(log->count, RECENT_STRAYS); back++)
        added = stray_join(&log->items[log->count - back], &stray);
    if (!added && log->count < MOST_STRAYS) {
        log->items[log->count++] = stray;
        added = true;
    }
    spin_lock_release(&log->lock);
    return added;
}

/* The table's count if the run is not in it. */
static unsigned index_of(const struct run_table *table, uint64_t run)
{
    unsigned i = 0;
    while (i < table->count && table->of[i].run != run)
        i++;
    return i;
}

void run_table_add(struct run_table *table, struct run_bounds sound)
{
    unsigned i = index_of(table, sound.run);
    if (i < table->count) {
        table->of[i].start = min_u64(table->of[i].start, sound.start);
        table->of[i].end = max_u64(table->of[i].end, sound.end);
    } else if (i < MOST_RUNS) {
        table->of[table->count++] = sound;
    }
}

void run_table_merge(struct run_table *table, const struct run_table *more)
{
    for (unsigned i = 0; i < more->count; i++)
        run_table_add(table, more->of[i]);
}

static bool overlaps(const struct run_bounds *bounds, uint64_t offset, uint64_t length)
{
    return offset < bounds->end && bounds->start < offset + length;
}

bool stray_is_misplaced(const struct stray *stray, const struct run_table *table)
{
    unsigned i = index_of(table, stray->run);
    return i < table->count && (overlaps(&table->of[i], stray->span.offset, stray->span.length) ||
                                overlaps(&table->of[i], stray->source, stray->span.length));
}
