/* What a disk says of itself, by way of smartctl, and what that means for its verdict. */
#ifndef RAWIO_SUITE_ACCEPT_SMART_H
#define RAWIO_SUITE_ACCEPT_SMART_H

#include "model/acceptance.h"

/* Reads the output of `smartctl -j`. Whatever cannot be used gives a reading that says why. */
struct smart smart_parse(const char *text, size_t length);
struct smart smart_read(const struct target_facts *target);

/* Adds warnings from the two readings, and a reason for each thing in them that fails the disk. */
void smart_judge(struct acceptance *acceptance, bool wrote_all);

#endif
