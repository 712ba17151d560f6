/* What the libFuzzer targets share. Each .c file here is one target; see ./run. */
#ifndef RAWIO_TESTS_FUZZ_H
#define RAWIO_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "import/import.h"
#include "report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

__attribute__((constructor)) static void start_as_main_does(void)
{
    commands_register();
}

static inline void must_hold(bool holds, const char *what, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, what);
    abort();
}

#define MUST(condition) must_hold(condition, #condition, __FILE__, __LINE__)

/* With no room to spare, so that the sanitizer sees a read past the NUL. The caller frees it. */
static inline char *as_text(const uint8_t *data, size_t size)
{
    return memcpy(memory_zeroed(size + 1, 1), data, size);
}

static inline void must_be_explained(bool ok, const struct error *error)
{
    MUST(ok || (error->class != ERROR_NONE && error->message[0]));
}

/* A word a line. The caller frees the first word, then the list. */
static inline char **as_arguments(const uint8_t *data, size_t size, int *count)
{
    char **words = memory_zeroed(size + 2, sizeof *words);
    *count = 0;
    for (char *word = as_text(data, size); word;) {
        words[(*count)++] = word;
        word = strchr(word, '\n');
        if (word)
            *word++ = '\0';
    }
    return words;
}

/* No format lets a file's text steer a terminal or add a script, and JSON reads back. */
static inline void must_survive_every_writer(const struct document *document)
{
    const struct report_style style = {.terminal = true, .verbose = true, .standalone = true};
    for (enum format format = FORMAT_TEXT; format <= FORMAT_HTML; format++) {
        struct buffer out = {0};
        struct document copy = {0};
        struct error error = {0};
        report_write(document, format, &style, &out);
        MUST(strlen(buffer_text(&out)) == out.length && !strchr(buffer_text(&out), '\033'));
        MUST(format != FORMAT_HTML || !strstr(out.data, "<script"));
        if (format == FORMAT_JSON) {
            MUST(read_document("written", out.data, out.length, &copy, &error));
            MUST(copy.results.count == document->results.count);
        }
        document_free(&copy);
        buffer_free(&out);
    }
}

#endif
