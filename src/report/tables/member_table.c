#include "report/tables/member_table.h"

#include <inttypes.h>
#include <math.h>

struct label member_latency_label(const struct member_figures *member)
{
    return figure_label(member->mean_latency_ns ? (double)member->mean_latency_ns : NAN, UNIT_NS);
}

static void add_member(struct table *table, const struct result *row,
                       const struct member_figures *member)
{
    bool slow = text_equal(member->name, row->slow_member.name);
    table_cell(table, "%s", *row->load ? row->load : test_names[row->test]);
    table_cell(table, "%s", row->id);
    table_cell(table, "%s", member->name);
    table_tone(table, slow ? TONE_WARN : TONE_PLAIN);
    table_cell(table, "%s", member->parent);
    table_cell(table, "%" PRIu64, member->ios);
    table_cell(table, "%s", size_label(member->bytes).text);
    table_cell(table, "%s", figure_label(member->busy_pct, UNIT_PERCENT).text);
    table_cell(table, "%s", member_latency_label(member).text);
    table_cell(table, "%s", slow ? "slow" : "");
    table_tone(table, TONE_WARN);
}

struct table member_table(const row_list *rows)
{
    struct table table = {.layout = "tittrrrrl"};
    table_headings(&table, "Test", "ID", "Member", "Of", "Requests", "Bytes", "%Busy", "Latency",
                   "", NULL);
    FOR_EACH_ROW (row, *rows) {
        if (row->members.count > 0 && table_has_rows(&table))
            table_gap(&table);
        FOR_EACH (const struct member_figures, member, row->members)
            add_member(&table, row, member);
    }
    return table;
}
