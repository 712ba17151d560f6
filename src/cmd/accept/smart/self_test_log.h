/* A disk's self-tests, from smartctl's JSON for ATA, NVMe or SCSI. */
#ifndef RAWIO_CMD_ACCEPT_SMART_SELF_TEST_LOG_H
#define RAWIO_CMD_ACCEPT_SMART_SELF_TEST_LOG_H

#include "cmd/accept/smart.h"

struct self_test_log {
    char absence[300]; /* why there is no reading at all */
    bool readable;     /* the disk keeps a log, and smartctl showed it */
    uint32_t checksum; /* of its entries */
    unsigned failures; /* among them */
    char last_failure[160];
    struct self_test latest; /* the outcome, message and progress of the newest test */
};

struct self_test_log self_test_log_read(const struct json *root);

#endif
