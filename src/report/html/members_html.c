/* Each volume under a target, with its members side by side on common scales. */
#include <math.h>
#include <stdlib.h>

#include "report/html/html.h"
#include "report/tables/member_table.h"

struct scales {
    double bytes, latency_ns;
};

static void write_column(struct buffer *out, size_t colour, double share, const char *figure,
                         const char *what)
{
    html(out, "<div><span class=c%zu><i style='height:%f%%'></i></span>%s<small>%s</small></div>",
         colour, 100 * fmax(0, fmin(1, share)), figure, what);
}

static void write_member(struct buffer *out, const struct result *row,
                         const struct worked_member *member, struct scales most)
{
    const struct member_figures *did = member->figures;
    enum member_role role = member->role;
    bool slow = text_equal(did->name, row->slow_member.name);
    struct label busy;
    TEXT_FORMAT(busy.text, "%s%%", figure_label(round(did->busy_pct), UNIT_COUNT).text);
    html(out, "<div class='member %s'><p><b>%s</b> ", html_tone(slow ? TONE_WARN : TONE_PLAIN),
         did->name);
    if (slow)
        html(out, "<span class=flag>slow</span>");
    else if (role != ROLE_UNKNOWN && role != ROLE_DATA && role != ROLE_MIRROR)
        html(out, "<span class=flag>%s</span>", member_role_names[role]);
    html(out, "<small>%s</small><small>%s requests</small></p>", member->layer->serial,
         figure_label((double)did->ios, UNIT_COUNT).text);
    write_column(out, 0, (double)did->bytes / most.bytes, size_label(did->bytes).text, "moved");
    write_column(out, 2, did->busy_pct / 100, busy.text, "busy");
    write_column(out, 1, (double)did->mean_latency_ns / most.latency_ns,
                 member_latency_label(did).text, "latency");
    html(out, "</div>\n");
}

static void write_volume(struct buffer *out, const struct result *row, const struct layer *volume,
                         const worked_list *members)
{
    struct scales most = {1, 1};
    FOR_EACH (const struct worked_member, member, *members) {
        most.bytes = fmax(most.bytes, (double)member->figures->bytes);
        most.latency_ns = fmax(most.latency_ns, (double)member->figures->mean_latency_ns);
    }
    html(out, "<figure class=wide><figcaption>Members under %s</figcaption>", row->id);
    html(out, "<p class=volume><b>%s</b> %s %s", volume->name, volume->label, volume->level);
    if (volume->chunk_bytes > 0)
        html(out, ", chunks of %s", size_label(volume->chunk_bytes).text);
    html(out, "</p><div class=members>\n");
    FOR_EACH (const struct worked_member, member, *members)
        write_member(out, row, member, most);
    html(out, "</div></figure>\n");
}

void html_members(struct buffer *out, const row_list *rows)
{
    FOR_EACH_ROW (row, *rows) {
        layer_list layers = stack_layers(row->target.stack);
        FOR_EACH (const struct stack_entry, entry, layers) {
            worked_list members = members_at_work(row->target.stack, entry->layer, &row->members);
            if (members.count > 1)
                write_volume(out, row, entry->layer, &members);
            free(members.items);
        }
        free(layers.items);
    }
}
