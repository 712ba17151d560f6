/* Saved results, from bytes to a document. Nothing here touches a file. */
#ifndef RAWIO_IMPORT_IMPORT_H
#define RAWIO_IMPORT_IMPORT_H

#include "import/reader.h"
#include "result/document.h"

/*
 * Reads JSON, or tables and CSV within other text, in any encoding of base/encoding.h: rawio's own,
 * and those of each registered reader. A row that
 * cannot be read with certainty is left out, and named in the document's notes. The document starts
 * zeroed, and is zeroed after a failure (ERROR_USAGE). `name` is the file's, for messages and for
 * runs that have no label.
 */
bool read_document(const char *name, const void *bytes, size_t length, struct document *document,
                   struct error *error);

enum file_look { LOOKS_BINARY, LOOKS_LIKE_TEXT, LOOKS_LIKE_RESULT };

/* From the first few kilobytes of a file. Only JSON is known for a result so soon. */
enum file_look read_first_look(const void *bytes, size_t length);

#endif
