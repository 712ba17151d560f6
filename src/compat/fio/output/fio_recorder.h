/* Follows the clones while they run, for fio's samples of bandwidth and its logs. */
#ifndef RAWIO_COMPAT_FIO_OUTPUT_FIO_RECORDER_H
#define RAWIO_COMPAT_FIO_OUTPUT_FIO_RECORDER_H

#include "compat/fio/fio_clones.h"
#include "compat/fio/input/fio_arguments.h"
#include "compat/fio/output/fio_rows.h"
#include "platform/files/file_uses.h"
#include "result/observer.h"

/* So that a status is never older. */
#define FIO_MOST_PERIOD_NS NS_PER_S

struct fio_recorder *fio_recorder_open(const struct fio_arguments *arguments,
                                       const fio_clones *clones);
void fio_recorder_close(struct fio_recorder *recorder);

/* How often it needs an interval. */
uint64_t fio_recorder_period(const struct fio_recorder *recorder);
void fio_recorder_add(struct fio_recorder *recorder, const struct interval *interval);
void fio_recorder_add_ios(struct fio_recorder *recorder, const char *load,
                          const struct finished_io *ios, size_t count);

/* From the run's results, or from the intervals so far if `document` is NULL. */
void fio_recorder_report(struct fio_recorder *recorder, const struct document *document, int error,
                         struct fio_report *report);

/* Adds the paths of the logs, which last as long as the recorder. */
void fio_recorder_list_logs(const struct fio_recorder *recorder, file_uses *uses);
void fio_recorder_save_logs(struct fio_recorder *recorder, message_list *errors);

#endif
