#include "result/latency_series.h"

#include <string.h>

static const struct field cell_fields[] = {
    FIELD(struct latency_cell, interval, FIELD_REQUIRED),
    FIELD(struct latency_cell, ns, FIELD_REQUIRED),
    FIELD(struct latency_cell, count, FIELD_REQUIRED),
};
static const struct schema cell_schema = SCHEMA(struct latency_cell, cell_fields);

static const struct field series_fields[] = {
    FIELD(struct latency_series, interval_ns, 0),
    LIST_FIELD(struct latency_series, cells, cell_schema, FIELD_ROWS),
};
const struct schema latency_series_schema = SCHEMA(struct latency_series, series_fields);

static uint64_t class_of(uint64_t ns)
{
    unsigned below = 62U - (unsigned)__builtin_clzll(ns | 2);
    return ns >> below << below;
}

/* The list must have room for one more. */
static void place_cell(struct latency_series *series, struct latency_cell cell)
{
    size_t index = series->cells.count;
    for (; index > 0; index--) {
        struct latency_cell *before = &series->cells.items[index - 1];
        if (before->interval == cell.interval && before->ns == cell.ns) {
            before->count += cell.count;
            return;
        }
        if (before->interval < cell.interval ||
            (before->interval == cell.interval && before->ns < cell.ns))
            break;
    }
    struct latency_cell *at = &series->cells.items[index];
    memmove(at + 1, at, (series->cells.count++ - index) * sizeof cell);
    *at = cell;
}

/* No cell moves to a later index, so this can be done within the list. */
static void coarsen(struct latency_series *series)
{
    size_t count = series->cells.count;
    series->interval_ns *= 2;
    series->cells.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct latency_cell cell = series->cells.items[i];
        cell.interval /= 2;
        place_cell(series, cell);
    }
}

void latency_series_add(struct latency_series *series, uint64_t at_ns, uint64_t ns, uint64_t count)
{
    if (series->interval_ns == 0)
        series->interval_ns = LATENCY_FIRST_INTERVAL_NS;
    while (at_ns / series->interval_ns >= LATENCY_INTERVALS)
        coarsen(series);
    series->cells.items =
        list_grown(series->cells.items, series->cells.count, sizeof *series->cells.items);
    place_cell(series,
               (struct latency_cell){(uint32_t)(at_ns / series->interval_ns), class_of(ns), count});
}

void latency_series_merge(struct latency_series *into, const struct latency_series *from,
                          uint64_t delay_ns)
{
    if (into->interval_ns == 0)
        into->interval_ns = from->interval_ns;
    while (from->interval_ns > 0 && into->interval_ns <= from->interval_ns / 2)
        coarsen(into);
    FOR_EACH (const struct latency_cell, cell, from->cells)
        latency_series_add(into,
                           delay_ns + cell->interval * from->interval_ns + from->interval_ns / 2,
                           cell->ns, cell->count);
}
