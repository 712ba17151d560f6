/* From what was asked of a load to a job that fits one target. */
#ifndef RAWIO_SESSION_JOB_FIT_H
#define RAWIO_SESSION_JOB_FIT_H

#include "load/load_spec.h"
#include "target/target.h"

#define DEFAULT_TIME_NS (5 * NS_PER_S)

struct job_range {
    const struct target *target;
    uint64_t offset, size;
    /* Optional: the largest blocks of all the targets that are to get one and the same job. */
    uint32_t logical_block, physical_block;
    load_files files;  /* if there are several; the range is then the longest's */
    uint64_t stall_ns; /* as asked for; 0 if it was not */
};

/*
 * Also finds an engine for the job. Fit every job before running any: this is where a bad record
 * size or too little memory is found.
 */
bool job_fit(const struct load_spec *spec, const struct job_range *where, struct job *job,
             struct error *error);

#endif
