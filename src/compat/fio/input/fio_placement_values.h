/* The values of fio's options for where a job runs, and at what priority. */
#ifndef RAWIO_COMPAT_FIO_INPUT_FIO_PLACEMENT_VALUES_H
#define RAWIO_COMPAT_FIO_INPUT_FIO_PLACEMENT_VALUES_H

#include "compat/fio/input/fio_options.h"

fio_parser fio_parse_nice, fio_parse_cgroup, fio_parse_nodes, fio_parse_memory_policy;

/* A share that names no priority gets 0. */
fio_parser fio_parse_priority_splits;

#endif
