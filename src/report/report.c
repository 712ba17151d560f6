#include "report/report.h"

#include <string.h>

#include "base/json.h"
#include "report/csv.h"
#include "report/html/html.h"
#include "report/text/sections.h"
#include "report/text/warning_lines.h"

#define ERROR_LABEL "error:"
#define NOTE_LABEL "note:"

static void write_messages(const message_list *messages, const char *label, enum tone tone,
                           const struct report_style *style, struct buffer *out)
{
    FOR_EACH (const struct message, message, *messages)
        text_item(out, style, tone, label, 2, "%s", message->message);
}

void report_warnings(const struct document *document, const struct report_style *style,
                     struct buffer *out)
{
    write_messages(&document->notes, NOTE_LABEL, TONE_STRONG, style, out);
    text_warnings(document, style, out);
}

static void text_plan(const struct document *document, const struct report_style *style,
                      struct buffer *out)
{
    if (document->plan.count > 0)
        text_heading(out, style, "Dry run: nothing was measured or written. The plan:");
    write_messages(&document->plan, "-", TONE_PLAIN, style, out);
}

/* What a terminal gets on standard error. */
static void text_diagnostics(const struct document *document, const struct report_style *style,
                             struct buffer *out)
{
    struct buffer diagnostics = {0};
    report_warnings(document, style, &diagnostics);
    write_messages(&document->errors, ERROR_LABEL, TONE_BAD, style, &diagnostics);
    if (diagnostics.length > 0)
        text_gap(out);
    buffer_add(out, buffer_text(&diagnostics));
    buffer_free(&diagnostics);
}

static void text_views(enum position position, const struct document *document,
                       const struct report_style *style, struct buffer *out)
{
    FOR_EACH_VIEW (view)
        if (view->text && view->in_text == position)
            view->text(document, style, out);
}

static void write_text(const struct document *document, const struct report_style *style,
                       struct buffer *out)
{
    const struct view *points = view_of_points(document);
    text_plan(document, style, out);
    text_views(POSITION_FIRST, document, style, out);
    text_views(POSITION_ABOVE_ROWS, document, style, out);
    (points ? points->text_points : text_results)(document, style, out);
    text_views(POSITION_AMONG_ROWS, document, style, out);
    text_views(POSITION_BELOW_ROWS, document, style, out);
    text_verify_faults(document, style, out);
    text_verbose(document, style, out);
    text_views(POSITION_LAST, document, style, out);
    text_answers(document, style, out);
    if (!document->complete && document->results.count > 0) {
        text_gap(out);
        text_item(out, style, TONE_BAD, "The run is incomplete.", 0, "%s", "");
    }
    if (style->standalone)
        text_diagnostics(document, style, out);
}

void report_write(const struct document *document, enum format format,
                  const struct report_style *style, struct buffer *out)
{
    switch (format) {
    case FORMAT_CLASSIC:
        text_plan(document, style, out);
        text_classic(document, style, out);
        FOR_EACH_VIEW (view)
            if (view->in_classic)
                view->text(document, style, out);
        text_answers(document, style, out);
        text_verify_faults(document, style, out);
        break;
    case FORMAT_JSON:
        schema_write(&document_schema, document, out);
        break;
    case FORMAT_CSV:
        csv_write(document, out);
        break;
    case FORMAT_HTML:
        html_page(document, out);
        break;
    default:
        write_text(document, style, out);
    }
}

static bool json_lacks_results(const struct buffer *text)
{
    struct error ignored;
    struct json *root = json_parse(text->data, text->length, NULL, &ignored);
    bool lacks = json_member(root, "errors") && !json_member(root, "results") &&
                 !json_member(root, "targets");
    for (size_t i = 0; document_sections[i]; i++)
        lacks &= !json_member(root, document_sections[i]->key);
    json_free(root);
    return lacks;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool has_only_messages(const char *text)
{
    for (const char *line = text; *line; line = next_line(line))
        if (!text_starts_with(line, ERROR_LABEL) && !text_starts_with(line, NOTE_LABEL) &&
            (line == text || !strchr(" \r\n", *line)))
            return false;
    return true;
}

bool report_lacks_results(const struct buffer *text, enum format format)
{
    switch (format) {
    case FORMAT_JSON:
        return json_lacks_results(text);
    case FORMAT_CSV:
        return !*next_line(text->data);
    case FORMAT_HTML:
        return html_lacks_results(text->data);
    default:
        return has_only_messages(text->data);
    }
}
