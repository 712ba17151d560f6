/* Which acceptances in several saved reports are of one disk. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_HISTORY_PAIRING_H
#define RAWIO_CMD_ACCEPT_JUDGE_HISTORY_PAIRING_H

#include "result/document.h"

/* Adds a history for each disk, the worst first. */
reports_comparer histories_compare;

#endif
