/* --fail-on: warnings that fail the disk. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_FAIL_ON_H
#define RAWIO_CMD_ACCEPT_JUDGE_FAIL_ON_H

#include "base/error.h"
#include "cmd/accept/acceptance.h"

/* The codes are separated by commas. ERROR_USAGE for one that such a run never gives. */
bool fail_on_check(const char *codes, bool quick, struct error *error);

/* Call it once, when the disk has all its warnings. */
void fail_on_apply(const char *codes, struct acceptance *acceptance);

#endif
