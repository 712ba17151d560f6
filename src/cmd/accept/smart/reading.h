/* smartctl's JSON as a reading. Nothing here runs a program. */
#ifndef RAWIO_CMD_ACCEPT_SMART_READING_H
#define RAWIO_CMD_ACCEPT_SMART_READING_H

#include "cmd/accept/smart.h"

struct self_test_log {
    char absence[300];  /* why there is no reading at all */
    char obstacle[100]; /* why no test could be followed on this disk */
    bool readable;      /* the disk keeps a log, and smartctl showed it */
    uint32_t checksum;  /* of its entries */
    unsigned failures;  /* among them */
    char last_failure[160];
    struct self_test latest; /* the outcome, message and progress of the newest test */
};

/* For ATA, NVMe or SCSI. */
struct self_test_log self_test_log_read(const struct json *root);

/* Whatever cannot be used gives a reading that says why. NULL stands for text that was no JSON. */
struct smart smart_from_json(const struct json *root);

/* From the output of `smartctl -l farm`; NAN if it has none. */
double smart_farm_hours(const struct json *root);

/* Adds what smartctl gave as the cause of a failure, with its advice, to a message. */
void smart_add_complaint(const struct json *root, char *message, size_t size);

#endif
