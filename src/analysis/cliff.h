/* Where speed fell and stayed down, as when a write cache or a burst credit runs out. */
#ifndef RAWIO_ANALYSIS_CLIFF_H
#define RAWIO_ANALYSIS_CLIFF_H

#include "result/series.h"

/* Leaves the cliff zeroed if there is none. */
void series_find_cliff(const struct series *series, struct cliff *cliff);

#endif
