/* Several saved documents as one, and the names that tell them apart. */
#ifndef RAWIO_IMPORT_MERGE_H
#define RAWIO_IMPORT_MERGE_H

#include "result/document.h"

/*
 * Moves everything from `from` into `into`, which may be zeroed, and leaves `from` zeroed. Of the
 * header, only what the two have in common is kept.
 */
void document_merge(struct document *into, struct document *from);

/* The name that a file lends to results: its own, without the extension. */
void read_file_label(const char *name, char label[ID_LIMIT]);

/* Where files have the same test under the same ID, adds each file's name to it: "sdb@before". */
void documents_tell_apart(struct document *documents, const char *const *paths, size_t count);

#endif
