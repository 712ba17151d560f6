/* Arithmetic in the values of fio's options: + - * / % ^ and brackets, on numbers with units. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_ARITHMETIC_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_ARITHMETIC_H

#include "compat/fio/fio_job.h"

/* Replaces a text that is all one sum, such as "2 * 8 + 1", by its result. False if it is not. */
bool fio_calculate(struct buffer *value);

/* A sum in brackets. A time there is in microseconds, as in fio. Fails with ERROR_USAGE. */
bool fio_calculate_brackets(const char *text, bool is_time, uint64_t *result, struct error *error);

/* Whether it is a sum with no brackets round it, of which fio reads only the first number. */
bool fio_is_bare_sum(const char *text);

/* Says so wherever that is not what the sum comes to. */
void fio_note_bare_sums(const struct fio_job_set *set, message_list *notes);

#endif
