/* A verdict on a disk, and tables of faults. */
#include "report/tables/verdict_table.h"
#include "report/tables/verify_details.h"
#include "report/text/sections.h"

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

void text_identity(const struct target_facts *facts, size_t hang, const struct report_style *style,
                   struct buffer *out)
{
    fact_list list = {0};
    facts_add_disk(&list, facts);
    text_facts(&list, hang, style, out);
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
