/* The share that each operation has of a load's I/Os. */
#ifndef RAWIO_LOAD_MIX_H
#define RAWIO_LOAD_MIX_H

#include "load/io.h"

/* Writes take what the others leave, so a mix that nobody has set is one that the guard sees. */
struct mix {
    uint32_t read_pct;
    uint32_t trim_pct; /* 100; or 50, where each record is trimmed and then written */
};

uint32_t mix_pct(struct mix mix, enum io_op op);

/* Reads, and writes for the rest. */
static inline struct mix mix_of_reads(uint32_t pct)
{
    return (struct mix){.read_pct = pct};
}

bool mix_equal(struct mix one, struct mix other);

/* The one test of whether the guard must run. */
bool mix_changes_target(struct mix mix);

#endif
