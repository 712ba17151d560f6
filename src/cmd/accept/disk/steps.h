/* A run's steps. The longer ones have a file each, and steps.c takes them in order. */
#ifndef RAWIO_CMD_ACCEPT_DISK_STEPS_H
#define RAWIO_CMD_ACCEPT_DISK_STEPS_H

#include "cmd/accept/disk/disk.h"

/* In the supervisor. Takes step after step, and leaves a checkpoint however it ends. */
void disk_run_execute(struct disk_run *disk);

/* In finish.c. */
bool finish_check(const struct disk_run *disk, struct error *error); /* before the run */
bool finish_take(struct disk_run *disk, struct error *error);

/* In speed_tests.c. With `run` false it only finds out whether the tests could be made. */
bool speed_tests(struct disk_run *disk, bool run, struct error *error);
bool speed_error_is_the_devices(const struct error *error);

/* In capacity_probe.c. Sets the state's counterfeit only where it has found the real size. */
bool counterfeit_probe(struct disk_run *disk, struct error *error);

/*
 * In self_test.c. Runs the test before or after the run to its end, taking up one that was running
 * at a break. A test that the disk fails is no error; one that cannot be run is.
 */
bool disk_self_test(struct disk_run *disk, struct self_test *test, struct error *error);

#endif
