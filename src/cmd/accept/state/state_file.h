/* A run's state as the bytes of a file. */
#ifndef RAWIO_CMD_ACCEPT_STATE_STATE_FILE_H
#define RAWIO_CMD_ACCEPT_STATE_STATE_FILE_H

#include "cmd/accept/accept_state.h"

#define STATE_VERSION 1

struct saved_run {
    struct accept_state state;
    result_list results; /* of the speed tests */
};

/* The second covers only the results. */
extern const struct schema saved_run_schema, speed_schema;

/* A state file's bytes. A saved run that was decoded needs schema_free() even after a failure. */
void state_encode(const struct saved_run *saved, struct buffer *out);
bool state_decode(const char *text, size_t length, struct saved_run *saved, struct error *error);

#endif
