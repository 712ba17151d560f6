/* Each ratio to the baseline, with its interval drawn against the margin. */
#include <math.h>
#include <string.h>

#include "cmd/compare/show/compare_tables.h"
#include "report/html/html.h"
#include "report/html/svg.h"

#define WIDEST_RATIO 1000.0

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

void html_comparisons(const struct document *document, struct buffer *out)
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
    html(out, "</section>\n");
}
