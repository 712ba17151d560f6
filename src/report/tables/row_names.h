/* Names some of a document's rows in few words. */
#ifndef RAWIO_REPORT_TABLES_ROW_NAMES_H
#define RAWIO_REPORT_TABLES_ROW_NAMES_H

#include "base/string_map.h"
#include "report/tables/rows.h"

/* In the order that they are tried. Those after BY_POINT are only for want of room. */
enum naming {
    BY_TEST,
    BY_ID,
    BY_TEST_AND_ID,
    BY_MIX,
    BY_POINT,
    BY_DEPTH,
    BY_WORKERS,
    BY_RECORD,
    NAMINGS
};

struct row_namer {
    const row_list *all;
    struct string_map counts[NAMINGS]; /* of all rows, by name */
};

struct row_namer row_namer_for(const row_list *all);
void row_namer_free(struct row_namer *namer);

/* `rows` are some of all, each once. Adds the first names that single them out: "RR, SR". */
void name_rows(struct row_namer *namer, const row_list *rows, struct buffer *out);

/* The same in at most so many bytes, if it can be done: "all but RR", "RR a and 3 more". */
void name_rows_within(struct row_namer *namer, const row_list *rows, size_t room,
                      struct buffer *out);

#endif
