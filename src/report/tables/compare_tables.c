#include "report/tables/compare_tables.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/tables/details.h"

enum tone verdict_tone(enum comparison_verdict verdict)
{
    static const enum tone tones[] = {
        [COMPARED_UNCLEAR] = TONE_WARN,
        [COMPARED_SAME] = TONE_STRONG,
        [COMPARED_FASTER] = TONE_GOOD,
        [COMPARED_SLOWER] = TONE_BAD,
    };
    return tones[verdict];
}

struct buffer comparisons_legend(const struct document *document)
{
    const struct comparison *first = document->comparisons.items;
    struct label basis = comparison_basis_label(first);
    bool intervals = false, alike = true, one_confidence = true;
    FOR_EACH (const struct comparison, comparison, document->comparisons) {
        intervals |= comparison->basis != BASIS_SINGLE_RUN;
        alike &= text_equal(comparison_basis_label(comparison).text, basis.text);
        one_confidence &= comparison->confidence == first->confidence;
    }
    struct buffer legend = {0};
    buffer_add(&legend, "Ratios are to the baseline");
    if (alike)
        buffer_format(&legend, ", from %s", basis.text);
    if (!intervals)
        buffer_add(&legend, ". An interval needs --repeat, several runs of each, or live rounds");
    else if (one_confidence && first->confidence > 0.951)
        buffer_format(&legend, ", with 95%% intervals that hold together (%.4g%% each)",
                      100 * first->confidence);
    else
        buffer_add(&legend, ", with 95% intervals");
    buffer_add(&legend, ".");
    return legend;
}

bool share_baseline(const struct comparison *a, const struct comparison *b)
{
    return result_keys_equal(comparison_key(a), comparison_key(b)) &&
           text_equal(a->baseline, b->baseline);
}

bool document_has_points(const struct document *document)
{
    FOR_EACH (const struct comparison, comparison, document->comparisons)
        if (strstr(comparison->variant, "-c "))
            return true;
    return document->knees.count > 0 ||
           (text_equal(document->command, "sweep") && document->limits.count == 0);
}

static const struct result *swept_beside(const struct document *document, const struct result *row)
{
    for (const struct result *earlier = document->results.items; row->phase && earlier < row;
         earlier++)
        if (results_ran_together(earlier, row))
            return earlier;
    return NULL;
}

struct label sweep_company(const struct document *document, const struct result *row)
{
    const struct result *point = swept_beside(document, row);
    struct label label = {""};
    if (point)
        TEXT_FORMAT(label.text, "beside %s", load_label(&point->job).text);
    return label;
}

static bool paced_and_cached_alike(const row_list *rows)
{
    const struct job *first = &rows->items[0]->job;
    FOR_EACH_ROW (row, *rows)
        if (row->job.cached != first->cached || (row->job.rate > 0) != (first->rate > 0) ||
            (row->job.rate != first->rate && !rows_share_test(row, rows->items[0])))
            return false;
    return true;
}

/* Under --max-rate the pace in I/Os differs from one record size to the next. */
static void describe_pace_and_cache(const row_list *rows, const char *name, struct buffer *text)
{
    const struct job *job = &rows->items[0]->job;
    const char *space = *name ? " " : "";
    bool one_rate = true;
    FOR_EACH_ROW (row, *rows)
        one_rate &= row->job.rate == job->rate;
    if (job->cached)
        PHRASE(text, "%s%sthrough the page cache", name, space);
    if (job->rate > 0 && one_rate)
        PHRASE(text, "%s%spaced at %g IOPS", name, space, job->rate);
    else if (job->rate > 0)
        PHRASE(text, "%s%spaced", name, space);
    if (job->rate > 0 && !*name)
        buffer_add(text, ", which caps every curve");
}

struct buffer sweep_job(const row_list *rows)
{
    struct buffer text = {0};
    const char *stream = NULL;
    FOR_EACH_ROW (row, *rows) {
        if (!strstr(buffer_text(&text), row->engine))
            PHRASE(&text, "%s engine", row->engine);
        if (test_is_sequential(row->test))
            stream = stream_names[row->job.stream];
    }
    if (stream)
        PHRASE(&text, "%s stream", stream);
    if (paced_and_cached_alike(rows)) {
        describe_pace_and_cache(rows, "", &text);
        return text;
    }
    for (size_t first = 0; first < rows->count;) {
        row_list group = rows_of_test(rows, first);
        const struct result *row = group.items[0];
        describe_pace_and_cache(&group, *row->load ? row->load : test_names[row->test], &text);
        first += group.count;
    }
    return text;
}

static void add_flags(struct table *table, const struct result *row)
{
    char flags[80] = "";
    FOR_EACH (const struct warning, warning, row->warnings) {
        const char *suffix = strstr(warning->code, "-rank");
        if (suffix)
            TEXT_APPEND(flags, "%s%.*s", *flags ? ", " : "", (int)(suffix - warning->code),
                        warning->code);
    }
    table_cell(table, "%s", flags);
    table_tone(table, TONE_WARN);
}

static void add_speed(struct table *table, const struct result *sum, double speed)
{
    enum metric_id id = metric_of_speed(sum);
    double total = metric_value(sum, id);
    table_cell(table, "%s", figure_label(isnan(total) ? NAN : speed, metrics[id].unit).text);
    table_cell(table, "%s", id == METRIC_IOPS ? "/sec" : "K/sec");
    table_cell(table, "%s", figure_label(100 * speed / total, UNIT_PERCENT).text);
}

static void add_row(struct table *table, const struct result *sum, const struct result *row)
{
    const struct rank *rank = &row->rank;
    bool counts = metric_of_speed(row) == METRIC_IOPS;
    table_cell(table, "%s", *row->load ? row->load : test_names[row->test]);
    if (row == sum) {
        table_cell(table, "%s", row->total ? "total" : "sum");
        table_cell(table, "%" PRIu32 " of %" PRIu32, rank->summed, rank->count);
        add_speed(table, sum, counts ? row->iops : row->kib_per_s);
        table_cell(table, "%s", "");
    } else {
        table_cell(table, "%" PRIu32, rank->index);
        table_cell(table, "%s", row->host.name);
        add_speed(table, sum, counts ? rank->overlap_iops : rank->overlap_kib_per_s);
        table_cell(table, "+%ss", figure_label(rank->late_seconds, UNIT_SECONDS).text);
    }
    table_cell(table, "%s", figure_label(rank->overlap_pct, UNIT_PERCENT).text);
    add_flags(table, row);
}

struct table sum_table(const struct document *document)
{
    struct table table = {.layout = "irirlrrrl"};
    table_headings(&table, "Test", "Rank", "Host", "Speed", "", "%Sum", "Start", "%Overlap", "",
                   NULL);
    const struct result *sum = NULL;
    FOR_EACH (const struct result, row, document->results) {
        if (row->rank.summed) {
            sum = row;
            table_gap(&table);
        }
        if (sum && (size_t)(row - sum) <= sum->rank.summed)
            add_row(&table, sum, row);
    }
    return table;
}
