/* Telling a target that a range holds nothing: a discard, a deallocation or a punched hole. */
#ifndef RAWIO_TARGET_TRIM_H
#define RAWIO_TARGET_TRIM_H

#include "target/target.h"

/* Changes nothing. ERROR_REFUSED if the target cannot be trimmed; a dry run cannot ask a file. */
bool target_check_trim(const struct target *target, struct error *error);

/* Whether what was trimmed must read as zeros. A device may take a trim as a hint. */
bool target_trims_to_zeros(const struct target_facts *facts);

/* With no check of the range. Returns 0, or a failure as struct io holds one. */
int32_t trim_range(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                   struct span range);

/*
 * The range is in whole logical blocks, within the target's own. It may hang with the disk, so call
 * it in a worker, a part at a time. ERROR_REFUSED if the target cannot, otherwise ERROR_FAILED.
 */
bool target_trim(const struct target *target, uint64_t offset, uint64_t length,
                 struct error *error);

#endif
