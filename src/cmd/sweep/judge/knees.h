/* Where more load stops giving more speed. */
#ifndef RAWIO_CMD_SWEEP_JUDGE_KNEES_H
#define RAWIO_CMD_SWEEP_JUDGE_KNEES_H

#include "cmd/sweep/knee.h"
#include "result/document.h"

/* Adds the knees of one test on one target. The points are in load_order(). */
void knees_find(const struct result *points, size_t count, struct document *document);

#endif
