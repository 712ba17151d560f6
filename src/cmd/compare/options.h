/* compare's own options. */
#ifndef RAWIO_CMD_COMPARE_OPTIONS_H
#define RAWIO_CMD_COMPARE_OPTIONS_H

#include "session/request.h"

enum sides_by { BY_AUTO, BY_FILE, BY_ID }; /* what the sides of saved results are */

struct compare_options {
    uint64_t rounds;
    double margin_pct;
    enum sides_by by;
    const char *baseline;
    bool fail_if_slower, fail_if_worse;
};

static inline const struct compare_options *compare_options_of(const struct request *request)
{
    return request->options;
}

#define DEFAULT_ROUNDS 10

static inline uint64_t compare_rounds(const struct request *request)
{
    uint64_t rounds = compare_options_of(request)->rounds;
    return rounds ? rounds : DEFAULT_ROUNDS;
}

#endif
