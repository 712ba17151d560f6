#include "report/tables/durability_facts.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"

static struct durability_fact *add_fact(durability_fact_list *facts, const char *label)
{
    struct durability_fact *fact = LIST_ADD(*facts);
    fact->label = label;
    return fact;
}

static struct durability_fact *add_writes(durability_fact_list *facts, const char *label,
                                          uint64_t count)
{
    struct durability_fact *fact = add_fact(facts, label);
    TEXT_FORMAT(fact->text, "%" PRIu64 " write%s", count, count == 1 ? "" : "s");
    return fact;
}

static void add_run(durability_fact_list *facts, const struct durability *disk)
{
    struct durability_fact *fact = add_fact(facts, "Run");
    TEXT_FORMAT(fact->text, "started %s, on %s from offset %" PRIu64, disk->run_started,
                size_label(disk->size_bytes).text, disk->offset);
    fact = add_fact(facts, "Load");
    TEXT_FORMAT(fact->text, "%" PRIu32 " worker%s, records of %s, %s", disk->workers,
                disk->workers == 1 ? "" : "s", size_label(disk->record_bytes).text,
                disk->dsync ? "each written with --dsync" : "a flush after each");
    fact = add_writes(facts, "Acknowledged", disk->acknowledged);
    if (disk->checked)
        TEXT_APPEND(fact->text, ", %" PRIu64 " of them with a receipt", disk->receipts);
    if (disk->damaged_receipt_bytes > 0)
        TEXT_APPEND(fact->text, "; %s of the receipts is damaged",
                    size_label(disk->damaged_receipt_bytes).text);
}

static void add_losses(durability_fact_list *facts, const struct durability *disk)
{
    struct durability_fact *fact = add_writes(facts, "Lost", disk->lost);
    if (disk->lost > 0)
        TEXT_APPEND(fact->text, ", all among the last %" PRIu64, disk->oldest_lost_writes);
    if (isfinite(disk->oldest_lost_seconds))
        TEXT_APPEND(fact->text, "; the oldest was acknowledged %.3f s before the last receipt",
                    disk->oldest_lost_seconds);
    fact = add_writes(facts, "Torn", disk->torn);
    if (disk->torn > 0 && disk->untorn_bytes > 0)
        TEXT_APPEND(fact->text, "; the largest unit that was never torn is %s",
                    size_label(disk->untorn_bytes).text);
    else if (disk->torn > 0)
        TEXT_APPEND(fact->text, "; even a sector of 512 bytes was torn");
}

durability_fact_list durability_facts(const struct durability *disk)
{
    durability_fact_list facts = {0};
    struct durability_fact *fact;
    if (disk->size_bytes > 0)
        add_run(&facts, disk);
    if (!disk->checked)
        return facts;
    add_losses(&facts, disk);
    if (disk->garbled_bytes > 0) {
        fact = add_fact(&facts, "Garbled");
        TEXT_FORMAT(fact->text,
                    "%s is neither old nor new, under writes that were not yet acknowledged",
                    size_label(disk->garbled_bytes).text);
    }
    fact = add_fact(&facts, "At rest");
    TEXT_FORMAT(fact->text, "%s, of which %s is damaged", size_label(disk->at_rest_bytes).text,
                disk->at_rest_damaged_bytes ? size_label(disk->at_rest_damaged_bytes).text
                                            : "none");
    if (disk->unlisted_bytes > 0) {
        fact = add_fact(&facts, "Not listed");
        TEXT_FORMAT(fact->text, "%s more is faulty, in too many places to list",
                    size_label(disk->unlisted_bytes).text);
    }
    return facts;
}
