#include "cmd/info/show/stack_tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/string_map.h"
#include "base/units.h"
#include "report/html/html.h"
#include "report/text/paragraphs.h"

#define MOST_NAMED_SHARERS 8

/* What is said of a layer, a line at a time. An empty line is left out. */
enum { LINE_WHAT, LINE_QUEUE, LINE_LINK, LINE_UNSEEN, LINES };

struct lines {
    struct buffer text[LINES];
};

static void add_known(struct buffer *out, const char *before, const char *text)
{
    if (text[0])
        buffer_format(out, "%s%s%s", out->length > 0 ? ", " : "", before, text);
}

static void add_size(struct buffer *out, const char *before, uint64_t bytes)
{
    add_known(out, before, bytes ? size_label(bytes).text : "");
}

static void add_count(struct buffer *out, const char *before, uint32_t count)
{
    char text[16];
    TEXT_FORMAT(text, "%" PRIu32, count);
    add_known(out, before, count ? text : "");
}

static void describe_health(const struct layer *layer, struct buffer *out)
{
    add_known(out, "", layer->state);
    if (layer->missing > 0)
        buffer_format(out, ", without %" PRIu32 " of its %" PRIu32 " members", layer->missing,
                      layer->slots);
    add_known(out, "", layer->activity);
    if (layer->activity[0] && layer->done_pct > 0)
        buffer_format(out, " (%.0f%% done)", floor(layer->done_pct));
}

static void describe(const struct layer *layer, struct buffer *out)
{
    buffer_add(out, layer->kind == LAYER_UNKNOWN ? "unknown kind" : layer_kind_names[layer->kind]);
    if (layer->level[0])
        buffer_format(out, " %s", layer->level);
    add_known(out, "named ", layer->label);
    add_known(out, "role: ", layer->role > ROLE_DATA ? member_role_names[layer->role] : "");
    if (layer->repeated) {
        add_known(out, "", "as above");
        return;
    }
    add_size(out, "", layer->size_bytes);
    add_size(out, "chunks of ", layer->chunk_bytes);
    add_known(out, "", layer->layout);
    describe_health(layer, out);
    if (layer->kind == LAYER_PARTITION && layer->members.count > 0)
        add_size(out, "starts at ", layer->members.items[0].offset_bytes);
    add_known(out, "on ", buffer_text(&layer->backing_file));
    add_known(out, "", layer->model);
    add_known(out, "serial ", layer->serial);
    add_known(out, "firmware ", layer->firmware);
    add_known(out, "", layer->rotational ? "rotational" : "");
}

static void describe_queue(const struct layer *layer, struct buffer *out)
{
    const struct queue_settings *queue = &layer->queue;
    add_known(out, "", layer->write_cache);
    add_known(out, "scheduler ", queue->scheduler);
    add_count(out, "queue of ", queue->requests);
    add_count(out, "depth ", queue->depth);
    add_size(out, "requests up to ", queue->max_request_bytes);
    add_size(out, "read-ahead ", queue->read_ahead_bytes);
    add_known(out, "", queue->no_merges ? "no merges" : "");
    add_known(out, "", queue->uncounted ? "no counters" : "");
}

static void describe_link(const struct disk_link *link, struct buffer *out)
{
    static const char *const kinds[] = {[LINK_UNKNOWN] = "",
                                        [LINK_PCIE] = "PCIe",
                                        [LINK_SATA] = "SATA",
                                        [LINK_SAS] = "SAS",
                                        [LINK_USB] = "USB"};
    if (link->kind == LINK_UNKNOWN)
        return;
    buffer_format(out, "%s at ", kinds[link->kind]);
    if (link->bytes_per_s == 0)
        buffer_add(out, "an unknown speed");
    else
        buffer_format(out, "%s (%s)", link->speed, rate_label((double)link->bytes_per_s).text);
    add_known(out, "driver ", link->driver);
    if (link->most_bytes_per_s == 0)
        buffer_add(out, "; the disk's best is unknown");
    else if (link->most_bytes_per_s == link->bytes_per_s)
        buffer_add(out, "; the disk's best");
    else
        buffer_format(out, "; the disk can do %s", link->most_speed);
    add_known(out, "and is held back by ", link->held_by);
}

static struct lines lines_of(const struct layer *layer)
{
    struct lines lines = {0};
    describe(layer, &lines.text[LINE_WHAT]);
    if (!layer->repeated) {
        describe_queue(layer, &lines.text[LINE_QUEUE]);
        describe_link(&layer->link, &lines.text[LINE_LINK]);
        add_known(&lines.text[LINE_UNSEEN], "unknown: ", layer->unseen);
    }
    return lines;
}

