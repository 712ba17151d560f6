#include "report/tables/answer_tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the side in order. A file may hold more values than fit; those are left out. */
static void add_to_side(uint32_t *side, size_t *count, uint32_t value, bool rising)
{
    size_t at = 0;
    while (at < *count && (rising ? side[at] < value : side[at] > value))
        at++;
    if (*count == MATRIX_MOST_SIDE || (at < *count && side[at] == value))
        return;
    memmove(side + at + 1, side + at, (*count - at) * sizeof *side);
    side[at] = value;
    ++*count;
}

static struct matrix *matrix_for(matrix_list *matrices, const char *id)
{
    FOR_EACH (struct matrix, matrix, *matrices)
        if (text_equal(matrix->id, id))
            return matrix;
    struct matrix *added = LIST_ADD(*matrices);
    added->id = id;
    return added;
}

static void put_in_cell(struct matrix *matrix, const struct result *row)
{
    for (size_t record = 0; record < matrix->record_count; record++)
        for (size_t mix = 0; mix < matrix->mix_count; mix++)
            if (matrix->records[record] == row->job.record_max &&
                matrix->read_pcts[mix] == mix_pct(row->job.load.mix, IO_READ))
                matrix->cells[record][mix] = row;
}

matrix_list matrices_of(const struct document *document)
{
    matrix_list matrices = {0};
    row_list rows = rows_by_test(document, ROWS_MATRIX);
    FOR_EACH_ROW (row, rows) {
        struct matrix *matrix = matrix_for(&matrices, row->id);
        add_to_side(matrix->records, &matrix->record_count, row->job.record_max, true);
        add_to_side(matrix->read_pcts, &matrix->mix_count, mix_pct(row->job.load.mix, IO_READ),
                    false);
    }
    FOR_EACH_ROW (row, rows)
        put_in_cell(matrix_for(&matrices, row->id), row);
    free(rows.items);
    return matrices;
}

struct label matrix_mix_label(uint32_t read_pct)
{
    struct label label;
    TEXT_FORMAT(label.text, "%u/%u", read_pct, mix_pct(mix_of_reads(read_pct), IO_WRITE));
    return label;
}

struct table matrix_table(const struct matrix *matrix, enum metric_id figure)
{
    struct table table = {0};
    table_column(&table, 'r', "Record");
    for (size_t mix = 0; mix < matrix->mix_count; mix++)
        table_column(&table, 'r', matrix_mix_label(matrix->read_pcts[mix]).text);
    for (size_t record = 0; record < matrix->record_count; record++) {
        table_cell(&table, "%s",
                   record_label(matrix->records[record], matrix->records[record]).text);
        for (size_t mix = 0; mix < matrix->mix_count; mix++) {
            const struct result *row = matrix->cells[record][mix];
            table_cell(&table, "%s%s", row ? metric_label(row, figure).text : "-",
                       row && !row->complete ? "*" : "");
        }
    }
    return table;
}

enum tone answer_tone(const struct answer *answer)
{
    static const enum tone tones[] = {TONE_STRONG, TONE_GOOD, TONE_BAD, TONE_WARN};
    return tones[answer->verdict];
}
