/* The priorities of I/Os, with Linux's classes and numbers. */
#ifndef RAWIO_LOAD_PRIORITY_H
#define RAWIO_LOAD_PRIORITY_H

#include "load/io.h"

#define PRIORITY_CLASS_SHIFT 13
#define LOWEST_PRIORITY_LEVEL 7
#define MOST_PRIORITY_SHARES 16

enum io_class { IO_CLASS_NONE, IO_CLASS_REALTIME, IO_CLASS_BEST_EFFORT, IO_CLASS_IDLE };
extern const char *const io_class_names[];

static inline uint16_t priority_of(uint64_t io_class, uint64_t level)
{
    return (uint16_t)(io_class << PRIORITY_CLASS_SHIFT | level);
}

static inline enum io_class priority_class(uint16_t priority)
{
    return (enum io_class)(priority >> PRIORITY_CLASS_SHIFT);
}

static inline uint32_t priority_level(uint16_t priority)
{
    return priority & LOWEST_PRIORITY_LEVEL;
}

/* Which of a load's I/Os have a priority other than the load's. */
struct priority_shares {
    unsigned count;
    struct priority_share {
        enum io_op op;
        uint32_t bytes; /* it is a share of the I/Os of this length; 0 for any */
        uint32_t pct;
        uint16_t priority;
    } items[MOST_PRIORITY_SHARES];
};

/* OP/BYTES/PCT/CLASS/LEVEL for each share, parted by colons: "r/65536/25/1/0:w/0/10/3/0". */
typedef char priority_shares_text[MOST_PRIORITY_SHARES * sizeof "r/67108864/100/1/0:"];

void priority_shares_format(const struct priority_shares *shares, priority_shares_text text);

/* Of a text that priority_shares_format() made. */
struct priority_shares priority_shares_of(const char *text);

/* The share that an I/O falls in with a draw from 0 to 99; shares->count if there is none. */
static inline unsigned priority_shares_pick(const struct priority_shares *shares,
                                            const struct io *io, uint32_t draw)
{
    for (unsigned i = 0; i < shares->count; i++) {
        const struct priority_share *share = &shares->items[i];
        if (share->op != io->op || (share->bytes && share->bytes != io->length))
            continue;
        if (draw < share->pct)
            return i;
        draw -= share->pct;
    }
    return shares->count;
}

#endif
