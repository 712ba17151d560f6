#include "report/tables/row_tables.h"

/* A table in the making, and the columns that tell its rows apart. */
struct row_table {
    struct table table;
    bool loads, mixes;
};

bool rows_have_loads(const row_list *rows)
{
    FOR_EACH_ROW (row, *rows)
        if (*row->load)
            return true;
    return false;
}

static bool have_several_mixes(const row_list *rows)
{
    const struct result *first = NULL;
    FOR_EACH_ROW (row, *rows) {
        if (row->test != TEST_MX)
            continue;
        first = first ? first : row;
        if (!mix_equal(row->job.load.mix, first->job.load.mix))
            return true;
    }
    return false;
}

static struct row_table start_table(const row_list *rows, const char *first_heading)
{
    struct row_table made = {.loads = rows_have_loads(rows), .mixes = have_several_mixes(rows)};
    table_column(&made.table, 'l', first_heading);
    if (made.loads)
        table_column(&made.table, 'i', "Load");
    table_column(&made.table, 'i', "ID");
    return made;
}

static void start_row(struct row_table *made, const char *first_cell, const struct result *row)
{
    table_cell(&made->table, "%s", first_cell);
    if (made->loads)
        table_cell(&made->table, "%s", row->load);
    table_cell(&made->table, "%s", row->id);
}

/* The shares come last, so that every figure keeps its column. */
static void end_row(struct row_table *made, const struct result *row)
{
    bool shares = made->mixes && row->test == TEST_MX;
    table_cell(&made->table, "%s%s%s", row->complete ? "" : "*",
               !row->complete && shares ? " " : "", shares ? result_key(row).variant : "");
    table_tone(&made->table, row->complete ? TONE_PLAIN : TONE_BAD);
}

static void add_figures(struct table *table, const struct result *row,
                        const struct metric_list *figures)
{
    for (size_t i = 0; i < figures->count; i++) {
        table_metric(table, row, figures->ids[i]);
        table_tone(table, row->total ? TONE_STRONG : TONE_PLAIN);
    }
}

static void add_headings(struct table *table, const struct metric_list *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        table_column(table, 'r', metric_heading(figures->ids[i]).text);
}

struct table rows_table_of(const row_list *rows, const struct metric_list *figures)
{
    struct row_table made = start_table(rows, "Test");
    add_headings(&made.table, figures);
    table_column(&made.table, 'l', "");
    for (size_t at = 0; at < rows->count; at++) {
        const struct result *row = rows->items[at];
        bool follows_several = at >= 2 && rows_share_test(rows->items[at - 1], rows->items[at - 2]);
        if (follows_several && !rows_share_test(row, rows->items[at - 1]))
            table_gap(&made.table);
        start_row(&made, test_names[row->test], row);
        add_figures(&made.table, row, figures);
        end_row(&made, row);
    }
    return made.table;
}

/* Always seven columns, so a load's name joins the ID. */
static struct table classic_table(const row_list *rows, const struct metric_list *figures)
{
    struct table table = {.layout = "li"};
    table_headings(&table, "Test", "ID", NULL);
    add_headings(&table, figures);
    FOR_EACH_ROW (row, *rows) {
        table_cell(&table, "%s", test_names[row->test]);
        table_cell(&table, "%s", row_classic_id(row).text);
        add_figures(&table, row, figures);
    }
    return table;
}

struct table rows_table(const row_list *rows, enum row_columns columns)
{
    /* Scripts count on this order, so a new figure goes last. */
    static const struct metric_list sets[] = {
        [COLUMNS_CLASSIC] = {5,
                             {METRIC_KIB_PER_S, METRIC_USER, METRIC_SYS, METRIC_TOTAL, METRIC_IOS}},
        [COLUMNS_MAIN] = {8,
                          {METRIC_KIB_PER_S, METRIC_USER, METRIC_SYS, METRIC_TOTAL, METRIC_IOS,
                           METRIC_IOPS, METRIC_P50, METRIC_P99}},
        [COLUMNS_LATENCY] = {9,
                             {METRIC_MIN, METRIC_MEAN, METRIC_P50, METRIC_P90, METRIC_P99,
                              METRIC_P999, METRIC_MAX, METRIC_P95, METRIC_P9999}},
        [COLUMNS_WORK] = {4, {METRIC_BYTES, METRIC_SECONDS, METRIC_FLUSH_SECONDS, METRIC_DEPTH}},
    };
    return (columns == COLUMNS_CLASSIC ? classic_table : rows_table_of)(rows, &sets[columns]);
}

static void add_direction(struct row_table *made, const struct result *row, enum io_op op,
                          const struct metric_list *figures, bool points)
{
    start_row(made, io_op_name(op), row);
    if (points) {
        table_cell(&made->table, "%s", record_label(row->job.record_min, row->job.record_max).text);
        table_cell(&made->table, "%u", row->workers);
        table_cell(&made->table, "%u", row->depth);
    }
    for (size_t i = 0; i < figures->count; i++)
        table_metric(&made->table, row, metric_of_op(figures->ids[i], op));
    end_row(made, row);
}

struct table directions_table(const row_list *rows, bool points)
{
    static const struct metric_list in_run = {7,
                                              {METRIC_KIB_PER_S, METRIC_IOS, METRIC_IOPS,
                                               METRIC_P50, METRIC_P95, METRIC_P99, METRIC_P9999}};
    static const struct metric_list in_sweep = {
        4, {METRIC_KIB_PER_S, METRIC_IOPS, METRIC_P50, METRIC_P99}};
    const struct metric_list *figures = points ? &in_sweep : &in_run;
    struct row_table made = start_table(rows, "Mix");
    if (points) {
        table_column(&made.table, 'r', "Record");
        table_column(&made.table, 'r', "-p");
        table_column(&made.table, 'r', "-q");
    }
    add_headings(&made.table, figures);
    table_column(&made.table, 'l', "");
    FOR_EACH_ROW (row, *rows)
        if (result_is_mixed(row) && !test_is_fs(row->test)) {
            FOR_EACH_MIX_OP (op)
                if (row->of[op].ios > 0)
                    add_direction(&made, row, op, figures, points);
        }
    return made.table;
}

struct table alone_table(const row_list *rows)
{
    static const enum metric_id figures[] = {METRIC_ALONE_KIB_PER_S, METRIC_ALONE_IOPS,
                                             METRIC_ALONE_P99};
    struct row_table made = start_table(rows, "Alone");
    add_headings(&made.table,
                 &(struct metric_list){3, {METRIC_KIB_PER_S, METRIC_IOPS, METRIC_P99}});
    table_column(&made.table, 'r', "%Kept together");
    table_column(&made.table, 'l', "");
    FOR_EACH_ROW (row, *rows) {
        if (!(row->alone.iops > 0))
            continue;
        start_row(&made, test_names[row->test], row);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            table_metric(&made.table, row, figures[i]);
        table_cell(&made.table, "%s", figure_label(row_kept_pct(row), UNIT_PERCENT).text);
        end_row(&made, row);
    }
    return made.table;
}
