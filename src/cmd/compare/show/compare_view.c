#include "cmd/compare/show/compare_view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cmd/compare/comparison.h"
#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/tables/details.h"
#include "report/text/sections.h"

#define VERDICT_COLUMNS 9
#define BAR_COLUMNS 20
#define WIDEST_RATIO 1000.0

static enum tone comparison_tone(enum comparison_verdict verdict)
{
    static const enum tone tones[] = {
        [COMPARED_UNCLEAR] = TONE_WARN,
        [COMPARED_SAME] = TONE_STRONG,
        [COMPARED_FASTER] = TONE_GOOD,
        [COMPARED_SLOWER] = TONE_BAD,
    };
    return tones[verdict];
}

/* What the ratios and intervals are. */
static struct buffer comparisons_legend(const struct document *document)
{
    const struct comparison *first = comparisons_of(document).items;
    struct label basis = comparison_basis_label(first);
    bool intervals = false, alike = true, one_confidence = true;
    FOR_EACH (const struct comparison, comparison, comparisons_of(document)) {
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

/* Whether the two belong in one table. */
static bool share_baseline(const struct comparison *a, const struct comparison *b)
{
    return result_keys_equal(comparison_key(a), comparison_key(b)) &&
           text_equal(a->baseline, b->baseline);
}

static enum tone tone_of(const struct comparison *comparison, enum judged_figure figure)
{
    return figure == comparison->judged_on ? comparison_tone(comparison->verdict) : TONE_PLAIN;
}

static void add_figure(struct table *table, const struct comparison *comparison,
                       enum judged_figure figure)
{
    table_cell(table, "%s", estimate_label(comparison_figure(comparison, figure)).text);
    table_tone(table, tone_of(comparison, figure));
}

static void add_bar(struct table *table, const char *id, double ratio, double longest)
{
    table_cell(table, "%s", id);
    table_cell(table, "%s", text_bar(ratio > 0 ? ratio / longest : 0, BAR_COLUMNS).text);
    table_cell(table, "%s", estimate_label((struct estimate){ratio, NAN, NAN}).text);
}

static void write_bars(const struct comparison *first, const struct comparison *end,
                       const struct report_style *style, struct buffer *out)
{
    double longest = 1;
    for (const struct comparison *comparison = first; comparison < end; comparison++)
        longest = fmax(longest, comparison->ratio);
    struct table table = {.layout = "ilr"};
    table_headings(&table, "ID", "Throughput", "", NULL);
    add_bar(&table, first->baseline, 1, longest);
    for (const struct comparison *comparison = first; comparison < end; comparison++) {
        add_bar(&table, comparison->id, comparison->ratio, longest);
        table_tone(&table, tone_of(comparison, JUDGED_THROUGHPUT));
    }
    text_table(&table, style, out);
    text_gap(out);
}

/* The p99 of each operation that some comparison has by itself. */
static void write_operations(const struct comparison *first, const struct comparison *end,
                             const struct report_style *style, struct buffer *out)
{
    enum judged_figure shown[JUDGED_FLUSH_P99];
    size_t count = 0;
    for (enum judged_figure figure = JUDGED_READ_P99; figure <= JUDGED_FLUSH_P99; figure++)
        for (const struct comparison *comparison = first; comparison < end; comparison++)
            if (comparison_figure(comparison, figure).ratio > 0) {
                shown[count++] = figure;
                break;
            }
    struct table table = {0};
    table_column(&table, 'i', "ID");
    for (size_t i = 0; i < count; i++)
        table_column(&table, 'l', judged_figure_title(shown[i]));
    for (const struct comparison *comparison = first; count > 0 && comparison < end; comparison++) {
        table_cell(&table, "%s", comparison->id);
        for (size_t i = 0; i < count; i++)
            add_figure(&table, comparison, shown[i]);
    }
    text_next_table(table, style, out);
}

static bool same_differences(const struct comparison *a, const struct comparison *b)
{
    bool same = a->differences.count == b->differences.count && text_equal(a->id, b->id) &&
                text_equal(a->baseline, b->baseline);
    for (size_t i = 0; same && i < a->differences.count; i++)
        same = text_equal(a->differences.items[i].baseline, b->differences.items[i].baseline) &&
               text_equal(a->differences.items[i].value, b->differences.items[i].value);
    return same;
}

/* Every test of two sides finds the same, so it is shown once, after all the verdicts. */
static struct table differences_table(const struct document *document,
                                      const struct comparison *comparison)
{
    struct table table = {.layout = "ltt"};
    table_headings(&table, "", comparison->baseline, comparison->id, NULL);
    if (comparison->differences.count == 0)
        return table;
    for (const struct comparison *earlier = comparisons_of(document).items; earlier < comparison;
         earlier++)
        if (same_differences(earlier, comparison))
            return table;
    FOR_EACH (const struct difference, difference, comparison->differences) {
        table_cell(&table, "%s", difference->what);
        table_cell(&table, "%s", difference->baseline);
        table_cell(&table, "%s", difference->value);
    }
    return table;
}

static void text_differences(const struct document *document, const struct report_style *style,
                             struct buffer *out)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document)) {
        struct table table = differences_table(document, comparison);
        if (table_has_rows(&table))
            text_heading(out, style, "How %s differs from %s", comparison->id,
                         comparison->baseline);
        text_table_in_full(&table, style, out);
    }
}

