/* powercut's own options. */
#ifndef RAWIO_CMD_POWERCUT_OPTIONS_H
#define RAWIO_CMD_POWERCUT_OPTIONS_H

#include "session/request.h"

struct powercut_options {
    bool check;
    const char *receipts;
};

static inline const struct powercut_options *powercut_options_of(const struct request *request)
{
    return request->options;
}

#endif
