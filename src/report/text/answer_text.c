/* What profiles found. */
#include <stdlib.h>

#include "report/tables/answer_tables.h"
#include "report/text/sections.h"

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
        char label[sizeof answer->profile + 16];
        TEXT_FORMAT(label, "%s%s%s", answer->profile, judged ? " " : "",
                    judged ? answer_verdict_names[answer->verdict] : "");
        text_gap(out);
        text_item(out, style, answer_tone(answer), label, 2, "on %s:", answer->id);
        FOR_EACH (const struct remark, sentence, answer->sentences)
            text_item(out, style, TONE_PLAIN, "-", 2, "%s", sentence->message);
    }
}
