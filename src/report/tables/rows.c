#include "report/tables/rows.h"

#include <stdlib.h>

#include "base/string_map.h"
#include "load/profile.h"

#define LARGEST_SMALL_RECORD (32 * KIB)

struct result_key row_group_key(const struct result *row)
{
    struct result_key key = result_key(row);
    key.total = false;
    /* The file-system tables set the ways of moving a character side by side. */
    if (test_is_fs(row->test))
        key.variant[0] = '\0';
    return key;
}

bool rows_share_test(const struct result *a, const struct result *b)
{
    return a->test == b->test && result_keys_equal(row_group_key(a), row_group_key(b));
}

static bool has_matrix(const struct document *document)
{
    FOR_EACH (const struct answer, answer, document->answers)
        if (text_equal(answer->profile, profile_names[PROFILE_SSD]))
            return true;
    return false;
}

static enum row_kinds kind_of(const struct result *row, bool matrix)
{
    return test_is_fs(row->test)                                    ? ROWS_FS
           : matrix && text_starts_with(row->load, SSD_LOAD_PREFIX) ? ROWS_MATRIX
                                                                    : ROWS_RAW;
}

row_list rows_by_test(const struct document *document, enum row_kinds kinds)
{
    LIST(row_list) parts = {0}; /* two for each test: its rows, and its totals */
    struct string_map ends = {0};
    bool matrix = has_matrix(document);
    FOR_EACH (const struct result, row, document->results) {
        if (!(kinds & kind_of(row, matrix)))
            continue;
        struct result_key key = row_group_key(row);
        size_t *end = string_map_at(&ends, "%d %s\n%s", (int)key.test, key.variant, key.load);
        if (*end == 0 || !parts.items) {
            (void)LIST_ADD(parts);
            (void)LIST_ADD(parts);
            *end = parts.count;
        }
        *LIST_ADD(parts.items[*end - 2 + row->total]) = row;
    }
    row_list rows = {0};
    FOR_EACH (row_list, part, parts) {
        FOR_EACH_ROW (row, *part)
            *LIST_ADD(rows) = row;
        free(part->items);
    }
    free(parts.items);
    string_map_free(&ends);
    return rows;
}

row_list rows_of_test(const row_list *rows, size_t first)
{
    row_list group = {0};
    *LIST_ADD(group) = rows->items[first];
    for (size_t i = first + 1; i < rows->count && rows_share_test(group.items[0], rows->items[i]);
         i++)
        *LIST_ADD(group) = rows->items[i];
    return group;
}

row_list rows_by_target(const row_list *rows)
{
    row_list targets = {0};
    struct string_map seen = {0};
    FOR_EACH_ROW (row, *rows)
        if ((*string_map_at(&seen, "%s\n%s\n%s", row->id, row->target.path,
                            row->target.serial))++ == 0)
            *LIST_ADD(targets) = row;
    string_map_free(&seen);
    return targets;
}

static row_list *phase_of(phase_list *phases, const struct result *row)
{
    FOR_EACH (row_list, phase, *phases)
        if (results_ran_together(phase->items[0], row))
            return phase;
    return LIST_ADD(*phases);
}

phase_list rows_by_phase(const row_list *rows)
{
    phase_list all = {0}, phases = {0};
    FOR_EACH_ROW (row, *rows)
        if (row->phase > 0 && !row->rank.summed) {
            row_list *phase = phase_of(&all, row);
            *LIST_ADD(*phase) = row;
        }
    FOR_EACH (row_list, phase, all)
        if (phase->count > 1)
            *LIST_ADD(phases) = *phase;
        else
            free(phase->items);
    free(all.items);
    return phases;
}

void phases_free(phase_list *phases)
{
    FOR_EACH (row_list, phase, *phases)
        free(phase->items);
    free(phases->items);
}

struct row_id row_classic_id(const struct result *row)
{
    struct row_id id;
    TEXT_FORMAT(id.text, "%s%s%s", row->id, *row->load ? "/" : "", row->load);
    return id;
}

bool row_has_small_records(const struct result *row)
{
    return row->ios > 0 && row->bytes / row->ios <= LARGEST_SMALL_RECORD;
}

double row_kept_pct(const struct result *row)
{
    return 100 * (row_has_small_records(row) ? row->iops / row->alone.iops
                                             : row->kib_per_s / row->alone.kib_per_s);
}
