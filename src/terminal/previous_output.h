/* A run with no results still replaces its -o file, so earlier results move to NAME.prev. */
#ifndef RAWIO_TERMINAL_PREVIOUS_OUTPUT_H
#define RAWIO_TERMINAL_PREVIOUS_OUTPUT_H

#include "platform/files/file_uses.h"
#include "result/document.h"
#include "session/request.h"

/* Call it before saving the document to the path, and do not save if it fails. */
bool previous_output_keep(const file_uses *uses, const struct document *document, const char *path,
                          enum format format, struct error *error);

#endif
