/* Results within other text: its lines and words, and what is left out of it. */
#ifndef RAWIO_IMPORT_PASTE_H
#define RAWIO_IMPORT_PASTE_H

#include "import/figure.h"
#include "result/document.h"

struct word {
    const char *text;
    uint32_t line; /* from 1 */
    uint32_t end;  /* the column after its last character */
};

struct paste {
    const char *name; /* of the file */
    struct document *document;
    LIST(char *) lines; /* without mail's quoting; a reader blanks out what it has taken */
    LIST(struct word) words;
    size_t left_out;
    char first_left_out[560]; /* its line and the cause */
    struct error failure;     /* what a reader has to say if the text gives no row */
    bool over_limit;
};

/* The paste points into the text, and changes it. */
void paste_split_lines(struct paste *paste, char *text);

/* Ends the use of the lines. Any of the headings, NULL-ended, shows a table in cells. */
void paste_split_words(struct paste *paste, const char *const *headings);
void paste_free(struct paste *paste);

/* Past the end, an empty word on no line. */
const struct word *paste_word(const struct paste *paste, size_t index);
bool paste_same_line(const struct paste *paste, size_t a, size_t b);
void paste_join_words(const struct paste *paste, size_t from, size_t to, char id[ID_LIMIT]);

/* Whether some table has this heading in a spreadsheet's cell, after the delimiter. */
bool paste_has_cell(const struct paste *paste, char delimiter, const char *heading);

/* Names what was left out, in the document's notes. */
void paste_leave_out(struct paste *paste, size_t line, const char *format, ...) PRINTF_LIKE(3, 4);

/* Moves the result into the document, unless that is full. */
void paste_take_result(struct paste *paste, struct result *result);

#endif
