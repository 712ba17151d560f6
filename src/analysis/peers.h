/* Judging the members of a volume against each other. */
#ifndef RAWIO_ANALYSIS_PEERS_H
#define RAWIO_ANALYSIS_PEERS_H

#include "result/result.h"

/* Sets slow_member afresh from `members`, and warns with slow-member and uneven. */
void judge_members(struct result *result);

#endif
