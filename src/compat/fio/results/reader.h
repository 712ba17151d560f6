/* The reader of fio's JSON and default text. */
#ifndef RAWIO_COMPAT_FIO_RESULTS_READER_H
#define RAWIO_COMPAT_FIO_RESULTS_READER_H

#include "import/reader.h"

extern const struct result_reader fio_result_reader;

#endif
