/* The tables of profiles, which text and HTML share. */
#ifndef RAWIO_REPORT_TABLES_ANSWER_TABLES_H
#define RAWIO_REPORT_TABLES_ANSWER_TABLES_H

#include "report/tables/rows.h"

#define MATRIX_MOST_SIDE 8

/* The ssd profile's rows for one ID, by record size (smallest first) and mix (most reads first). */
struct matrix {
    const char *id;
    size_t record_count, mix_count;
    uint32_t records[MATRIX_MOST_SIDE], read_pcts[MATRIX_MOST_SIDE];
    const struct result *cells[MATRIX_MOST_SIDE][MATRIX_MOST_SIDE]; /* [record][mix]; may be NULL */
};

/* Points into the document. Freed with free(matrices.items). */
typedef LIST(struct matrix) matrix_list;

matrix_list matrices_of(const struct document *document);
struct table matrix_table(const struct matrix *matrix, enum metric_id figure);
struct label matrix_mix_label(uint32_t read_pct); /* "65/35" */

enum tone answer_tone(const struct answer *answer);

#endif
