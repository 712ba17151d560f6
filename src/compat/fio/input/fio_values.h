/* The values of fio's options. What fio would cut short, as 1.5k to 1, is an error here. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_VALUES_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_VALUES_H

#include "compat/fio/input/fio_options.h"

#define FIO_VALUE_LIMIT 4096

fio_parser fio_parse_text, fio_parse_paths, fio_parse_filename, fio_parse_bounds, fio_parse_service,
    fio_parse_bool, fio_parse_opposite, fio_parse_choice, fio_parse_choice_as_bool,
    fio_parse_memory, fio_parse_number, fio_parse_rest_of_100, fio_parse_extent, fio_parse_seconds,
    fio_parse_microseconds, fio_parse_cpus, fio_parse_percentiles;

/* "READ,WRITE,TRIM": the last value given holds for the rest, and an empty one changes nothing. */
fio_parser fio_parse_numbers, fio_parse_ranges, fio_parse_splits;

/* NULL if there is none. So may `choices` be. */
const struct fio_choice *fio_choice_named(const struct fio_choice *choices, const char *word);

/* Paths are parted by colons, and "\:" is a colon. Adds one, going round; gives their number. */
size_t fio_path_pick(const char *paths, uint64_t index, struct buffer *path);

/* A number within a longer value, as fio_parse_number() reads it. A `most` of 0 sets no limit. */
bool fio_parse_up_to(uint64_t most, const char *text, const struct fio_job *job, uint64_t *number,
                     struct error *error);

#endif
