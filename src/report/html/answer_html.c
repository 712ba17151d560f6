/* What profiles found, with their charts. */
#include <math.h>
#include <stdlib.h>

#include "report/html/html.h"
#include "report/html/svg.h"
#include "report/tables/answer_tables.h"

static void plot_by_record(struct buffer *out, const struct matrix *matrix, struct plot plot,
                           enum metric_id figure, double scale)
{
    plot.x = (struct axis){.title = "record size", .scale = SCALE_RECORD};
    plot.dots = true;
    for (size_t mix = 0; mix < matrix->mix_count; mix++) {
        struct curve *curve = plot_curve(&plot, matrix_mix_label(matrix->read_pcts[mix]).text, mix);
        for (size_t record = 0; record < matrix->record_count; record++)
            if (matrix->cells[record][mix])
                curve_add(curve, matrix->records[record],
                          scale * metric_value(matrix->cells[record][mix], figure));
    }
    svg_plot(out, &plot);
}

/* Of the mix with the most writes, which is the last to settle. */
static void plot_rounds(struct buffer *out, const struct matrix *matrix)
{
    size_t mix = matrix->mix_count - 1;
    struct label title;
    TEXT_FORMAT(title.text, "IOPS by round, at %s", matrix_mix_label(matrix->read_pcts[mix]).text);
    struct plot plot = {.title = title.text,
                        .x = {.title = "round", .scale = SCALE_NUMBER},
                        .y = {.title = "IOPS", .scale = SCALE_NUMBER},
                        .dots = true};
    for (size_t record = 0; record < matrix->record_count; record++) {
        const struct result *row = matrix->cells[record][mix];
        struct curve *curve = plot_curve(&plot, size_label(matrix->records[record]).text, record);
        for (size_t round = 0; row && round < row->history.count; round++)
            curve_add(curve, (double)round + 1, row->history.items[round].iops);
    }
    svg_plot(out, &plot);
}

static void write_matrix(struct buffer *out, const struct matrix *matrix)
{
    static const struct {
        enum metric_id figure;
        const char *heading;
    } tables[] = {{METRIC_IOPS, "IOPS"}, {METRIC_P99, "p99 latency"}};
    html(out,
         "<section class=matrix><h2>Random I/O by record size and mix <small>%s</small></h2>"
         "<p class=lead>65/35 is 65%% reads and 35%% writes.</p>\n",
         matrix->id);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct table table = matrix_table(matrix, tables[i].figure);
        html(out, "<h3>%s</h3>", tables[i].heading);
        html_table(out, &table);
    }
    html(out, "<div class=figures>");
    plot_rounds(out, matrix);
    plot_by_record(
        out, matrix,
        (struct plot){.title = "IOPS by mix", .y = {.title = "IOPS", .scale = SCALE_NUMBER}},
        METRIC_IOPS, 1);
    plot_by_record(out, matrix,
                   (struct plot){.title = "Throughput by mix",
                                 .y = {.title = "throughput", .scale = SCALE_RATE}},
                   METRIC_KIB_PER_S, 1024);
    html(out, "</div>\n");
    row_list rows = {0};
    for (size_t record = 0; record < matrix->record_count; record++)
        for (size_t mix = 0; mix < matrix->mix_count; mix++)
            if (matrix->cells[record][mix])
                *LIST_ADD(rows) = matrix->cells[record][mix];
    html(out,
         "<details><summary class=lead>The warnings and the steadiness of each load</summary>");
    html_cautions(out, &rows);
    html(out, "</details></section>\n");
    free(rows.items);
}

void html_answers(const struct document *document, struct buffer *out)
{
    FOR_EACH (const struct answer, answer, document->answers) {
        html(out,
             "<section class=answer><h2>The %s profile <small>%s</small></h2><div class='verdict "
             "%s'>",
             answer->profile, answer->id, html_tone(answer_tone(answer)));
        if (answer->verdict != ANSWER_MEASURED)
            html(out, "<b>%s</b>", answer_verdict_names[answer->verdict]);
        FOR_EACH (const struct remark, sentence, answer->sentences)
            html(out, "<p>%s</p>\n", sentence->message);
        html(out, "</div></section>\n");
    }
    matrix_list matrices = matrices_of(document);
    FOR_EACH (const struct matrix, matrix, matrices)
        write_matrix(out, matrix);
    free(matrices.items);
}
