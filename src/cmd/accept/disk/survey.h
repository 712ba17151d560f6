/* A look at the ends of a disk and at samples of a run's range: whose data lies there? */
#ifndef RAWIO_CMD_ACCEPT_DISK_SURVEY_H
#define RAWIO_CMD_ACCEPT_DISK_SURVEY_H

#include "cmd/accept/accept_state.h"
#include "scan/pass.h"

#define SURVEY_MOST_STAMPS 64
#define SURVEY_MOST_UNREADABLE 512

#define PROBE_SAMPLES 64

/* Between the samples that the probe writes in a span. */
static inline uint64_t probe_stride(struct span span, uint64_t block)
{
    return max_u64(round_down(span.length / PROBE_SAMPLES, block), block);
}

/* How many sectors bore it: at each end of the range, and in the samples between. */
struct seen_stamp {
    struct data_stamp stamp;
    uint64_t at_start, samples, at_end;
};

/* Foreign data is neither blank, nor rawio's, nor a damaged or torn sector of this run's. */
struct survey {
    bool marked; /* with this run's data */
    bool blank;  /* nothing was foreign */
    bool foreign_at_ends;
    bool data_at_ends;                            /* of any kind */
    uint64_t fingerprint, sample_fingerprint;     /* 0 if what it covers is blank or nothing */
    struct seen_stamp stamps[SURVEY_MOST_STAMPS]; /* of any acceptance run's data */
    size_t stamp_count;
    struct fault unreadable[SURVEY_MOST_UNREADABLE];
    size_t unreadable_count;
    struct pass_counts counts;
};

/* These only read. An unreadable sector is no failure. */
typedef bool survey_function(const struct accept_state *state, const struct job *job,
                             struct target *target, struct survey *survey, struct error *error);

survey_function survey_take;

/* Reads one block of each of the run's first few faults, and fills only `unreadable`. */
survey_function survey_faults;

bool survey_saw_run(const struct survey *survey, uint64_t run);

/* Whether a sector that is neither blank nor intact is the run's own, torn or known to be bad. */
bool survey_explains(const struct accept_state *state, const unsigned char *sector,
                     uint64_t offset);

/* Stricter, for what may be overwritten: the run's own, torn or flipped, and nothing else. */
bool sector_is_damaged_own(const struct accept_state *state, const unsigned char *sector,
                           uint64_t offset);

#endif
