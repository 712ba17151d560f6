/* Saved JSON, and on through every writer, compare and --sum. */
#include "fuzz.h"
#include "report/sum.h"
#include "suite/compare.h"

static void compare_with_itself(const struct document *document)
{
    const char *names[] = {"before", "after"};
    const struct document files[] = {*document, *document};
    struct request request = {.targets = {names, COUNT_OF(names)}, .margin_pct = 2};
    struct document compared = {.schema = DOCUMENT_SCHEMA, .command = "compare"};
    struct error error = {0};
    if (compare_saved(&request, files, &compared, &error))
        must_survive_every_writer(&compared);
    document_free(&compared);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct document document = {0};
    struct error error = {0};
    bool ok = read_document("input", data, size, &document, &error);
    must_be_explained(ok, &error);
    if (ok) {
        must_survive_every_writer(&document);
        compare_with_itself(&document);
        if (sum_ranks(&document, &error) || error.class == ERROR_FAILED)
            must_survive_every_writer(&document);
    }
    document_free(&document);
    return 0;
}
