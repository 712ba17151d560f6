/* What a power cut left. */
#include <stdlib.h>

#include "report/tables/durability_facts.h"
#include "report/text/sections.h"

#define HANG 14

void text_durability(const struct document *document, const struct report_style *style,
                     struct buffer *out)
{
    FOR_EACH (const struct durability, disk, document->durability) {
        durability_fact_list facts = durability_facts(disk);
        text_verdict(disk->id, disk->verdict, &disk->reasons, style, out);
        text_identity(&disk->target, HANG, style, out);
        FOR_EACH (const struct durability_fact, fact, facts)
            text_item(out, style, TONE_PLAIN, fact->label, HANG, "%s", fact->text);
        free(facts.items);
        FOR_EACH (const struct warning, warning, disk->warnings)
            text_item(out, style, TONE_WARN, "Warning", HANG, "%s: %s", warning->code,
                      warning->message);
        if (disk->faults.count > 0)
            text_gap(out);
        text_faults(&disk->target, &disk->faults, style, out);
        text_blind_spots(&disk->blind_spots, style, out);
    }
}
