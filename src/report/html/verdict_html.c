/* A verdict on a disk, and tables of faults. */
#include "report/html/html.h"
#include "report/tables/verdict_table.h"

#define MOST_FAULTS_SHOWN 200

void html_verdict(struct buffer *out, enum verdict verdict, const char *meaning,
                  const remark_list *reasons, const remark_list *blind_spots)
{
    html(out, "<div class='verdict %s'><b>%s</b>", html_tone(verdict_tone(verdict)),
         verdict_names[verdict]);
    if (*meaning)
        html(out, "<p>%s</p>", meaning);
    FOR_EACH (const struct remark, reason, *reasons)
        html(out, "<p>%s</p>", reason->message);
    html(out, "</div>\n");
    FOR_EACH (const struct remark, blind_spot, *blind_spots)
        html_callout(out, TONE_STRONG, "Not checked", blind_spot->message);
}

void html_identity(struct buffer *out, const struct target_facts *target)
{
    fact_list facts = {0};
    fact_add(&facts, "Path", "%s", target->path);
    facts_add_target(&facts, target);
    html_facts(out, &facts);
}

void html_faults(struct buffer *out, const struct target_facts *target, const char *title,
                 const fault_list *faults)
{
    if (faults->count == 0)
        return;
    html(out, "<h3>%s <small>%zu</small></h3>", title, faults->count);
    struct table table = fault_table(target, faults, MOST_FAULTS_SHOWN);
    html_table(out, &table);
    if (faults->count > MOST_FAULTS_SHOWN)
        html(out, "<p class=lead>%zu more are in the JSON result.</p>\n",
             faults->count - MOST_FAULTS_SHOWN);
}

void html_verify_faults(const struct document *document, struct buffer *out)
{
    bool any = false;
    FOR_EACH (const struct result, row, document->results) {
        if (row->faults.count > 0 && !any)
            html(out, "<section id=faults><h2>Faults</h2>"
                      "<p class='callout bad'>The storage did not keep or return what was "
                      "written.</p>\n");
        any |= row->faults.count > 0;
        html_faults(out, &row->target, faults_title(row).text, &row->faults);
    }
    if (any)
        html(out, "</section>\n");
}
