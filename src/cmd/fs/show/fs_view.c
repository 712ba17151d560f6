#include "cmd/fs/show/fs_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/tables/details.h"
#include "report/text/sections.h"

/* The rows that share an ID and a run number: one line of Bonnie++'s table. */
struct fs_run_rows {
    char name[ID_LIMIT + 16];            /* the ID, numbered if it has several runs */
    const struct result *first;          /* any row has the settings of the whole run */
    const struct result *of[TEST_COUNT]; /* NULL for a test that was skipped */
};

/* Points into the document. Freed with free(runs.items). */
typedef LIST(struct fs_run_rows) fs_run_list;

/* The rows lie in one array, so their addresses give the document's order. */
static int by_first_row(const void *left, const void *right)
{
    const struct fs_run_rows *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static int by_id(const void *left, const void *right)
{
    const struct fs_run_rows *a = left, *b = right;
    int order = strcmp(a->first->id, b->first->id);
    return order ? order : by_first_row(a, b);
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
    for (size_t i = 0, number = 1; i < runs->count; i++) {
        struct fs_run_rows *run = &runs->items[i];
        bool more = i + 1 < runs->count && text_equal(run->first->id, run[1].first->id);
        TEXT_COPY(run->name, run->first->id);
        if (more || number > 1)
            TEXT_APPEND(run->name, " #%zu", number);
        number = more ? number + 1 : 1;
    }
}

static fs_run_list fs_runs_of(const struct document *document)
{
    fs_run_list runs = {0};
    FOR_EACH (const struct result, row, document->results)
        if (test_is_fs(row->test))
            LIST_ADD(runs)->first = row;
    if (runs.count == 0)
        return runs;
    gather_rows(&runs);
    name_runs(&runs);
    qsort(runs.items, runs.count, sizeof *runs.items, by_first_row);
    return runs;
}

static void describe_small_files(const struct fs_detail *fs, struct buffer *out)
{
    const char *plural = fs->files == 1 ? "" : "s";
    PHRASE(out, "%" PRIu64 " ", fs->files);
    if (fs->file_kind != FS_REGULAR_FILES)
        buffer_format(out, "%s link%s", fs->file_kind == FS_HARD_LINKS ? "hard" : "symbolic",
                      plural);
    else if (fs->file_max_bytes == 0)
        buffer_format(out, "empty file%s", plural);
    else if (fs->file_min_bytes == fs->file_max_bytes)
        buffer_format(out, "file%s of %s", plural, size_label(fs->file_max_bytes).text);
    else
        buffer_format(out, "file%s of %s to %s", plural, size_label(fs->file_min_bytes).text,
                      size_label(fs->file_max_bytes).text);
    if (fs->directories > 1)
        buffer_format(out, " in %" PRIu32 " directories", fs->directories);
}

/* Adds what is known of the settings: "1 GiB file, 8 KiB chunks, 16384 empty files". */
static void describe_fs_run(const struct fs_run_rows *run, struct buffer *out)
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
        PHRASE(out, "%" PRIu64 " seek%s by %" PRIu32 " seeker%s", fs->seeks,
               fs->seeks == 1 ? "" : "s", fs->seekers, fs->seekers == 1 ? "" : "s");
    if (fs->files > 0)
        describe_small_files(fs, out);
    if (fs->direct)
        PHRASE(out, "direct I/O");
    if (fs->synced)
        PHRASE(out, "a flush after each change");
}

/* What rawio's own stat tests leave unmeasured; NULL if the rows have none of them. */
static const char *fs_stat_caveat(const row_list *rows)
{
    FOR_EACH_ROW (row, *rows)
        if ((row->test == TEST_SEQ_STAT || row->test == TEST_RAN_STAT) && row->fs.passes > 0)
            return "Stat tests find names and inodes in memory; only contents come from the disk.";
    return NULL;
}

