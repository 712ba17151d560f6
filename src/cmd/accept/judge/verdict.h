/* From a state to what the user is told. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_VERDICT_H
#define RAWIO_CMD_ACCEPT_JUDGE_VERDICT_H

#include "cmd/accept/accept_state.h"
#include "cmd/accept/acceptance.h"
#include "result/document.h"

/* How the last invocation ended, where that was not with the run. */
struct ending {
    const char *cause; /* NULL if nothing is known */
    bool incident;     /* it is the state's last incident */
    bool failure;      /* the cause is the state's failure */
};

/* Fills all of a zeroed acceptance but its ID, `resumed`, `bad_blocks` and `resume_command`. */
void verdict_judge(const struct accept_state *state, struct ending ending,
                   struct acceptance *acceptance);

/* Whether it has failed whatever follows: a mean speed may yet rise, and a SMART count fall. */
bool verdict_is_settled(const struct accept_state *state);

/* Whether the disk would pass if the run ended here. */
bool verdict_would_pass(const struct accept_state *state);

/* False, with `why` left alone, if the run has not failed so far. */
bool verdict_why_failed(const struct accept_state *state, char *why, size_t size);

/* A run that has failed stays failed, though a limit is raised or a count falls again. */
void verdict_keep_failure(const struct accept_state *earlier, struct accept_state *later);

#endif
