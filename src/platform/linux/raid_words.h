/* What md and device-mapper's RAID, which is built on md, say alike. No I/O. */
#ifndef RAWIO_PLATFORM_LINUX_RAID_WORDS_H
#define RAWIO_PLATFORM_LINUX_RAID_WORDS_H

#include "result/stack.h"

/* Sets the placement and the data members from the level and the slots. */
void raid_set_placement(struct layer *layer, uint32_t near_copies);

/* Of a working member in that slot. */
enum member_role raid_role(const struct layer *layer, uint64_t slot);

/* From an action such as "recover", and progress such as "1024 / 65536". */
void raid_set_activity(struct layer *layer, const char *action, const char *progress);

#endif
