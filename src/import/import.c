#include "import/import.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/encoding.h"
#include "import/merge.h"
#include "import/rawio_csv.h"
#include "import/rawio_table.h"

#define MOST_READERS 4

static const struct result_reader *readers[MOST_READERS];
static size_t reader_count;

/* What each reader keeps while one file is read. */
struct reader_states {
    void *of[MOST_READERS];
};

void reader_register(const struct result_reader *reader)
{
    assert(reader_count < MOST_READERS);
    readers[reader_count++] = reader;
}

static void *state_of(struct reader_states *states, size_t i)
{
    if (!states->of[i])
        states->of[i] = memory_zeroed(1, readers[i]->state_size);
    return states->of[i];
}

static void free_states(struct reader_states *states)
{
    for (size_t i = 0; i < reader_count; i++)
        free(states->of[i]);
}

/* Ends the message with the programs whose results are read. Always false. */
static bool name_programs(bool with_json, struct error *error)
{
    error_append(error, " from rawio");
    for (size_t i = 0; i < reader_count; i++)
        if (!with_json || readers[i]->json_key)
            error_append(error, "%s%s", i + 1 < reader_count ? ", " : " or ", readers[i]->program);
    return false;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\n");
}

static bool is_json(const char *text)
{
    text = skip_blanks(text);
    return *text == '{' || (*text == '[' && strchr("{[\"]", *skip_blanks(text + 1)));
}

static bool too_many_results(struct error *error)
{
    return FAIL(error, ERROR_USAGE, "it has more than %d results, or %d footnotes, runs or jobs",
                READ_MOST_RESULTS, READ_MOST_ENTRIES);
}

static bool check_schema(const struct json *json, struct error *error)
{
    const struct json *schema = json_member(json, "schema");
    if (!schema || !schema->is_whole || schema->whole == 0) {
        error_set(error, ERROR_USAGE, 0,
                  "it is JSON, but has no \"schema\" number, and is no result");
        return name_programs(true, error);
    }
    if (schema->whole > DOCUMENT_SCHEMA)
        return FAIL(error, ERROR_USAGE,
                    "it has schema %" PRIu64 ", and this rawio reads up to schema %d; use a newer "
                    "rawio",
                    schema->whole, DOCUMENT_SCHEMA);
    return true;
}

static size_t count_items(const struct document *document)
{
    size_t count = 0;
    FOR_EACH_FIELD (field, &document_schema)
        if (field->type == FIELD_LIST)
            count += any_list_at((const char *)document + field->offset).count;
    return count;
}

static bool add_json(const struct json *json, struct document *document, struct error *error)
{
    struct document one = {0};
    bool ok = check_schema(json, error) && schema_read(&document_schema, json, &one, error);
    FOR_EACH (struct result, result, one.results) {
        latency_complete(&result->latency_ns);
        latency_complete(&result->service_ns);
        latency_complete(&result->flush_ns);
    }
    FOR_EACH (struct message, note, one.notes)
        note->stored = true;
    if (ok)
        document_merge(document, &one);
    document_free(&one);
    if (ok && (document->results.count > READ_MOST_RESULTS ||
               count_items(document) - document->results.count > READ_MOST_RESULTS))
        return too_many_results(error);
    return ok;
}

static bool is_key(const char *text, const char *key)
{
    return key && *text == '"' && text_starts_with(text + 1, key) && text[1 + strlen(key)] == '"';
}

static bool is_result_key(const char *text)
{
    for (size_t i = 0; i < reader_count; i++)
        if (is_key(text, readers[i]->json_key))
            return true;
    return is_key(text, "schema");
}

static bool has_result_key(const char *text)
{
    while ((text = strchr(text, '"')) != NULL && !is_result_key(text))
        text++;
    return text != NULL;
}

/* Where a result's JSON begins within other text, such as its program's warnings; or NULL. */
static const char *find_json(const char *text)
{
    while ((text = strchr(text, '{')) != NULL && !is_result_key(skip_blanks(text + 1)))
        text++;
    return text;
}

static void read_each_kind(struct paste *paste, char *text)
{
    struct reader_states states = {0};
    const char *headings[MOST_READERS + 2] = {"%User"}, **heading = headings + 1;
    paste_split_lines(paste, text);
    for (size_t i = 0; i < reader_count; i++)
        if (readers[i]->read_lines)
            readers[i]->read_lines(paste);
    read_own_csv(paste);
    for (size_t i = 0; i < reader_count; i++) {
        if (readers[i]->read_csv)
            readers[i]->read_csv(state_of(&states, i), paste);
        if (readers[i]->table_heading)
            *heading++ = readers[i]->table_heading;
    }
    paste_split_words(paste, headings);
    read_own_tables(paste);
    for (size_t i = 0; i < reader_count; i++)
        if (readers[i]->read_tables)
            readers[i]->read_tables(state_of(&states, i), paste);
    free_states(&states);
    paste_free(paste);
}

static void note_ignored_tables(const char *name, struct buffer *text, struct document *document)
{
    struct document ignored = {0};
    struct paste paste = {.name = name, .document = &ignored};
    bool too_long = text->length > (size_t)READ_MOST_PASTED_MIB << 20;
    if (text->length > 0 && !too_long)
        read_each_kind(&paste, text->data);
    if (too_long || ignored.results.count > 0 || paste.left_out > 0 || paste.over_limit)
        message_add(&document->notes,
                    "%s: only its JSON is read; put any table or CSV in a file of its own", name);
    document_free(&ignored);
}

