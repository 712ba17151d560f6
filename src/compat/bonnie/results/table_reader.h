/* The tables of Bonnie and Bonnie++. */
#ifndef RAWIO_COMPAT_BONNIE_RESULTS_TABLE_READER_H
#define RAWIO_COMPAT_BONNIE_RESULTS_TABLE_READER_H

#include "compat/bonnie/results/pasted_runs.h"

/* Reads from the words. */
void read_bonnie_tables(struct paste *paste, pasted_runs *runs);

#endif
