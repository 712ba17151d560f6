/* The command line that goes on with an unfinished run. */
#ifndef RAWIO_CMD_ACCEPT_STATE_RESUME_COMMAND_H
#define RAWIO_CMD_ACCEPT_STATE_RESUME_COMMAND_H

#include "cmd/accept/disk/disk.h"

/* Up to its target; and that target, by its stablest name. */
void resume_options(const struct accept_state *state, const struct request *request,
                    struct buffer *out);
void resume_target(const struct accept_state *state, struct buffer *out);

/* The command for all the disks, with their outputs and time. False if no one command will do. */
bool resume_set(const struct disk_run *disks, size_t count, struct buffer *out);

/* The command with --keep-data, or without the disks that were refused. False if none is left. */
bool resume_past_refusals(const struct disk_run *disks, size_t count, struct buffer *out);

#endif
