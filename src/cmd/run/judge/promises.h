/* A result held against --min-iops, --min-rate and --max-p99. */
#ifndef RAWIO_CMD_RUN_JUDGE_PROMISES_H
#define RAWIO_CMD_RUN_JUDGE_PROMISES_H

#include "load/load_spec.h"
#include "result/result.h"

/* Records each of the load's promises in a result that has been judged. False unless all were kept.
 */
bool judge_promises(const struct load_spec *load, double tolerance_pct, struct result *result);

#endif
