/* Parsers of fio's patterns and lists of errors. Each is a fio_parser. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_DATA_VALUES_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_DATA_VALUES_H

#include "compat/fio/input/fio_options.h"

/* Keeps the text itself, once fio_pattern_text() has taken it. */
fio_parser fio_parse_pattern;

/* Into an errors_text for each of reads, writes and verifying. */
fio_parser fio_parse_errors;

/*
 * From any run of "text", 'file', 0xdigits, decimal numbers and %o. The files join the set's, if
 * there is one. Fails with ERROR_USAGE.
 */
bool fio_pattern_text(const char *text, pattern_text pattern, struct fio_job_set *set,
                      struct error *error);

#endif
