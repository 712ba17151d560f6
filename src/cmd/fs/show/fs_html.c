/* File-system runs side by side, rawio's own and those read from Bonnie and Bonnie++. */
#include <math.h>
#include <stdlib.h>

#include "cmd/fs/show/fs_runs.h"
#include "report/html/html.h"
#include "report/html/svg.h"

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

void html_fs(const struct document *document, struct buffer *out)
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
