/* Speeds by region, and the warnings that come of speeds. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_SPEEDS_H
#define RAWIO_CMD_ACCEPT_JUDGE_SPEEDS_H

#include "cmd/accept/accept_state.h"
#include "cmd/accept/acceptance.h"
#include "result/document.h"

void speeds_describe(const struct accept_state *state, struct acceptance *acceptance);
void speeds_flag_outliers(struct document *document);

#endif
