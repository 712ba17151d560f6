/*
 * Lists that only the parent reads. A fork copies an entry for each page of memory, so with lists
 * that grow with the jobs, starting every job's workers would take the square of their number.
 */
#ifndef RAWIO_PROCESS_WITHHELD_H
#define RAWIO_PROCESS_WITHHELD_H

#include "base/text.h"

/* Until withhold_no_more(), a worker that reads the LIST's items may crash. The LIST may grow. */
#define WITHHOLD(list) withhold(&(list), sizeof *(list).items)
void withhold_buffer(const struct buffer *buffer);
void withhold(const void *list, size_t item_size);
void withhold_no_more(const void *list);

/* The pool calls these around its forks, and the last in each worker. */
void withheld_hide(void);
void withheld_show(void);
void withheld_forget(void);

#endif
