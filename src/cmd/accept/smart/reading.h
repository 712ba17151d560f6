/* smartctl's JSON as a reading. Nothing here runs a program. */
#ifndef RAWIO_CMD_ACCEPT_SMART_READING_H
#define RAWIO_CMD_ACCEPT_SMART_READING_H

#include "cmd/accept/smart.h"

/* Whatever cannot be used gives a reading that says why. NULL stands for text that was no JSON. */
struct smart smart_from_json(const struct json *root);

/* From the output of `smartctl -l farm`; NAN if it has none. */
double smart_farm_hours(const struct json *root);

/* Adds what smartctl gave as the cause of a failure, with its advice, to a message. */
void smart_add_complaint(const struct json *root, char *message, size_t size);

#endif
