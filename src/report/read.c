#include "report/read.h"

#include <inttypes.h>
#include <string.h>

#include "report/read_decode.h"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\n");
}

static bool is_json(const char *text)
{
    text = skip_blanks(text);
    return *text == '{' || (*text == '[' && strchr("{[\"]", *skip_blanks(text + 1)));
}

static bool check_schema(const struct json *json, struct error *error)
{
    const struct json *schema = json_member(json, "schema");
    if (!schema || !schema->is_whole || schema->whole == 0)
        return FAIL(error, ERROR_USAGE, "it is JSON, but not rawio's: %s",
                    json_member(json, "fio version") ? "fio wrote it"
                                                     : "it has no \"schema\" number");
    if (schema->whole > DOCUMENT_SCHEMA)
        return FAIL(error, ERROR_USAGE,
                    "it has schema %" PRIu64 ", and this rawio reads up to schema %d; use a newer "
                    "rawio",
                    schema->whole, DOCUMENT_SCHEMA);
    return true;
}

static bool read_json(const struct buffer *text, struct document *document, struct error *error)
{
    struct json *json = json_parse(text->data, text->length, NULL, error);
    bool ok =
        json && check_schema(json, error) && schema_read(&document_schema, json, document, error);
    json_free(json);
    return ok;
}

bool read_document(const void *bytes, size_t length, struct document *document, struct error *error)
{
    struct buffer text = {0};
    bool ok;
    if (!decode_text(bytes, length, &text))
        ok = FAIL(error, ERROR_USAGE, "it is not text, so it is no saved result");
    else if (!*skip_blanks(buffer_text(&text)))
        ok = FAIL(error, ERROR_USAGE, "it is empty");
    else if (is_json(text.data))
        ok = read_json(&text, document, error);
    else
        ok = FAIL(error, ERROR_USAGE, "it holds no results");
    buffer_free(&text);
    if (!ok)
        document_free(document);
    return ok;
}

enum file_look read_first_look(const void *bytes, size_t length)
{
    struct buffer text = {0};
    enum file_look look = LOOKS_BINARY;
    if (decode_text(bytes, length, &text) && text.length > 0)
        look = is_json(text.data) && strstr(text.data, "\"schema\"") ? LOOKS_LIKE_RESULT
                                                                     : LOOKS_LIKE_TEXT;
    buffer_free(&text);
    return look;
}
