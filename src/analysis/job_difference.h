/* Whether two results come from the same work. */
#ifndef RAWIO_ANALYSIS_JOB_DIFFERENCE_H
#define RAWIO_ANALYSIS_JOB_DIFFERENCE_H

#include "result/document.h"

struct job_difference {
    char text[1024];   /* "workers 8 against 4, --cached on against off"; empty if none */
    char of_work[512]; /* the part of that which is sure to ask more or less of the disk */
    bool sizes_differ; /* of the ranges, which the text leaves out */
    bool unknown;      /* a pasted row has no job */
};

/* Pasted text and other programs' reports give a part of the job at most. */
static inline bool result_has_whole_job(const struct result *result)
{
    return result->job.load.workers > 0;
}

/* For results of one key. Every stored member of a job counts, unless a rule says otherwise. */
struct job_difference job_difference(const struct result *a, const struct result *b);

/* Notes how the jobs or the sizes differ, and returns whether the jobs do. */
bool note_differences(message_list *notes, const struct result *a, const char *a_name,
                      const struct result *b, const char *b_name);

#endif
