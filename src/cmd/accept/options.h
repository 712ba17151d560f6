/* The options of accept and verify. */
#ifndef RAWIO_CMD_ACCEPT_OPTIONS_H
#define RAWIO_CMD_ACCEPT_OPTIONS_H

#include "cmd/accept/smart.h"
#include "session/request.h"

struct accept_options {
    bool quick, restart, status, keep_data;
    const char *state_directory;
    uint64_t max_latency_ns, max_faults, max_hours;
    const char *note;
    enum self_test_kind self_test;
    const char *smart_device;
    double max_temperature_c;
    const char *fail_on;
    const char *finish;
    const char *bad_blocks;
    uint64_t block_size; /* of the bad-block list */
};

static inline const struct accept_options *accept_options_of(const struct request *request)
{
    return request->options;
}

/* Whether nothing else that was asked for could destroy data that is not named. */
static inline bool accept_can_keep_data(const struct request *request)
{
    return !request->overwrite && request->guard != GUARD_SAMPLES;
}

#endif