static bool add_any_json(const struct json *json, struct reader_states *states,
                         struct document *document, struct error *error)
{
    for (size_t i = 0; i < reader_count; i++)
        if (readers[i]->json_key && json_member(json, readers[i]->json_key)) {
            readers[i]->read_json(state_of(states, i), json);
            return true;
        }
    return add_json(json, document, error);
}

static bool end_json(size_t i, void *state, const char *name, struct document *document,
                     struct error *error)
{
    struct document one = {.schema = DOCUMENT_SCHEMA, .command = "report", .complete = true};
    bool ok = readers[i]->end_json(state, name, &one, error);
    document_merge(document, &one);
    return ok;
}

/* From `start`: one document, several in a row, or an array of them. Other text goes to `rest`. */
static bool read_json(const struct buffer *whole, const char *start, struct reader_states *states,
                      struct document *document, struct buffer *rest, struct error *error)
{
    const char *text = whole->data, *end = text + whole->length;
    bool ok = true;
    while (ok && start) {
        size_t used;
        buffer_add_bytes(rest, text, (size_t)(start - text));
        struct json *json = json_parse(start, (size_t)(end - start), &used, error);
        if (!json)
            return false;
        bool several = json->type == JSON_ARRAY && json->first;
        for (const struct json *one = several ? json->first : json; ok && one; one = one->next)
            ok = add_any_json(one, states, document, error);
        json_free(json);
        text = start + used;
        start = *text == '{' ? text : find_json(text);
    }
    buffer_add(rest, text);
    return ok;
}

static const char *unread_format(const char *text)
{
    const char *advice = NULL;
    for (size_t i = 0; !advice && i < reader_count; i++)
        advice = readers[i]->unread_format ? readers[i]->unread_format(text) : NULL;
    return advice;
}

static bool explain_no_rows(const struct paste *paste, const char *unread, bool is_page,
                            struct error *error)
{
    if (paste->failure.class)
        *error = paste->failure;
    else if (unread)
        error_set(error, ERROR_USAGE, 0, "%s", unread);
    else if (paste->left_out > 0)
        error_set(error, ERROR_USAGE, 0, "no row in it is certain; %s", paste->first_left_out);
    else if (is_page)
        error_set(error, ERROR_USAGE, 0,
                  "it is a web page; give the JSON that was saved beside it");
    else {
        error_set(error, ERROR_USAGE, 0, "it holds no JSON, table or CSV of results");
        name_programs(false, error);
    }
    return false;
}

static bool read_pasted(const char *name, struct buffer *text, struct document *document,
                        struct error *error)
{
    if (text->length > (size_t)READ_MOST_PASTED_MIB << 20)
        return FAIL(error, ERROR_USAGE, "it is not JSON, and other text may be at most %d MiB",
                    READ_MOST_PASTED_MIB);
    bool is_page = strstr(text->data, "<html") != NULL;
    const char *unread = unread_format(text->data);
    struct paste paste = {.name = name, .document = document};
    *document = (struct document){.schema = DOCUMENT_SCHEMA, .command = "report", .complete = true};
    read_each_kind(&paste, text->data);
    if (paste.over_limit)
        return too_many_results(error);
    if (document->results.count == 0)
        return explain_no_rows(&paste, unread, is_page, error);
    if (unread)
        message_add(&document->notes, "%s: a part is left out: %s", name, unread);
    if (paste.left_out > READ_MOST_LEFT_OUT)
        message_add(&document->notes, "%s: %zu more lines are left out", name,
                    paste.left_out - READ_MOST_LEFT_OUT);
    FOR_EACH (const struct result, result, document->results)
        document->complete &= result->complete;
    return true;
}

static bool read_text(const char *name, struct buffer *text, struct document *document,
                      struct error *error)
{
    if (strlen(text->data) != text->length)
        return FAIL(error, ERROR_USAGE,
                    "it is not text: it holds NUL bytes; if it is compressed, a spreadsheet, or "
                    "UTF-16 with no byte order mark, unpack it or save it as CSV or UTF-8");
    if (!*skip_blanks(text->data))
        return FAIL(error, ERROR_USAGE, "it is empty");
    const char *json = is_json(text->data) ? text->data : find_json(text->data);
    if (!json)
        return read_pasted(name, text, document, error);
    struct buffer rest = {0};
    struct reader_states states = {0};
    bool ok = read_json(text, json, &states, document, &rest, error);
    for (size_t i = 0; i < reader_count; i++)
        if (states.of[i])
            ok = end_json(i, states.of[i], name, document, ok ? error : &(struct error){0}) && ok;
    free_states(&states);
    if (ok)
        note_ignored_tables(name, &rest, document);
    buffer_free(&rest);
    return ok;
}

bool read_document(const char *name, const void *bytes, size_t length, struct document *document,
                   struct error *error)
{
    char brief[PATH_LIMIT / 2];
    TEXT_COPY(brief, name);
    struct buffer text = {0};
    bool ok =
        text_from_bytes(bytes, length, &text, error) && read_text(brief, &text, document, error);
    buffer_free(&text);
    if (!ok) {
        error_prefix(error, "cannot read %s: ", name);
        document_free(document);
    }
    return ok;
}

enum file_look read_first_look(const void *bytes, size_t length)
{
    struct buffer text = {0};
    enum file_look look = LOOKS_BINARY;
    /* Text that cannot be converted is no target either, and loading it says why. */
    if (!text_from_bytes(bytes, length, &text, &(struct error){0}))
        look = LOOKS_LIKE_RESULT;
    else if (text.length > 0 && strlen(text.data) == text.length)
        look =
            is_json(text.data) && has_result_key(text.data) ? LOOKS_LIKE_RESULT : LOOKS_LIKE_TEXT;
    buffer_free(&text);
    return look;
}
