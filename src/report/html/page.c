/* The frame of the page, and what it says of the run as a whole. */
#include <stdlib.h>
#include <string.h>

#include "report/html/html.h"

#define ERROR_LABEL "Error"
#define MOST_IDS_IN_TITLE 4

static const char *page_kind(const struct document *document)
{
    const char *title = view_of_command(document->command)->title;
    return title ? title : "Storage test";
}

static bool has_lead(const struct document *document)
{
    FOR_EACH_VIEW (view)
        if (view->leads && view_has_items(view, document))
            return true;
    return false;
}

static void add_name(struct buffer *names, struct string_map *seen, const char *name)
{
    if ((*string_map_at(seen, "%s", name))++ == 0 && seen->count <= MOST_IDS_IN_TITLE)
        PHRASE(names, "%s", name);
}

/* A node's name means nothing to the seller who gets a disk's own page. */
static void add_disk_name(struct buffer *names, struct string_map *seen,
                          const struct disk_name *disk, bool alone)
{
    const struct target_facts *facts = disk->target;
    if (!alone || facts->kind == TARGET_FILE || (!facts->model[0] && !facts->serial[0])) {
        add_name(names, seen, disk->id);
        return;
    }
    (*string_map_at(seen, "%s", disk->id))++;
    buffer_format(names, "%s%s%s", facts->model, facts->model[0] ? ", " : "",
                  facts->serial[0] ? facts->serial : disk->id);
}

static void write_title(struct buffer *out, const struct document *document)
{
    const struct result *first = document->results.items;
    if (document->results.count > 0 && first->rank.summed) {
        html(out, "%s: the sum of %zu rank%s", page_kind(document), (size_t)first->rank.summed,
             first->rank.summed == 1 ? "" : "s");
        return;
    }
    struct buffer names = {0};
    struct string_map seen = {0};
    disk_name_list disks = document_disks(document);
    FOR_EACH (const struct disk_name, disk, disks)
        add_disk_name(&names, &seen, disk, disks.count == 1);
    free(disks.items);
    FOR_EACH (const struct result, row, document->results)
        if (!row->total)
            add_name(&names, &seen, row->id);
    html(out, "%s%s%s", page_kind(document), names.length > 0 ? ": " : "", buffer_text(&names));
    if (seen.count > MOST_IDS_IN_TITLE)
        html(out, " and %zu more", seen.count - MOST_IDS_IN_TITLE);
    string_map_free(&seen);
    buffer_free(&names);
}

static void write_messages(struct buffer *out, const message_list *messages, enum tone tone,
                           const char *label)
{
    FOR_EACH (const struct message, message, *messages)
        html_callout(out, tone, label, message->message);
}

static void write_header(const struct document *document, struct buffer *out)
{
    html(out, "<header><p class=brand>rawio <small>%s</small></p><h1>", document->version);
    write_title(out, document);
    html(out, "</h1>");
    fact_list facts = {0};
    fact_add(&facts, "Started", "%s", document->started);
    describe_host(&document->host, &fact_begin(&facts, "Host")->text);
    struct fact *command = fact_begin(&facts, "Command");
    buffer_add(&command->text, document->command_line);
    command->is_code = true;
    html_facts(out, &facts);
    html(out, "</header>\n<main>");
    if (!document->complete)
        html_callout(out, TONE_BAD, "Incomplete", "The run did not finish as it was asked to.");
    write_messages(out, &document->errors, TONE_BAD, ERROR_LABEL);
    if (!has_lead(document))
        write_messages(out, &document->notes, TONE_STRONG, "Note");
}

static void write_plan(const struct document *document, struct buffer *out)
{
    if (document->plan.count == 0)
        return;
    html(out, "<section id=plan><h2>Dry run</h2><p class=lead>Nothing was measured or written. "
              "The plan:</p><ul>");
    FOR_EACH (const struct message, step, document->plan)
        html(out, "<li>%s</li>\n", step->message);
    html(out, "</ul></section>\n");
}

static void write_targets(const struct document *document, struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_ALL), targets = rows_by_target(&rows);
    struct table table = {.layout = "it"};
    table_headings(&table, "ID", "Target", NULL);
    FOR_EACH_ROW (row, targets) {
        struct buffer facts = {0};
        describe_target(&row->target, &facts);
        if (facts.length > 0 && *row->host.name && !text_equal(row->host.name, document->host.name))
            PHRASE(&facts, "from host %s", row->host.name);
        if (facts.length > 0) {
            table_cell(&table, "%s", row->id);
            table_cell(&table, "%s", facts.data);
        }
        buffer_free(&facts);
    }
    if (!has_lead(document))
        html_table_section(out, "What was tested", &table);
    table_free(&table);
    free(targets.items);
    free(rows.items);
}

static void write_views(enum position position, const struct document *document, struct buffer *out)
{
    FOR_EACH_VIEW (view)
        if (view->html && view->in_page == position)
            view->html(document, out);
}

static void write_body(const struct document *document, struct buffer *out)
{
    write_header(document, out);
    write_plan(document, out);
    write_views(POSITION_FIRST, document, out);
    if (has_lead(document))
        write_messages(out, &document->notes, TONE_STRONG, "Note");
    html_verify_faults(document, out);
    html_answers(document, out);
    write_views(POSITION_ABOVE_ROWS, document, out);
    html_results(document, out);
    for (enum position position = POSITION_AMONG_ROWS; position <= POSITION_LAST; position++)
        write_views(position, document, out);
    write_targets(document, out);
}

void html_page(const struct document *document, struct buffer *out)
{
    html(out, "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
              "<meta http-equiv=Content-Security-Policy "
              "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
              "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
              "<link rel=icon href='data:,'><title>");
    write_title(out, document);
    html(out, "</title>\n<style>\n");
    html_style(out);
    html(out, "</style></head><body>\n");
    write_body(document, out);
    html(out, "</main></body></html>\n");
}

bool html_lacks_results(const char *page)
{
    return strstr(page, "<b>" ERROR_LABEL "</b>") && !strstr(page, "<section");
}
