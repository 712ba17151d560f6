/* Which of a job's files has the next I/O. */
#ifndef RAWIO_PHASE_GENERATORS_FILE_TURNS_H
#define RAWIO_PHASE_GENERATORS_FILE_TURNS_H

#include "base/random.h"
#include "load/job.h"
#include "phase/generators/zipf.h"

struct file_turns {
    uint64_t *left; /* of each file's I/Os in this pass; the caller fills it in for each pass */
    uint32_t files, most_open, run;
    bool at_random;
    struct random random;
    uint32_t *open, open_count; /* the files that take turns, in order */
    uint32_t passed, kept;      /* of those, how many this round has come by, and has left open */
    uint32_t waiting;           /* the first that has not yet been open */
    uint32_t current, run_left;
    const struct load *skewed; /* or NULL. Each file then has passes of its own, without end */
    uint64_t *in_pass;         /* of each file's I/Os */
    struct zipf *zipf;
};

void file_turns_init(struct file_turns *turns, const struct job *job, struct random random);
void file_turns_free(struct file_turns *turns);

void file_turns_begin_pass(struct file_turns *turns);

/* Takes an I/O from the file's `left`. False when no file has any. */
bool file_turns_next(struct file_turns *turns, uint32_t *file);

#endif
