/* The values of fio's options for where I/Os go. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_ORDER_VALUES_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_ORDER_VALUES_H

#include "compat/fio/input/fio_options.h"

fio_parser fio_parse_rw, fio_parse_distribution;

#endif
