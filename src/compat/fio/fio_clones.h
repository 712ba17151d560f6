/* The clones of fio's jobs: their names, ranges and paths. Nothing here looks at a file. */
#ifndef RAWIO_COMPAT_FIO_FIO_CLONES_H
#define RAWIO_COMPAT_FIO_FIO_CLONES_H

#include "compat/fio/fio_job.h"

/* One of a job's numjobs. */
struct fio_clone {
    const struct fio_job *job;
    unsigned number; /* within the job, from 0 */
    unsigned index;  /* among all of the run's */
    size_t file;     /* the one of its files that is being looked at */
    bool unready;    /* one of them has yet to be laid out */
    struct load_spec spec;
    struct span lacking; /* of the range that it verifies: what lies past the end of its file */
};

typedef LIST(struct fio_clone) fio_clones;

/*
 * Gives each clone a load with a name of its own, and all but a target and a range. The notes say
 * what is not as the options ask. With `to_merge`, the first of clones that are alike has the
 * job's own name. Fails with ERROR_USAGE.
 */
bool fio_make_clones(struct fio_job_set *set, bool to_merge, fio_clones *clones,
                     message_list *notes, struct error *error);

/* Sets the range and the amount of work. Shares are of `whole`; if that is 0 they stay shares. */
bool fio_clone_set_range(const struct fio_job_set *set, struct fio_clone *clone, uint64_t whole,
                         struct error *error);

/* The name that fio would give its `file`, which lasts as long as the set. */
const char *fio_clone_path(struct fio_job_set *set, const struct fio_clone *clone);

/* Whether the job's clones differ in nothing but their files and seeds. */
bool fio_job_clones_are_alike(const struct fio_job *job);

/* One load for them all, with a worker for each. `first` is clone 0. */
struct load_spec fio_clones_as_one(const struct fio_clone *first);

#endif
