#include "report/text/sections.h"

#include <stdlib.h>

#include "report/tables/answer_tables.h"
#include "report/tables/member_table.h"
#include "report/tables/verdict_table.h"

void text_details(detail_list *details, const row_list *all, const struct report_style *style,
                  struct buffer *out)
{
    if (details->count > 0)
        text_gap(out);
    details_name_rows(details, all);
    FOR_EACH (const struct detail, detail, *details) {
        text_item(out, style, detail->tone, *detail->label ? detail->label : "Job", LABEL_COLUMNS,
                  "%s", detail->sentence.data);
    }
    details_free(details);
}

void text_next_table(struct table table, const struct report_style *style, struct buffer *out)
{
    if (table_has_rows(&table))
        text_gap(out);
    text_table(&table, style, out);
}

/* Whoever chooses the columns also chooses how wide the table is. */
static void write_main_table(const row_list *rows, const struct report_style *style,
                             struct buffer *out)
{
    if (!style->columns) {
        text_next_table(rows_table(rows, COLUMNS_MAIN), style, out);
        return;
    }
    struct table table = rows_table_of(rows, style->columns);
    text_gap(out);
    text_table_in_full(&table, style, out);
}

static void write_setting(const struct document *document, const row_list *rows,
                          const struct report_style *style, struct buffer *out)
{
    fact_list facts = {0};
    row_list targets = rows_by_target(rows);
    FOR_EACH_ROW (row, targets) {
        struct buffer known = {0};
        describe_target(&row->target, &known);
        if (known.length > 0)
            fact_add(&facts, "Target", "%s%s%s", row->id, *row->id ? ": " : "", known.data);
        buffer_free(&known);
    }
    free(targets.items);
    describe_host(&document->host, &fact_begin(&facts, "Host")->text);
    fact_add(&facts, "Started", "%s", document->started);
    FOR_EACH (struct fact, fact, facts)
        fact->tone = TONE_STRONG;
    text_gap(out);
    text_facts(&facts, LABEL_COLUMNS, style, out);
}

void text_results(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_RAW);
    if (rows.count == 0)
        return;
    write_main_table(&rows, style, out);
    text_next_table(directions_table(&rows, false), style, out);
    text_next_table(alone_table(&rows), style, out);
    detail_list details = {0};
    details_on_jobs(&details, &rows, style->verbose);
    details_on_phases(&details, &rows);
    details_on_figures(&details, &rows);
    FOR_EACH_VIEW (view)
        if (view->has_intervals && view_has_items(view, document) && !style->verbose)
            details_drop(&details, REPEATS_LABEL);
    /* The warning says it in one line for all. */
    if (!style->verbose)
        details_drop(&details, MERGED_LABEL);
    text_details(&details, &rows, style, out);
    free(rows.items);
}

void text_verbose(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_ALL);
    if (style->verbose && rows.count > 0) {
        text_next_table(rows_table(&rows, COLUMNS_LATENCY), style, out);
        text_next_table(rows_table(&rows, COLUMNS_WORK), style, out);
        text_next_table(member_table(&rows), style, out);
        write_setting(document, &rows, style, out);
    }
    free(rows.items);
}

void text_classic(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_ALL);
    struct table table = rows_table(&rows, COLUMNS_CLASSIC);
    text_table_in_full(&table, style, out);
    FOR_EACH_ROW (row, rows)
        if (!row->complete)
            text_item(out, style, TONE_BAD, "Incomplete:", 2, "%s %s", test_names[row->test],
                      row_classic_id(row).text);
    free(rows.items);
}

static void write_matrices(const struct document *document, const struct report_style *style,
                           struct buffer *out)
{
    matrix_list matrices = matrices_of(document);
    bool chosen = style->columns && style->columns->count > 0;
    const struct metric_list *figures =
        chosen ? style->columns : &(struct metric_list){1, {METRIC_IOPS}};
    FOR_EACH (const struct matrix, matrix, matrices)
        for (size_t i = 0; i < figures->count; i++) {
            struct table table = matrix_table(matrix, figures->ids[i]);
            text_heading(out, style, "%s: random %s by record size and %% reads/writes", matrix->id,
                         metrics[figures->ids[i]].heading);
            text_table(&table, style, out);
        }
    free(matrices.items);
}

void text_answers(const struct document *document, const struct report_style *style,
                  struct buffer *out)
{
    write_matrices(document, style, out);
    FOR_EACH (const struct answer, answer, document->answers) {
        bool judged = answer->verdict != ANSWER_MEASURED;
        text_gap(out);
        text_item(out, style, answer_tone(answer), answer->profile, 2, "on %s:%s%s", answer->id,
                  judged ? " " : "", judged ? answer_verdict_names[answer->verdict] : "");
        FOR_EACH (const struct remark, sentence, answer->sentences)
            text_item(out, style, TONE_PLAIN, "-", 2, "%s", sentence->message);
    }
}

#define MOST_FAULTS_SHOWN 20

void text_verdict(const char *id, enum verdict verdict, const remark_list *reasons,
                  const struct report_style *style, struct buffer *out)
{
    text_gap(out);
    text_toned(out, style, TONE_STRONG, id);
    buffer_add(out, ": ");
    text_toned(out, style, verdict_tone(verdict), verdict_names[verdict]);
    text_end_line(out);
    FOR_EACH (const struct remark, reason, *reasons)
        text_paragraph(out, 2, "%s", reason->message);
    text_gap(out);
}

void text_faults(const struct target_facts *target, const fault_list *faults,
                 const struct report_style *style, struct buffer *out)
{
    size_t most = style->verbose ? faults->count : MOST_FAULTS_SHOWN;
    struct table table = fault_table(target, faults, most);
    text_table(&table, style, out);
    if (faults->count > most)
        text_paragraph(out, 0, "and %zu more; -v lists them all", faults->count - most);
}

void text_blind_spots(const remark_list *spots, const struct report_style *style,
                      struct buffer *out)
{
    if (spots->count > 0)
        text_heading(out, style, "This run could not have found");
    FOR_EACH (const struct remark, spot, *spots)
        text_item(out, style, TONE_PLAIN, "-", 2, "%s", spot->message);
}

void text_verify_faults(const struct document *document, const struct report_style *style,
                        struct buffer *out)
{
    FOR_EACH (const struct result, row, document->results)
        if (row->faults.count > 0) {
            text_heading(out, style, "%s", faults_title(row).text);
            text_faults(&row->target, &row->faults, style, out);
        }
}
