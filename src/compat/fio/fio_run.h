/* What one `rawio fio` holds from its start to its end. */
#ifndef RAWIO_COMPAT_FIO_FIO_RUN_H
#define RAWIO_COMPAT_FIO_FIO_RUN_H

#include "compat/fio/fio_files.h"
#include "compat/fio/input/fio_arguments.h"
#include "compat/fio/output/fio_destination.h"
#include "compat/fio/output/fio_recorder.h"
#include "process/placement.h"
#include "terminal/output.h"

#define SIGNAL_STATUS 128

struct fio_run {
    struct fio_arguments arguments;
    fio_clones clones;
    load_list planned; /* the clones' loads, for the guard */
    struct placements placements;
    fio_files files;
    file_uses uses;
    struct fio_recorder *recorder;
    const struct observer *display;
    struct observer observer;
    struct document *document;
    struct fio_destination destination;
    struct fio_idleness idleness;
    int failed_jobs; /* in the last report */
    bool by_link;
    bool warned; /* in a report that the terminal shows */
    uint64_t started, status_ns, reported_ns;
    uint64_t asked_at, reported_when_asked_ns; /* by SIGUSR1; 0 if no status is due */
};

static inline bool fio_report_is_saved(const struct fio_run *run)
{
    return run->destination.kind == FIO_TO_FILE;
}

#endif
