#include "terminal/previous_output.h"

#include <errno.h>
#include <string.h>

#include "base/json.h"
#include "base/units.h"
#include "platform/files/files.h"

#define LARGEST_WITHOUT_RESULTS MIB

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
        if (!text_starts_with(line, "error:") && !text_starts_with(line, "note:") &&
            (line == text || !strchr(" \r\n", *line)))
            return false;
    return true;
}

/* Only what looks like one of our own failures; anything else is worth keeping. */
static bool lacks_results(const struct buffer *text, enum format format)
{
    switch (format) {
    case FORMAT_JSON:
        return json_lacks_results(text);
    case FORMAT_CSV:
        return !*next_line(text->data);
    case FORMAT_HTML:
        return strstr(text->data, "<b>Error</b>") && !strstr(text->data, "<section");
    default:
        return has_only_messages(text->data);
    }
}

static bool is_worth_keeping(const char *path, enum format format)
{
    struct buffer text = {0};
    struct error error = {0};
    bool worth = file_read(path, LARGEST_WITHOUT_RESULTS, &text, &error)
                     ? text.length > 0 && !lacks_results(&text, format)
                     : error.code != ENOENT;
    buffer_free(&text);
    return worth;
}

bool previous_output_keep(const file_uses *uses, const struct document *document, const char *path,
                          enum format format, struct error *error)
{
    if (document_has_findings(document) || !is_worth_keeping(path, format))
        return true;
    struct buffer previous = {0};
    buffer_format(&previous, "%s.prev", path);
    bool ok = file_uses_admit(uses, "the earlier results", previous.data, error) &&
              file_set_aside(path, previous.data, error);
    if (!ok)
        error_prefix(error, "%s still holds an earlier run's results: ", path);
    buffer_free(&previous);
    return ok;
}
