/* The name that a file lends to results that have none. */
#ifndef RAWIO_IMPORT_FILE_LABEL_H
#define RAWIO_IMPORT_FILE_LABEL_H

#include "result/facts.h"

/* A file's name without its extension. */
void read_file_label(const char *name, char label[ID_LIMIT]);

#endif
