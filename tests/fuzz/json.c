/* Saved JSON, and on through every writer, compare and --sum. */
#include "base/random.h"
#include "cmd/compare/judge/saved.h"
#include "cmd/compare/options.h"
#include "cmd/report/judge/sum.h"
#include "fuzz.h"

static void compare_with_itself(const struct document *document)
{
    const char *names[] = {"before", "after"};
    const struct document files[] = {*document, *document};
    struct request request = {.targets = {names, COUNT_OF(names)},
                              .options = &(struct compare_options){.margin_pct = 2},
                              .default_tests = true};
    struct document compared = {.schema = DOCUMENT_SCHEMA, .command = "compare"};
    struct error error = {0};
    if (compare_saved(&request, files, &compared, &error))
        must_survive_every_writer(&compared);
    document_free(&compared);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* Changes one number or string at or after `at`, and gives the new size. */
static size_t replace_value(char *text, size_t size, size_t most, size_t at, uint64_t choice)
{
    static const char *const numbers[] = {
        "0", "1", "2", "null", "4294967295", "18446744073709551615", "1e308", "-1", "1e-308"};
    static const char *const strings[] = {"\"\"", "null", "\"<script>\\u001b%s\"", "\"MX\""};
    char *value = text + at;
    while (value < text + size &&
           (value == text || !strchr(" [,", value[-1]) || !strchr("\"0123456789", *value)))
        value++;
    size_t length = *value == '"' ? strcspn(value + 1, "\"") + 2 : strspn(value, "0123456789.e+-");
    const char *other =
        *value == '"' ? strings[choice % COUNT_OF(strings)] : numbers[choice % COUNT_OF(numbers)];
    size_t end = (size_t)(value - text) + length, added = strlen(other);
    if (end >= size || text[end] == ':' || size - length + added > most)
        return size;
    memmove(value + added, text + end, size - end + 1);
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): it goes into the middle of the text */
    memcpy(value, other, added);
    return size - length + added;
}

/* Most changes of bytes only break the syntax, so most of these keep it and change values. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct random random = random_stream(seed, 0);
    if (size == 0 || size > most || seed % 3 == 0)
        return LLVMFuzzerMutate(data, size, most);
    char *text = memcpy(memory_zeroed(most + 1, 1), data, size);
    for (size_t changes = 1 + size / 1000; changes > 0; changes--)
        size = replace_value(text, size, most, random_next(&random) % size, random_next(&random));
    memcpy(data, text, size);
    free(text);
    return size;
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
