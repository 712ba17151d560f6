/* What a disk's SMART readings mean for its verdict. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_SMART_FINDINGS_H
#define RAWIO_CMD_ACCEPT_JUDGE_SMART_FINDINGS_H

#include "cmd/accept/acceptance.h"

/* Adds warnings from the two readings, and a reason for each thing in them that fails the disk. */
void smart_judge(struct acceptance *acceptance, bool wrote_all);

/* An alarm that an earlier reading raised stands, though the disk has since taken it back. */
void smart_keep_alarms(struct smart *now, const struct smart *earlier);

#endif
