/* From a profile's results to a few plain sentences for each target. */
#ifndef RAWIO_ANALYSIS_ANSWERS_H
#define RAWIO_ANALYSIS_ANSWERS_H

#include "load/profile.h"
#include "result/document.h"

/*
 * Adds an answer for each target that has a complete row, after a command that ended with `ok` and
 * `error`. A miss then fails with ERROR_VERDICT, and too brief a run with ERROR_FAILED.
 */
bool answers_conclude(const struct profile *profile, struct document *document, bool ok,
                      struct error *error);

#endif
