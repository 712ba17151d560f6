/* The plain run's own options. */
#ifndef RAWIO_CMD_RUN_OPTIONS_H
#define RAWIO_CMD_RUN_OPTIONS_H

#include "session/request.h"

struct run_options {
    bool alone, steady;
    double tolerance_pct; /* of promises */
};

static inline const struct run_options *run_options_of(const struct request *request)
{
    static const struct run_options none; /* for loads that another front end made */
    return request->options ? request->options : &none;
}

#endif
