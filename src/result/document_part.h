/* One target's share of a document. */
#ifndef RAWIO_RESULT_DOCUMENT_PART_H
#define RAWIO_RESULT_DOCUMENT_PART_H

#include "result/document.h"

/* Fills `part` with a copy of what has one of these IDs, which needs document_free(). */
void document_parts(const struct document *whole, const char *const *ids, size_t count,
                    struct document *part);

static inline void document_part(const struct document *whole, const char *id,
                                 struct document *part)
{
    document_parts(whole, &id, 1, part);
}

#endif
