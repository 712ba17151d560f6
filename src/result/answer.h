/* What a profile has to say of one target. */
#ifndef RAWIO_RESULT_ANSWER_H
#define RAWIO_RESULT_ANSWER_H

#include "result/facts.h"
#include "result/verdict.h"

enum answer_verdict {
    ANSWER_MEASURED /* nothing was to be judged */,
    ANSWER_KEPT,
    ANSWER_MISSED,
    ANSWER_UNCLEAR
};

extern const char *const answer_verdict_names[];

struct answer {
    char profile[16];
    char id[ID_LIMIT];
    enum answer_verdict verdict;
    remark_list sentences;
};

extern const struct schema answer_schema;

#endif
