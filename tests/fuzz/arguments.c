/* The command lines of rawio, Bonnie and Bonnie++. They are parsed and never run. */
#include "compat/bonnie/arguments.h"
#include "cli/parse.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int count;
    char **words = as_arguments(data, size, &count);
    char *first = words[0];
    const enum bonnie_dialect dialects[] = {BONNIE, BONNIEPP_1_03, BONNIEPP_1_98};
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct bonnie_arguments arguments;
        struct error error = {0};
        must_be_explained(bonnie_parse(dialects[i], count, words, 1 << 30, &arguments, &error),
                          &error);
    }
    struct arguments parsed;
    struct error error = {0};
    bool ok = parse_arguments(count, words, &parsed, &error);
    must_be_explained(ok, &error);
    /* Consent to destroy data is never inferred. */
    bool consented = false;
    for (int i = 1; i < count; i++)
        consented |= text_starts_with(words[i], "--overwrite");
    MUST(consented || (!parsed.request.overwrite && parsed.request.overwrite_serials.count == 0));
    arguments_free(&parsed);
    free(first);
    free(words);
    return 0;
}
