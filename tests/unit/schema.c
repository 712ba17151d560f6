#include <stdlib.h>

#include "check.h"
#include "cli/commands.h"
#include "result/document.h"

static struct error error;

static bool read_text(const char *text, struct document *document)
{
    struct json *json = json_parse(text, strlen(text), NULL, &error);
    bool ok = json && schema_read(&document_schema, json, document, &error);
    json_free(json);
    return ok;
}

static void a_document_reads_back_exactly(void)
{
    struct document written = {.schema = 1, .command = "run"}, read = {0}, copy;
    struct buffer first = {0}, second = {0};
    struct result *result = LIST_ADD(written.results);
    result_init(result, TEST_MX, "a\"b\\c\x1b[2J\xf0\x9f\x92\xbe\xe2\x80\xae");
    result->bytes = UINT64_MAX;
    result->iops = 0.1 + 0.2;
    *LIST_ADD(result->latency_ns.buckets) = (struct bucket){1000, 3};
    schema_write(&document_schema, &written, &first);
    CHECK(!strchr(first.data, '\x1b') && !strstr(first.data, "\xe2\x80\xae"));
    CHECK(!strstr(first.data, "\"seconds\"") && !strstr(first.data, "\"cliff\""));
    if (CHECK(read_text(first.data, &read)) && CHECK_EQUAL(read.results.count, 1)) {
        CHECK_TEXT(read.results.items[0].id, result->id);
        CHECK(read.results.items[0].iops == result->iops && isnan(read.results.items[0].seconds));
    }
    schema_copy(&document_schema, &copy, &read);
    document_free(&read);
    schema_write(&document_schema, &copy, &second);
    CHECK_TEXT(second.data, first.data);
    document_free(&written);
    document_free(&copy);
    buffer_free(&first);
    buffer_free(&second);
}

static void faults_are_named(void)
{
    static const char *const cases[][2] = {
        {"{\"schema\": 1,\n\"command\": \"ru", "cut off at line 2"},
        {"{\"schema\": 1,}", "expected a string"},
        {"{\"schema\": 01}", "expected ',' or '}'"},
        {"{\"schema\": 1e999}", "a smaller number"},
        {"{} {}", "the end of the file"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested more than 32"},
        {"[]", "the document is not an object"},
        {"{\"schema\": -1}", ".schema is not a whole number"},
        {"{\"schema\": 1}", ".command is missing"},
        {"{\"schema\": 1, \"command\": \"\", \"complete\": true, \"results\": [{\"test\": "
         "\"XX\"}]}",
         ".results[0].test has the unknown value 'XX'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct document document = {0};
        CHECK(!read_text(cases[i][0], &document));
        CHECK_CONTAINS(error.message, cases[i][1]);
        document_free(&document);
    }
}

static void escapes_become_utf8(void)
{
    struct document document = {0};
    CHECK(read_text("{\"schema\": 1.0, \"complete\": false, \"later\": [null],"
                    "\"command\": \"\\ud83d\\udcbe\\u00e9\\ud800\\u0041\"}",
                    &document));
    CHECK_TEXT(document.command, "\xf0\x9f\x92\xbe\xc3\xa9\xef\xbf\xbd"
                                 "A");
    document_free(&document);
}

int main(void)
{
    commands_register();
    RUN(a_document_reads_back_exactly);
    RUN(faults_are_named);
    RUN(escapes_become_utf8);
    return check_summary();
}
