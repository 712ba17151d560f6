#include "report/tables/verdict_table.h"

#include <inttypes.h>
#include <string.h>

enum tone verdict_tone(enum verdict verdict)
{
    return verdict == VERDICT_FAIL         ? TONE_BAD
           : verdict == VERDICT_INCOMPLETE ? TONE_WARN
                                           : TONE_GOOD;
}

static void evidence_cell(struct table *table, const struct fault *fault)
{
    if (fault->kind == FAULT_CORRUPT)
        table_cell(table, "%" PRIu64 " bit%s wrong", fault->bits, fault->bits == 1 ? "" : "s");
    else if (fault->kind == FAULT_MISPLACED)
        table_cell(table, "data of byte %" PRIu64, fault->source);
    else if (fault->kind == FAULT_SLOW)
        table_cell(table, "took %s", figure_label((double)fault->latency_ns, UNIT_NS).text);
    else if (fault->kind == FAULT_UNTRIED)
        table_cell(table, "counted as bad");
    else if (fault->status)
        table_cell(table, "status %#" PRIx32, fault->status);
    else
        table_cell(table, "%s", fault->kind == FAULT_STALE ? "older data" : fault->error);
}

struct table fault_table(const struct target_facts *target, const fault_list *faults, size_t most)
{
    uint64_t sector = target->logical_block > 0 ? target->logical_block : 512;
    bool timed = false; /* an error's time is how to find it in the kernel's log */
    bool named = false;
    FOR_EACH (const struct fault, fault, *faults) {
        timed |= fault->error[0] && fault->found_unix_us;
        named |= fault->file.length > 0;
    }
    struct table table = {.layout = "lrrrt"};
    table_headings(&table, "Fault", "Byte offset", "First sector", "Sectors", "Evidence", NULL);
    if (timed)
        table_column(&table, 'l', "Found (UTC)");
    if (named)
        table_column(&table, 'l', "File");
    for (size_t i = 0; i < faults->count && i < most; i++) {
        const struct fault *fault = &faults->items[i];
        table_cell(&table, "%s", fault_kind_names[fault->kind]);
        table_tone(&table, fault->kind == FAULT_SLOW ? TONE_WARN : TONE_BAD);
        table_cell(&table, "%" PRIu64, fault->offset);
        table_cell(&table, "%" PRIu64, fault->offset / sector);
        table_cell(&table, "%" PRIu64, fault->length / sector + (fault->length % sector > 0));
        evidence_cell(&table, fault);
        struct label date = date_label(fault->found_unix_us / (NS_PER_S / NS_PER_US));
        if (timed && fault->found_unix_us)
            table_cell(&table, "%.5s %.5s", date.text + strlen("2026-"),
                       date.text + strlen("2026-01-31T"));
        else if (timed)
            table_cell(&table, "-");
        if (named)
            table_cell(&table, "%s", buffer_text(&fault->file));
    }
    return table;
}

struct faults_title faults_title(const struct result *row)
{
    struct faults_title title;
    TEXT_FORMAT(title.text, "Faults found by %s %s%s%s", test_names[row->test], row->id,
                row->load[0] ? " " : "", row->load);
    return title;
}
