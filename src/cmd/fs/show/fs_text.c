/* The file-system results, rawio's own or read from Bonnie and Bonnie++. */
#include <stdlib.h>
#include <string.h>

#include "cmd/fs/show/fs_runs.h"
#include "report/text/sections.h"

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
    if (table.cells.count > strlen(table.layout))
        text_heading(out, style, "The share of the raw device's speed");
    text_table(&table, style, out);
}

void text_fs(const struct document *document, const struct report_style *style, struct buffer *out)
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
