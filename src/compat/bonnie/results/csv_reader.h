/* Bonnie++'s CSV. */
#ifndef RAWIO_COMPAT_BONNIE_RESULTS_CSV_READER_H
#define RAWIO_COMPAT_BONNIE_RESULTS_CSV_READER_H

#include "compat/bonnie/results/pasted_runs.h"

/* Reads from the lines, and blanks out what it has taken. */
void read_bonnie_csv(struct paste *paste, pasted_runs *runs);

#endif
