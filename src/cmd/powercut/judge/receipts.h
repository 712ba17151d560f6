/* Receipts as text: a heading, then a line for each acknowledged write. See docs/formats.md. */
#ifndef RAWIO_CMD_POWERCUT_JUDGE_RECEIPTS_H
#define RAWIO_CMD_POWERCUT_JUDGE_RECEIPTS_H

#include "cmd/powercut/write_plan.h"

#define RECEIPTS_MAGIC "rawio-powercut"

/* Short enough for a pipe to take whole. */
struct receipt_line {
    char text[160];
};

struct receipt_line receipts_heading(const struct write_plan *plan);

/* Of a write or of the run's end, `ms` after the writes began. */
struct receipt_line receipt_for(const struct write_plan *plan, struct mark mark, uint32_t ms);

struct receipt {
    uint32_t write;
    uint32_t ms;
};

/* Starts zeroed, and list.items is the caller's to free. */
struct receipts {
    bool headed; /* if not, nothing else is set */
    struct write_plan plan;
    LIST(struct receipt) list;
    uint32_t settled; /* the most that any line says */
    bool ended;
    /* Between good lines; and after the last, if a receipt would fit there. */
    uint64_t damaged_gaps, damaged_bytes;
    uint64_t missing_below; /* damage took no receipt of this write or a later one */
};

/*
 * Takes any prefix of a run's receipts, with other text around them and damage amid them. Of
 * several runs it takes the last. ERROR_USAGE for text that is no such prefix.
 */
bool receipts_parse(const struct buffer *text, struct receipts *receipts, struct error *error);

#endif
