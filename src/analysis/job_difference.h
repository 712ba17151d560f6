/* Whether two results come from the same work. */
#ifndef RAWIO_ANALYSIS_JOB_DIFFERENCE_H
#define RAWIO_ANALYSIS_JOB_DIFFERENCE_H

#include "result/document.h"

struct job_difference {
    char text[1024];   /* "workers 8 against 4, --cached on against off"; empty if none */
    bool sizes_differ; /* of the ranges, which the text leaves out */
    bool unknown;      /* a pasted row has no job */
};

/* For results of one key. Every stored member of a job counts, unless a rule says otherwise. */
struct job_difference job_difference(const struct result *a, const struct result *b);

/* Notes how the jobs or the sizes differ, and returns whether the jobs do. */
bool note_differences(message_list *notes, const struct result *a, const char *a_name,
                      const struct result *b, const char *b_name);

#endif
