/* --idle-prof, from the kernel's own counts: nothing runs beside the jobs to take it. */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_IDLENESS_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_IDLENESS_H

#include "platform/idle.h"

/* Starts zeroed. */
struct fio_idleness {
    bool asked, per_cpu;
    /* The first interval's end is the first moment known to follow the guard and the layout. */
    processor_tick_list before, first, last;
};

bool fio_idleness_start(struct fio_idleness *idleness, struct error *error);

/* At the end of each interval. */
void fio_idleness_sample(struct fio_idleness *idleness);

/* Of one of `last`, or of all for NULL. */
double fio_idleness_pct(const struct fio_idleness *idleness, const struct processor_ticks *one);

void fio_idleness_free(struct fio_idleness *idleness);

#endif
