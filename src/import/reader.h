/* How the results of another program are read, and how much any saved result may hold. */
#ifndef RAWIO_IMPORT_READER_H
#define RAWIO_IMPORT_READER_H

#include "import/paste.h"

#define READ_MOST_MIB 64
#define READ_MOST_PASTED_MIB 4 /* of anything but JSON */
#define READ_MOST_RESULTS 16384
#define READ_MOST_ENTRIES (READ_MOST_RESULTS / 4) /* footnotes, runs or jobs */
#define READ_MOST_LEFT_OUT 50                     /* rows that are named; the rest are counted */

/*
 * All but the name may be NULL. `state` is the reader's own for one file: state_size bytes that
 * start zeroed. end_json() or read_tables() frees what it points to.
 */
struct result_reader {
    const char *program;
    size_t state_size;

    /* Each JSON object with this key, which comes first in it; then the end, if there was any. */
    const char *json_key;
    void (*read_json)(void *state, const struct json *json);
    bool (*end_json)(void *state, const char *name, struct document *document, struct error *error);

    /* Other text, in this order. The first two blank out the lines that they take. */
    void (*read_lines)(struct paste *paste);
    void (*read_csv)(void *state, struct paste *paste);
    void (*read_tables)(void *state, struct paste *paste); /* from the words */
    const char *table_heading; /* shows that one of its tables lies in a spreadsheet's cells */

    /* If the text is in a format of the program's that is not read, what to tell its owner. */
    const char *(*unread_format)(const char *text);
};

/* Before anything is read. */
void reader_register(const struct result_reader *reader);

#endif
