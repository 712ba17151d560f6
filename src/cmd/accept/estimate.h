/* How long a set of disks would take, for a dry run. */
#ifndef RAWIO_CMD_ACCEPT_ESTIMATE_H
#define RAWIO_CMD_ACCEPT_ESTIMATE_H

#include "cmd/accept/match/match_state.h"

/* Reads each open disk for a moment, and adds its time and the set's to the plan. */
void estimate_times(const disk_list *disks, message_list *plan);

#endif
