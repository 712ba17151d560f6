/* What a power cut left. */
#include <stdlib.h>

#include "report/html/html.h"
#include "report/tables/durability_facts.h"

void html_durability(const struct document *document, struct buffer *out)
{
    FOR_EACH (const struct durability, disk, document->durability) {
        durability_fact_list facts = durability_facts(disk);
        html(out, "<section class=disk><h2>%s <small>%s</small></h2>\n", disk->id,
             disk->target.model);
        html_verdict(out, disk->verdict, "", &disk->reasons, &disk->blind_spots);
        FOR_EACH (const struct warning, warning, disk->warnings)
            html_callout(out, TONE_WARN, warning->code, warning->message);
        html(out, "<div class=figures><div><h3>The disk</h3>");
        html_identity(out, &disk->target);
        html(out, "</div><div><h3>The power cut</h3><dl>");
        FOR_EACH (const struct durability_fact, fact, facts)
            html_fact(out, fact->label, fact->text);
        free(facts.items);
        html(out, "</dl></div></div>\n");
        html_faults(out, &disk->target, "Faults", &disk->faults);
        html(out, "</section>\n");
    }
}
