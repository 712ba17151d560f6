/* What a power cut left of acknowledged writes. Offsets count from the start of the target. */
#ifndef RAWIO_CMD_POWERCUT_DURABILITY_H
#define RAWIO_CMD_POWERCUT_DURABILITY_H

#include "result/document.h"

struct durability {
    char id[ID_LIMIT];
    enum verdict verdict; /* never VERDICT_PASS */
    remark_list reasons;
    remark_list blind_spots;
    warning_list warnings;

    /* The run that wrote. */
    char run_started[32]; /* ISO 8601, UTC */
    uint64_t offset;
    uint64_t size_bytes;
    uint64_t record_bytes;
    uint32_t workers;
    bool dsync;
    uint64_t receipts;
    uint64_t damaged_receipt_bytes;
    uint64_t acknowledged; /* writes, by the receipts and by what later writes say */

    /* The findings. */
    bool checked; /* all of the range was read and judged */
    uint64_t lost;
    uint64_t oldest_lost_writes; /* so many writes from the end, itself included */
    double oldest_lost_seconds;  /* from its receipt to the last; NAN if it has none */
    uint64_t torn;               /* writes that are partly there, acknowledged or not */
    uint64_t untorn_bytes;       /* the largest aligned unit in which no tear fell; 0: none */
    uint64_t garbled_bytes;      /* neither old nor new, under writes not yet acknowledged */
    uint64_t at_rest_bytes;      /* laid out and then left alone */
    uint64_t at_rest_damaged_bytes;
    fault_list faults;       /* in order of offset */
    uint64_t unlisted_bytes; /* in faults for which the list had no room */
    struct target_facts target;
};

extern const struct schema durability_schema;

SECTION_ITEMS(struct durability, durability_list, durabilities_of, durability_section)

#endif