static void html_differences(const struct document *document, struct buffer *out)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document)) {
        struct table table = differences_table(document, comparison);
        if (table_has_rows(&table)) {
            html(out, "<h3>How %s differs from %s</h3>", comparison->id, comparison->baseline);
            html_table(out, &table);
        }
        table_free(&table);
    }
}

static void write_group(const struct comparison *first, const struct comparison *end,
                        const struct report_style *style, struct buffer *out)
{
    text_heading(out, style, "%s against %s", result_key_title(comparison_key(first)).text,
                 first->baseline);
    if (style->terminal)
        write_bars(first, end, style, out);
    struct table table = {.layout = "illl"};
    table_headings(&table, "ID", "Throughput", "p99 latency", "CPU per I/O", NULL);
    for (const struct comparison *comparison = first; comparison < end; comparison++) {
        table_cell(&table, "%s", comparison->id);
        add_figure(&table, comparison, JUDGED_THROUGHPUT);
        add_figure(&table, comparison, JUDGED_P99);
        table_cell(&table, "%s", estimate_label(comparison->cpu_per_io).text);
    }
    text_table(&table, style, out);
    write_operations(first, end, style, out);
    for (const struct comparison *comparison = first; comparison < end; comparison++) {
        text_item(out, style, comparison_tone(comparison->verdict),
                  comparison_verdict_names[comparison->verdict], VERDICT_COLUMNS, "%s",
                  comparison->sentence);
        if (*comparison->cause.sentence)
            text_item(out, style, TONE_WARN, "why", VERDICT_COLUMNS, "%s",
                      comparison->cause.sentence);
    }
}

static void text_compare(const struct document *document, const struct report_style *style,
                         struct buffer *out)
{
    if (comparisons_of(document).count == 0)
        return;
    const struct comparison *first = comparisons_of(document).items;
    const struct comparison *last = first + comparisons_of(document).count;
    for (const struct comparison *end = first; first < last; first = end) {
        while (end < last && share_baseline(first, end))
            end++;
        write_group(first, end, style, out);
    }
    struct buffer legend = comparisons_legend(document);
    text_gap(out);
    text_paragraph(out, 0, "%s", legend.data);
    buffer_free(&legend);
    text_differences(document, style, out);
}

/* A ratio's distance from 1, on a scale where a half and a double are as far. */
static double distance(double ratio)
{
    return ratio > 0 ? fmin(fabs(log(ratio)), log(WIDEST_RATIO)) : 0;
}

static double share_of(double ratio, double reach)
{
    return ratio > 0 ? fmin(fmax(0.5 + log(ratio) / reach / 2, 0), 1) : NAN;
}

static double reach_of(const struct document *document)
{
    double reach = log(1.05);
    FOR_EACH (const struct comparison, comparison, comparisons_of(document)) {
        struct estimate speed = comparison_speed(comparison);
        reach = fmax(reach, fmax(distance(speed.low), distance(speed.high)));
        reach = fmax(reach, distance(speed.ratio));
        reach = fmax(reach, distance(1 + comparison->margin_pct / 100));
    }
    return 1.1 * reach;
}

static void draw_ratio(struct buffer *out, const struct comparison *comparison, double reach)
{
    double margin = fmax(0, comparison->margin_pct / 100);
    double from = fmax(0, share_of(1 - margin, reach)), to = share_of(1 + margin, reach);
    html(out,
         "<svg class='ratio %s' aria-hidden=true><rect x='%f%%' width='%f%%' height='100%%'/>"
         "<line class=axis x1='50%%' x2='50%%' y2='100%%'/>",
         html_tone(comparison_tone(comparison->verdict)), 100 * from, 100 * (to - from));
    struct estimate speed = comparison_speed(comparison);
    svg_whiskers(out, share_of(speed.low, reach), share_of(speed.high, reach));
    if (speed.ratio > 0)
        html(out, "<circle cx='%f%%' cy='50%%' r='4'/>", 100 * share_of(speed.ratio, reach));
    html(out, "</svg>");
}

static void write_estimate(struct buffer *out, struct estimate estimate, enum tone tone)
{
    struct label ratio = estimate_label((struct estimate){estimate.ratio, NAN, NAN});
    html(out, "<td class='r %s'>%s<small>%s</small></td>", html_tone(tone), ratio.text,
         estimate_label(estimate).text + strlen(ratio.text));
}