struct shared_link {
    const struct uplink *uplink;
    size_t disks;
    struct buffer text;
};

typedef LIST(struct shared_link) shared_list;

/* A sentence for each link, which is empty unless several disks share it. */
static shared_list shared_links(const struct layer *stack)
{
    layer_list layers = stack_layers(stack);
    struct string_map places = {0};
    shared_list links = {0};
    FOR_EACH (const struct stack_entry, entry, layers)
        for (size_t i = 0; !entry->layer->repeated && i < entry->layer->link.uplinks.count; i++) {
            const struct uplink *uplink = &entry->layer->link.uplinks.items[i];
            size_t *place = string_map_at(&places, "%s", uplink->name);
            if (*place == 0 || !links.items) {
                LIST_ADD(links)->uplink = uplink;
                *place = links.count;
            }
            struct shared_link *link = &links.items[*place - 1];
            if (++link->disks <= MOST_NAMED_SHARERS)
                add_known(&link->text, "", entry->layer->name);
        }
    FOR_EACH (struct shared_link, link, links) {
        if (link->disks > MOST_NAMED_SHARERS)
            buffer_format(&link->text, " and %zu more", link->disks - MOST_NAMED_SHARERS);
        buffer_format(&link->text, " share %s, at %s (%s).", link->uplink->name,
                      link->uplink->speed, rate_label((double)link->uplink->bytes_per_s).text);
        if (link->disks < 2)
            buffer_free(&link->text);
    }
    string_map_free(&places);
    free(layers.items);
    return links;
}

static enum tone tone_of(const struct layer *layer)
{
    bool amiss = layer->missing > 0 || layer->activity[0] || layer->role == ROLE_FAILED ||
                 layer->link.held_by[0];
    return amiss ? TONE_WARN : TONE_STRONG;
}

static void text_layer(const struct stack_entry *entry, size_t hang,
                       const struct report_style *style, struct buffer *out)
{
    struct lines lines = lines_of(entry->layer);
    struct buffer label = {0};
    buffer_add_repeated(&label, "  ", entry->depth);
    buffer_add(&label, entry->layer->name);
    for (size_t i = 0; i < LINES; i++) {
        if (lines.text[i].length > 0)
            text_item(out, style, i == 0 ? tone_of(entry->layer) : TONE_PLAIN,
                      i == 0 ? label.data : "", hang, "%s", lines.text[i].data);
        buffer_free(&lines.text[i]);
    }
    buffer_free(&label);
}

void text_stack_tree(const struct layer *stack, const struct report_style *style,
                     struct buffer *out)
{
    if (!stack)
        return;
    layer_list layers = stack_layers(stack);
    shared_list links = shared_links(stack);
    uint64_t hang = 0;
    FOR_EACH (const struct stack_entry, entry, layers)
        hang = max_u64(hang, 2 * ((size_t)entry->depth + 1) + text_width(entry->layer->name));
    text_heading(out, style, "Stack");
    FOR_EACH (const struct stack_entry, entry, layers)
        text_layer(entry, (size_t)hang, style, out);
    FOR_EACH (struct shared_link, link, links) {
        if (link->text.length > 0)
            text_paragraph(out, 0, "%s", link->text.data);
        buffer_free(&link->text);
    }
    free(links.items);
    free(layers.items);
}

static void html_layer(const struct layer *layer, struct buffer *out)
{
    struct lines lines = lines_of(layer);
    html(out, "<li><b>%s</b> %s", layer->name, buffer_text(&lines.text[LINE_WHAT]));
    for (size_t i = 0; i < LINES; i++) {
        if (i != LINE_WHAT && lines.text[i].length > 0)
            html(out, "<br><small>%s</small>", lines.text[i].data);
        buffer_free(&lines.text[i]);
    }
    if (layer->members.count > 0) {
        html(out, "<ul>");
        FOR_EACH (const struct layer, member, layer->members)
            html_layer(member, out);
        html(out, "</ul>");
    }
    html(out, "</li>\n");
}

void html_stack_tree(const struct layer *stack, struct buffer *out)
{
    if (!stack)
        return;
    shared_list links = shared_links(stack);
    html(out, "<h3>Stack</h3><ul>");
    html_layer(stack, out);
    html(out, "</ul>");
    FOR_EACH (struct shared_link, link, links) {
        if (link->text.length > 0)
            html(out, "<p>%s</p>", link->text.data);
        buffer_free(&link->text);
    }
    free(links.items);
}
