/* The reader of Bonnie's and Bonnie++'s results, which matches their tables with their CSV. */
#ifndef RAWIO_COMPAT_BONNIE_RESULTS_READER_H
#define RAWIO_COMPAT_BONNIE_RESULTS_READER_H

#include "import/reader.h"

extern const struct result_reader bonnie_result_reader;

#endif