static void write_row(struct buffer *out, const struct document *document,
                      const struct comparison *comparison, double reach)
{
    html(out, "<tr class=joined><td class=t><b>%s</b>", comparison->id);
    FOR_EACH (const struct result, row, document->results)
        if (comparison_has_row(comparison, comparison->id, row))
            html_flags(out, row);
    html(out, "</td><td class='l %s'>%s</td><td class=chart>",
         html_tone(comparison_tone(comparison->verdict)),
         comparison_verdict_names[comparison->verdict]);
    draw_ratio(out, comparison, reach);
    html(out, "</td>");
    for (enum judged_figure figure = JUDGED_THROUGHPUT; figure <= JUDGED_P99; figure++)
        write_estimate(out, comparison_figure(comparison, figure),
                       figure == comparison->judged_on ? TONE_STRONG : TONE_PLAIN);
    write_estimate(out, comparison->cpu_per_io, TONE_PLAIN);
    html(out, "</tr>\n<tr class=sentence><td colspan=6>%s", comparison->sentence);
    if (comparison->read_p99.ratio > 0)
        html(out, "<br>p99 of reads %s, of writes %s.", estimate_label(comparison->read_p99).text,
             estimate_label(comparison->write_p99).text);
    if (comparison->flush_p99.ratio > 0)
        html(out, "<br>p99 of flushes %s.", estimate_label(comparison->flush_p99).text);
    if (*comparison->cause.sentence)
        html(out, "<br><b>Why:</b> %s", comparison->cause.sentence);
    html(out, "</td></tr>\n");
}

static void start_table(struct buffer *out, const struct document *document,
                        const struct comparison *comparison)
{
    struct result_key key = comparison_key(comparison);
    if (!*key.variant)
        TEXT_COPY(key.variant, test_title(key.test));
    html(out, "<h3>%s against %s", result_key_title(key).text, comparison->baseline);
    FOR_EACH (const struct result, row, document->results)
        if (comparison_has_row(comparison, comparison->baseline, row))
            html_flags(out, row);
    html(out,
         "</h3><div class=scroll><table class=ratios><thead><tr><th>ID</th><th>Verdict</th>"
         "<th class=centre>&larr; slower &middot; faster &rarr;</th><th class=r>Throughput</th>"
         "<th class=r>p99 latency</th><th class=r>CPU per I/O</th></tr></thead>\n");
}

static void html_comparisons(const struct document *document, struct buffer *out)
{
    size_t count = comparisons_of(document).count;
    if (count == 0)
        return;
    struct buffer legend = comparisons_legend(document);
    html(out,
         "<section id=comparison><h2>Which is faster</h2><p class=lead>%s The verdict is on "
         "throughput, or for a paced load on p99; the grey band is the margin within which two "
         "count as the same. For "
         "latency and CPU, below 1 is better.</p>\n",
         legend.data);
    buffer_free(&legend);
    double reach = reach_of(document);
    for (size_t i = 0; i < count; i++) {
        const struct comparison *comparison = &comparisons_of(document).items[i];
        if (i == 0 || !share_baseline(comparison - 1, comparison))
            start_table(out, document, comparison);
        write_row(out, document, comparison, reach);
        if (i + 1 == count || !share_baseline(comparison, comparison + 1))
            html(out, "</table></div>\n");
    }
    html_differences(document, out);
    html(out, "</section>\n");
}

/* Saved sweeps are compared point by point, and a point is a part of the key. */
static bool has_points(const struct document *document)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document))
        FOR_EACH (const struct result, row, document->results)
            if (comparison_has_row(comparison, comparison->id, row) &&
                !result_keys_equal(comparison_key(comparison), result_key(row)))
                return true;
    return false;
}

static const struct comparison *comparison_of(const struct csv *csv, const struct result *result)
{
    const struct comparison *found = NULL;
    FOR_EACH (const struct comparison, comparison, comparisons_of(csv->document))
        if (comparison_has_row(comparison, comparison->id, result))
            found = comparison;
    return found;
}

static void estimate_cells(struct csv *csv, const char *name, const struct estimate *estimate)
{
    bool known = estimate && estimate->ratio > 0;
    if (csv_start_cell(csv, name, "_ratio") && known)
        buffer_add_number(csv->out, estimate->ratio);
    if (csv_start_cell(csv, name, "_low") && known)
        buffer_add_number(csv->out, estimate->low);
    if (csv_start_cell(csv, name, "_high") && known)
        buffer_add_number(csv->out, estimate->high);
}

static void comparison_cells(struct csv *csv, const struct result *result, enum csv_stretch stretch)
{
    const struct comparison *found = comparison_of(csv, result);
    if (stretch == CSV_AFTER_FIGURES) {
        estimate_cells(csv, "read_p99", found ? &found->read_p99 : NULL);
        estimate_cells(csv, "write_p99", found ? &found->write_p99 : NULL);
    }
    if (stretch != CSV_AFTER_PROMISES)
        return;
    csv_member_cells(csv, "", &comparison_schema, found,
                     "baseline ratio low high verdict basis confidence rounds_needed");
    estimate_cells(csv, "p99", found ? &found->p99 : NULL);
    estimate_cells(csv, "cpu_per_io", found ? &found->cpu_per_io : NULL);
}

const struct view compare_view = {
    .command = "compare",
    .title = "Storage comparison",
    .section = &comparison_section,
    .text = text_compare,
    .in_text = POSITION_BELOW_ROWS,
    .html = html_comparisons,
    .in_page = POSITION_ABOVE_ROWS,
    .has_intervals = true,
    .has_points = has_points,
    .result_cells = comparison_cells,
};