/* The test's name, and for a per-character test its meaning: "putc stdio". */
static struct label fs_test_label(const struct result *row)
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

/* Grouped by test, with the columns that some row has a figure for. */
static struct table fs_runs_table(const fs_run_list *runs)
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

/* The rows that --raw held against a raw device; only headings if there are none. */
static struct table fs_shares_table(const fs_run_list *runs)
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

static void write_settings(const fs_run_list *runs, const struct report_style *style,
                           struct buffer *out)
{
    text_gap(out);
    FOR_EACH (const struct fs_run_rows, run, *runs) {
        struct buffer words = {0};
        describe_fs_run(run, &words);
        if (words.length > 0)
            text_item(out, style, TONE_PLAIN, "Job", LABEL_COLUMNS, "%s%s%s", run->name,
                      *run->name ? ": " : "", words.data);
        buffer_free(&words);
    }
}

static void write_legend(const row_list *rows, const struct report_style *style, struct buffer *out)
{
    bool too_fast = false, stdio = false;
    FOR_EACH_ROW (row, *rows) {
        too_fast |= row->fs.too_fast;
        stdio |= row->fs.per_char == FS_PER_CHAR_STDIO && row->latency_ns.p50 > 0;
    }
    if (too_fast)
        text_item(out, style, TONE_PLAIN, "+++++", LABEL_COLUMNS,
                  "The test took under half a second, so Bonnie++ gave no rate.");
    if (stdio)
        text_item(out, style, TONE_PLAIN, "stdio", LABEL_COLUMNS,
                  "Latencies are for a chunk of characters.");
    const char *caveat = fs_stat_caveat(rows);
    if (caveat)
        text_item(out, style, TONE_PLAIN, "stat", LABEL_COLUMNS, "%s", caveat);
}

static void write_shares(const fs_run_list *runs, const struct report_style *style,
                         struct buffer *out)
{
    struct table table = fs_shares_table(runs);
    if (table_has_rows(&table))
        text_heading(out, style, "The share of the raw device's speed");
    text_table(&table, style, out);
}

static void text_fs(const struct document *document, const struct report_style *style,
                    struct buffer *out)
{
    fs_run_list runs = fs_runs_of(document);
    if (runs.count == 0)
        return;
    row_list rows = rows_by_test(document, ROWS_FS);
    struct table table = fs_runs_table(&runs);
    detail_list details = {0};
    text_gap(out);
    text_table(&table, style, out);
    write_settings(&runs, style, out);
    write_legend(&rows, style, out);
    details_on_figures(&details, &rows);
    text_details(&details, &rows, style, out);
    write_shares(&runs, style, out);
    free(rows.items);
    free(runs.items);
}

#define TESTS_A_TABLE 6

struct lineup {
    fs_run_list runs;
    /* Per-character rates through stdio and through system calls do not share a scale. */
    double best[TEST_COUNT][FS_PER_CHAR_SYSCALL + 1];
};

static void write_small_print(struct buffer *out, const struct result *row)
{
    if (row->fs.per_char != FS_PER_CHAR_NONE)
        html(out, "<small>%s</small>",
             row->fs.per_char == FS_PER_CHAR_STDIO ? "stdio" : "one-byte calls");
    if (!isnan(metric_value(row, METRIC_TOTAL)))
        html(out, "<small>CPU %s%%</small>", metric_label(row, METRIC_TOTAL).text);
    enum metric_id tail = row->latency_ns.p99 > 0 ? METRIC_P99 : METRIC_MAX;
    if (!isnan(metric_value(row, tail)))
        html(out, "<small>%s %s</small>", metrics[tail].heading, metric_label(row, tail).text);
    if (row->fs.raw_share_pct > 0)
        html(out, "<small>%s%% of raw %s on %s</small>",
             figure_label(row->fs.raw_share_pct, UNIT_PERCENT).text, row->fs.raw_test,
             row->fs.raw_id);
}

