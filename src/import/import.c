#include "import/import.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/encoding.h"
#include "import/bonnie/csv_reader.h"
#include "import/bonnie/table_reader.h"
#include "import/fio/json_reader.h"
#include "import/fio/text_reader.h"
#include "import/merge.h"
#include "import/rawio_csv.h"
#include "import/rawio_table.h"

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
    return FAIL(error, ERROR_USAGE,
                "it has more than %d results, or %d footnotes, rows of Bonnie's or jobs of fio's",
                READ_MOST_RESULTS, READ_MOST_RESULTS / 4);
}

static bool check_schema(const struct json *json, struct error *error)
{
    const struct json *schema = json_member(json, "schema");
    if (!schema || !schema->is_whole || schema->whole == 0)
        return FAIL(error, ERROR_USAGE,
                    "it is JSON, but not rawio's or fio's: it has no \"schema\" number");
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
    if (ok)
        document_merge(document, &one);
    document_free(&one);
    if (ok && (document->results.count > READ_MOST_RESULTS ||
               count_items(document) - document->results.count > READ_MOST_RESULTS))
        return too_many_results(error);
    return ok;
}

static bool no_job_ran(const struct document *document, struct error *error)
{
    bool failed = document->errors.count > 0;
    return FAIL(error, ERROR_USAGE, "fio's report has no job that read or wrote%s%s",
                failed ? "; " : "", failed ? document->errors.items[0].message : "");
}

static bool add_fio_jobs(reported_job_list *jobs, const char *name, struct document *document,
                         struct error *error)
{
    struct document one = {.schema = DOCUMENT_SCHEMA, .command = "report", .complete = true};
    bool fits = jobs->count <= READ_MOST_RESULTS / 4;
    reported_jobs_cut(jobs, fits ? jobs->count : 0);
    reported_jobs_to_results(jobs, name, &one);
    bool ok = fits ? one.results.count > 0 || no_job_ran(&one, error) : too_many_results(error);
    document_merge(document, &one);
    return ok;
}

/* Where rawio's or fio's JSON begins within other text, such as their warnings; or NULL. */
static const char *find_json(const char *text)
{
    while ((text = strchr(text, '{')) != NULL &&
           !text_starts_with(skip_blanks(text + 1), "\"schema\"") &&
           !text_starts_with(skip_blanks(text + 1), "\"fio version\""))
        text++;
    return text;
}

static void read_each_kind(struct paste *paste, char *text)
{
    pasted_runs runs = {0};
    paste_split_lines(paste, text);
    read_fio_text(paste);
    read_own_csv(paste);
    read_bonnie_csv(paste, &runs);
    paste_split_words(paste);
    read_own_tables(paste);
    read_bonnie_tables(paste, &runs);
    if (!paste->over_limit)
        bonnie_add_results(paste, &runs);
    free(runs.items);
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

/* From `start`: one document, several in a row, or an array of them. Other text goes to `rest`. */
static bool read_json(const struct buffer *whole, const char *start, struct fio_json_reader *fio,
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
            if (is_fio_json(one))
                read_fio_json(fio, one);
            else
                ok = add_json(one, document, error);
        json_free(json);
        text = start + used;
        start = *text == '{' ? text : find_json(text);
    }
    buffer_add(rest, text);
    return ok;
}

static bool read_pasted(const char *name, struct buffer *text, struct document *document,
                        struct error *error)
{
    if (text->length > (size_t)READ_MOST_PASTED_MIB << 20)
        return FAIL(error, ERROR_USAGE, "it is not JSON, and other text may be at most %d MiB",
                    READ_MOST_PASTED_MIB);
    bool is_page = strstr(text->data, "<html") != NULL;
    const char *unread = fio_unread_format(text->data);
    struct paste paste = {.name = name, .document = document};
    *document = (struct document){.schema = DOCUMENT_SCHEMA, .command = "report", .complete = true};
    read_each_kind(&paste, text->data);
    if (paste.over_limit)
        return too_many_results(error);
    if (document->results.count == 0 && document->errors.count > 0)
        return no_job_ran(document, error);
    if (document->results.count == 0 && unread)
        return FAIL(error, ERROR_USAGE, "%s", unread);
    if (unread)
        message_add(&document->notes, "%s: a part is left out: %s", name, unread);
    if (document->results.count == 0 && paste.left_out > 0)
        return FAIL(error, ERROR_USAGE, "no row in it is certain; %s",
                    document->notes.items[0].message + strlen(name) + strlen(": "));
    if (document->results.count == 0)
        return FAIL(error, ERROR_USAGE, "%s",
                    is_page
                        ? "it is a web page; give the JSON that was saved beside it"
                        : "it holds no JSON, table or CSV of results from rawio, fio, Bonnie or "
                          "Bonnie++");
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
    struct fio_json_reader fio = {0};
    bool ok = read_json(text, json, &fio, document, &rest, error);
    if (fio.reports > 0)
        ok = add_fio_jobs(&fio.jobs, name, document, ok ? error : &(struct error){0}) && ok;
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
        look = is_json(text.data) &&
                       (strstr(text.data, "\"schema\"") || strstr(text.data, "\"fio version\""))
                   ? LOOKS_LIKE_RESULT
                   : LOOKS_LIKE_TEXT;
    buffer_free(&text);
    return look;
}
