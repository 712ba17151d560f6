/* One open file's dealings with the page cache. */
#ifndef RAWIO_PLATFORM_PAGE_CACHE_H
#define RAWIO_PLATFORM_PAGE_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#include "load/job.h"

/* How many of the file's first `length` bytes are in memory. False if the system will not say. */
bool page_cache_count(int fd, uint64_t length, uint64_t *cached);

/* Asks that the file's clean pages be dropped, and then counts as page_cache_count() does. */
bool page_cache_drop(int fd, uint64_t length, uint64_t *cached);

/* Hints for a range, which the system is free to ignore. */
void page_cache_advise(int fd, uint64_t offset, uint64_t length, enum advice advice);
void page_cache_release(int fd, uint64_t offset, uint64_t length);

/* These two hold for every process that shares the descriptor. They fail with errno set. */
bool page_cache_read_ahead(int fd, bool wanted);
bool page_cache_bypass(int fd, bool wanted);

#endif