static void write_cell(struct buffer *out, const struct lineup *lineup, size_t at, enum test test)
{
    const struct result *row = lineup->runs.items[at].of[test];
    if (!row) {
        html(out, "<td class='r faint'>-</td>");
        return;
    }
    double rate = metric_value(row, metric_of_speed(row));
    html(out, "<td class=r>");
    if (row->fs.too_fast)
        html(out, "too fast to time");
    else if (fs_test_counts_operations(test))
        html(out, "<b>%s%s</b>", figure_label(rate, UNIT_PER_S).text, isnan(rate) ? "" : "/s");
    else
        html(out, "<b>%s</b>", speed_label(rate).text);
    if (lineup->runs.count > 1)
        svg_bar(out, (struct svg_bar){rate, metric_value(row, METRIC_SPREAD_LOW),
                                      metric_value(row, METRIC_SPREAD_HIGH),
                                      lineup->best[test][row->fs.per_char],
                                      lineup->runs.count > SVG_COLOURS ? 0 : at});
    write_small_print(out, row);
    html_flags(out, row);
    html(out, "</td>");
}

static bool has_tests(const struct fs_run_rows *run, enum test first)
{
    for (enum test test = first; test < first + TESTS_A_TABLE; test++)
        if (run->of[test])
            return true;
    return false;
}

static void write_run(struct buffer *out, const struct lineup *lineup, size_t at, enum test first)
{
    struct buffer settings = {0};
    describe_fs_run(&lineup->runs.items[at], &settings);
    html(out, "<tr><td class=t><b>%s</b><small>%s</small></td>", lineup->runs.items[at].name,
         buffer_text(&settings));
    buffer_free(&settings);
    for (enum test test = first; test < first + TESTS_A_TABLE; test++)
        write_cell(out, lineup, at, test);
    html(out, "</tr>\n");
}

static void write_section(struct buffer *out, const struct lineup *lineup, const char *title,
                          enum test first)
{
    row_list rows = {0};
    FOR_EACH (const struct fs_run_rows, run, lineup->runs)
        for (enum test test = first; test < first + TESTS_A_TABLE; test++)
            if (run->of[test])
                *LIST_ADD(rows) = run->of[test];
    if (rows.count == 0)
        return;
    html(out, "<section class=fs><h2>%s</h2><div class=scroll><table class=runs>", title);
    html(out, "<thead><tr><th>Run</th>");
    for (enum test test = first; test < first + TESTS_A_TABLE; test++)
        html(out, "<th class=r>%s<small>%s</small></th>", test_title(test), test_names[test]);
    html(out, "</tr></thead>\n");
    for (size_t at = 0; at < lineup->runs.count; at++)
        if (has_tests(&lineup->runs.items[at], first))
            write_run(out, lineup, at, first);
    html(out, "</table></div>\n");
    const char *caveat = fs_stat_caveat(&rows);
    if (caveat)
        html(out, "<p class=lead>%s</p>\n", caveat);
    html_cautions(out, &rows);
    html(out, "</section>\n");
    free(rows.items);
}

static void html_fs(const struct document *document, struct buffer *out)
{
    struct lineup lineup = {.runs = fs_runs_of(document)};
    FOR_EACH (const struct result, row, document->results) {
        double *best = &lineup.best[row->test][row->fs.per_char];
        *best = fmax(*best, metric_value(row, metric_of_speed(row)));
        *best = fmax(*best, metric_value(row, METRIC_SPREAD_HIGH));
    }
    write_section(out, &lineup, "File system: one big file", TEST_PUTC);
    write_section(out, &lineup, "File system: many small files", TEST_SEQ_CREATE);
    free(lineup.runs.items);
}

const struct view fs_view = {
    .command = "fs",
    .title = "File-system test",
    .text = text_fs,
    .in_text = POSITION_AMONG_ROWS,
    .html = html_fs,
    .in_page = POSITION_AMONG_ROWS,
};
