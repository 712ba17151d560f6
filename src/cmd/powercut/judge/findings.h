/*
 * Judges what was read after a cut, with no I/O and no clock. The range is read twice: first to
 * learn what had been acknowledged, then to hold each sector against that. Nothing here points to
 * memory that a worker could change, so the structs may be shared.
 */
#ifndef RAWIO_CMD_POWERCUT_JUDGE_FINDINGS_H
#define RAWIO_CMD_POWERCUT_JUDGE_FINDINGS_H

#include "cmd/powercut/judge/receipts.h"
#include "result/faults.h"

/* What is known of a run's writes, from its receipts and from the stamps on the disk. */
struct known_writes {
    uint64_t run;
    bool on_disk;                    /* some sector is the run's */
    struct data_stamp newest_layout; /* of any run */
    uint64_t newest_run;
    bool began; /* so the layout had been acknowledged */
    bool ended;
    bool receipts_missing; /* damage took some, and nothing else vouches for their writes */
    uint64_t settled;      /* every write before this one was acknowledged */
    bool acknowledged[PLAN_MOST_LAG]; /* and so were these, counted from it */
    uint64_t issued;                  /* one more than the last write that left a trace */
};

/* A pass's `inspect`, for a struct known_writes. */
void known_writes_learn(void *context, const unsigned char *data, struct span span);

/* Once, after all of the range. */
void known_writes_add_receipts(struct known_writes *known, const struct receipts *receipts);

/* One record, while its sectors come in. */
struct record_state {
    uint64_t offset;
    bool at_rest;
    bool in_flight;  /* a write to it may have been under way */
    uint64_t first;  /* the first write to it */
    uint64_t due;    /* how many writes to it were acknowledged */
    uint64_t oldest; /* the fewest that any of its sectors shows */
    uint64_t last;   /* the number that the sector before showed */
    bool torn;
    struct data_stamp stamp; /* of the sector before */
};

struct findings {
    struct write_plan plan;
    const struct known_writes *known;
    uint32_t block; /* faults are whole logical blocks */
    struct record_state record;
    uint64_t lost, oldest_lost, torn, untorn_bytes, garbled_bytes, at_rest_damaged_bytes;
    uint64_t faulty_to;
    uint64_t unlisted_bytes;
    fault_array faults;
    struct fault room[FAULTS_MOST];
};

void findings_start(struct findings *findings, const struct write_plan *plan,
                    const struct known_writes *known, uint32_t block);

/* A pass's `inspect`, for a struct findings. The spans come in order. */
void findings_judge(void *context, const unsigned char *data, struct span span);

/* Adds what could not be read, and fills in the report's figures and faults. */
void findings_finish(struct findings *findings, const fault_array *unreadable,
                     const struct receipts *receipts, struct durability *durability);

#endif
