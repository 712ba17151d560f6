/* Saved results, by path. */
#ifndef RAWIO_IMPORT_SAVED_RESULTS_H
#define RAWIO_IMPORT_SAVED_RESULTS_H

#include "result/document.h"

/*
 * Reads a file or pipe ("-" is standard input) in any form that import/import.h knows. The document
 * starts zeroed, and is zeroed after a failure: ERROR_USAGE, naming the file and the cause.
 */
bool load_document(const char *path, struct document *document, struct error *error);

/* The first of the paths that is, or is not, a saved result; or NULL. Frees the list. */
const char *first_of_kind(string_list paths, bool saved);

#endif
