#include "cmd/fs/show/fs_runs.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/tables/details.h"

/* The rows lie in one array, so their addresses give the document's order. */
static int by_place(const void *left, const void *right)
{
    const struct fs_run_rows *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static int by_id(const void *left, const void *right)
{
    const struct fs_run_rows *a = left, *b = right;
    int order = strcmp(a->first->id, b->first->id);
    return order ? order : by_place(a, b);
}

static int by_id_and_number(const void *left, const void *right)
{
    const struct fs_run_rows *a = left, *b = right;
    if (a->first->fs.run == b->first->fs.run || !text_equal(a->first->id, b->first->id))
        return by_id(a, b);
    return a->first->fs.run < b->first->fs.run ? -1 : 1;
}

/* From one run for each row. Where an ID and a number have a test twice, that is another run. */
static void gather_rows(fs_run_list *runs)
{
    size_t kept = 0, next[TEST_COUNT] = {0};
    qsort(runs->items, runs->count, sizeof *runs->items, by_id_and_number);
    for (size_t i = 0; i < runs->count; i++) {
        const struct result *row = runs->items[i].first;
        const struct result *last = kept > 0 ? runs->items[kept - 1].first : row;
        if (last->fs.run != row->fs.run || !text_equal(last->id, row->id))
            for (size_t test = 0; test < TEST_COUNT; test++)
                next[test] = kept;
        if (next[row->test] == kept)
            runs->items[kept++].first = row;
        runs->items[next[row->test]++].of[row->test] = row;
    }
    runs->count = kept;
}

static void name_runs(fs_run_list *runs)
{
    qsort(runs->items, runs->count, sizeof *runs->items, by_id);
    for (size_t i = 0, place = 1; i < runs->count; i++) {
        struct fs_run_rows *run = &runs->items[i];
        bool more = i + 1 < runs->count && text_equal(run->first->id, run[1].first->id);
        TEXT_COPY(run->name, run->first->id);
        if (more || place > 1)
            TEXT_APPEND(run->name, " #%zu", place);
        place = more ? place + 1 : 1;
    }
}

fs_run_list fs_runs_of(const struct document *document)
{
    fs_run_list runs = {0};
    FOR_EACH (const struct result, row, document->results)
        if (test_is_fs(row->test))
            LIST_ADD(runs)->first = row;
    if (runs.count == 0)
        return runs;
    gather_rows(&runs);
    name_runs(&runs);
    qsort(runs.items, runs.count, sizeof *runs.items, by_place);
    return runs;
}

static void describe_small_files(const struct fs_detail *fs, struct buffer *out)
{
    PHRASE(out, "%" PRIu64 " ", fs->files);
    if (fs->file_kind != FS_REGULAR_FILES)
        buffer_add(out, fs->file_kind == FS_HARD_LINKS ? "hard links" : "symbolic links");
    else if (fs->file_max_bytes == 0)
        buffer_add(out, "empty files");
    else if (fs->file_min_bytes == fs->file_max_bytes)
        buffer_format(out, "files of %s", size_label(fs->file_max_bytes).text);
    else
        buffer_format(out, "files of %s to %s", size_label(fs->file_min_bytes).text,
                      size_label(fs->file_max_bytes).text);
    if (fs->directories > 1)
        buffer_format(out, " in %" PRIu32 " directories", fs->directories);
}

void describe_fs_run(const struct fs_run_rows *run, struct buffer *out)
{
    const struct result *row = run->first;
    const struct fs_detail *fs = &row->fs;
    if (*fs->program && !text_equal(fs->program, "rawio"))
        PHRASE(out, "%s%s%s", fs->program, *fs->version ? " " : "", fs->version);
    if (*row->target.file_system)
        PHRASE(out, "%s", row->target.file_system);
    if (row->workers > 0 && row->test != TEST_SEEKS)
        PHRASE(out, "%" PRIu32 " worker%s", row->workers, row->workers == 1 ? "" : "s");
    if (fs->file_bytes > 0)
        PHRASE(out, "%s file", size_label(fs->file_bytes).text);
    if (fs->file_bytes > 0 && fs->chunk_bytes > 0)
        PHRASE(out, "%s chunks", size_label(fs->chunk_bytes).text);
    if (fs->seeks > 0 && fs->seekers > 0)
        PHRASE(out, "%" PRIu64 " seeks by %" PRIu32 " seekers", fs->seeks, fs->seekers);
    if (fs->files > 0)
        describe_small_files(fs, out);
    if (fs->direct)
        PHRASE(out, "direct I/O");
    if (fs->synced)
        PHRASE(out, "a flush after each change");
}

const char *fs_stat_caveat(const row_list *rows)
{
    FOR_EACH_ROW (row, *rows)
        if ((row->test == TEST_SEQ_STAT || row->test == TEST_RAN_STAT) && row->fs.passes > 0)
            return "Stat tests find names and inodes in memory; only contents come from the disk.";
    return NULL;
}

struct label fs_test_label(const struct result *row)
{
    struct label label;
    TEXT_COPY(label.text, test_names[row->test]);
    if (fs_test_is_per_char(row->test) && row->fs.per_char != FS_PER_CHAR_NONE)
        TEXT_APPEND(label.text, " %s", fs_per_char_names[row->fs.per_char]);
    return label;
}

static bool any_knows(const fs_run_list *runs, enum metric_id id, bool wanted)
{
    FOR_EACH (const struct fs_run_rows, run, *runs)
        for (enum test test = TEST_PUTC; test < TEST_COUNT; test++)
            if (run->of[test] && isfinite(metric_value(run->of[test], id)) == wanted)
                return true;
    return false;
}

static void add_rate(struct table *table, const struct fs_run_rows *run, const struct result *row)
{
    table_cell(table, "%s", fs_test_label(row).text);
    table_cell(table, "%s", run->name);
    if (row->fs.too_fast)
        table_cell(table, "+++++");
    else
        table_metric(table, row, metric_of_speed(row));
    table_cell(table, "%s%s", fs_test_counts_operations(row->test) ? "/sec" : "K/sec",
               row->complete ? "" : " *");
    if (!row->complete)
        table_tone(table, TONE_BAD);
}

/* Bonnie gives only the total CPU, and Bonnie++ besides that only the worst latency. */
static size_t choose_figures(const fs_run_list *runs, enum metric_id figures[5])
{
    size_t count = 0;
    bool split = !any_knows(runs, METRIC_USER, false);
    figures[count++] = split ? METRIC_USER : METRIC_TOTAL;
    if (split)
        figures[count++] = METRIC_SYS;
    if (any_knows(runs, METRIC_P50, true)) {
        figures[count++] = METRIC_P50;
        figures[count++] = METRIC_P99;
    }
    if (any_knows(runs, METRIC_MAX, true))
        figures[count++] = METRIC_MAX;
    return count;
}

struct table fs_runs_table(const fs_run_list *runs)
{
    enum metric_id figures[5];
    size_t count = choose_figures(runs, figures);
    struct table table = {.layout = "lirl"};
    table_headings(&table, "Test", "ID", "Rate", "", NULL);
    for (size_t i = 0; i < count; i++)
        table_column(&table, 'r', metrics[figures[i]].heading);
    bool any = false;
    for (enum test test = TEST_PUTC; test < TEST_COUNT; test++) {
        if (any && (runs->count > 1 || test == TEST_SEQ_CREATE))
            table_gap(&table);
        FOR_EACH (const struct fs_run_rows, run, *runs) {
            if (!run->of[test])
                continue;
            any = true;
            add_rate(&table, run, run->of[test]);
            for (size_t i = 0; i < count; i++)
                table_metric(&table, run->of[test], figures[i]);
        }
    }
    return table;
}

struct table fs_shares_table(const fs_run_list *runs)
{
    struct table table = {.layout = "lirlrtr"};
    table_headings(&table, "Test", "ID", "Rate", "", "Raw", "From", "Share", NULL);
    for (enum test test = TEST_PUTC; test <= TEST_SEEKS; test++)
        FOR_EACH (const struct fs_run_rows, run, *runs) {
            const struct result *row = run->of[test];
            if (!row || !(row->fs.raw_share_pct > 0))
                continue;
            add_rate(&table, run, row);
            table_cell(&table, "%s",
                       figure_label(row->fs.raw_rate, metrics[metric_of_speed(row)].unit).text);
            table_cell(&table, "%s %s", row->fs.raw_test, row->fs.raw_id);
            table_cell(&table, "%s%%", figure_label(row->fs.raw_share_pct, UNIT_PERCENT).text);
        }
    return table;
}

const struct view fs_view = {
    .command = "fs",
    .title = "File-system test",
    .text = text_fs,
    .in_text = POSITION_AMONG_ROWS,
    .html = html_fs,
    .in_page = POSITION_AMONG_ROWS,
};
