/* Runs a disk's own test, under --self-test. */
#ifndef RAWIO_CMD_ACCEPT_SMART_SELF_TEST_H
#define RAWIO_CMD_ACCEPT_SMART_SELF_TEST_H

#include "cmd/accept/disk/disk_run.h"

/*
 * Runs the state's test before or after the run to its end, taking up one that was running at a
 * break. A test that the disk fails is no error; one that cannot be run is.
 */
bool disk_self_test(struct disk_run *disk, struct self_test *test, struct error *error);

#endif
