/* Asks smartctl about a disk. */
#ifndef RAWIO_CMD_ACCEPT_SMART_SMARTCTL_H
#define RAWIO_CMD_ACCEPT_SMART_SMARTCTL_H

#include "cmd/accept/smart/reading.h"
#include "result/facts.h"

struct smartctl_answer {
    struct smart reading;
    struct self_test_log self_tests;
    struct buffer output; /* as smartctl prints it for people; the caller frees it */
};

/* `device` is for smartctl's -d, and may be empty. A failure gives a reading that says why. */
struct smartctl_answer smartctl_read(const struct target_facts *target, const char *device,
                                     bool with_farm_log);

/* The same from what smartctl printed. */
struct smartctl_answer smartctl_parse(const char *text, size_t length);

/* Starts one in the background. */
bool smartctl_start_self_test(const struct target_facts *target, const char *device,
                              enum self_test_kind kind, struct error *error);

#endif
