/* What changed between a disk's acceptances, and whether that is for the worse. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_HISTORY_CHANGES_H
#define RAWIO_CMD_ACCEPT_JUDGE_HISTORY_CHANGES_H

#include "cmd/accept/history.h"

/* Fills all of a zeroed reading but its file and time. */
void reading_take(struct reading *reading, const struct acceptance *acceptance);

/* `runs` has the acceptance of each of the history's readings. */
void history_judge(struct history *history, const struct acceptance *const *runs);

/* The gravest comes first, and gives the history its trend. The figures start unknown. */
struct change *change_add(struct history *history, const char *what, enum trend trend,
                          const char *format, ...) PRINTF_LIKE(4, 5);

#endif
