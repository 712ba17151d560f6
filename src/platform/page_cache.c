#include "platform/page_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arith.h"

#define WINDOW_PAGES 16384
#define DROP_TRIES 3

/* FreeBSD's mincore() sees only pages that we have mapped. This maps those that are in memory. */
#ifndef MAP_PREFAULT_READ
#define MAP_PREFAULT_READ 0
#endif

bool page_cache_count(int fd, uint64_t length, uint64_t *cached)
{
    uint64_t page = (uint64_t)getpagesize(), pages = 0;
    unsigned char present[WINDOW_PAGES];
    *cached = 0;
    for (uint64_t at = 0; at < length; at += WINDOW_PAGES * page) {
        size_t size = (size_t)min_u64(length - at, WINDOW_PAGES * page);
        void *window = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_PREFAULT_READ, fd, (off_t)at);
        if (window == MAP_FAILED)
            return false;
        bool known = mincore(window, size, (void *)present) == 0;
        munmap(window, size);
        if (!known)
            return false;
        for (size_t i = 0; i * page < size; i++)
            pages += present[i] & 1;
    }
    *cached = min_u64(length, pages * page);
    return true;
}

void page_cache_advise(int fd, uint64_t offset, uint64_t length, enum advice advice)
{
    static const int words[] = {[ADVICE_RANDOM] = POSIX_FADV_RANDOM,
                                [ADVICE_SEQUENTIAL] = POSIX_FADV_SEQUENTIAL,
                                [ADVICE_NO_REUSE] = POSIX_FADV_NOREUSE};
    if (advice != ADVICE_NONE)
        (void)posix_fadvise(fd, (off_t)offset, (off_t)length, words[advice]);
}

void page_cache_release(int fd, uint64_t offset, uint64_t length)
{
    (void)posix_fadvise(fd, (off_t)offset, (off_t)length, POSIX_FADV_DONTNEED);
}

bool page_cache_drop(int fd, uint64_t length, uint64_t *cached)
{
    /* A page that read-ahead still has locked is passed over. The count tells of any failure. */
    for (int tries = 1;; tries++) {
        page_cache_release(fd, 0, 0);
        if (!page_cache_count(fd, length, cached))
            return false;
        if (*cached == 0 || tries == DROP_TRIES)
            return true;
    }
}

bool page_cache_read_ahead(int fd, bool wanted)
{
    errno = posix_fadvise(fd, 0, 0, wanted ? POSIX_FADV_NORMAL : POSIX_FADV_RANDOM);
    return errno == 0;
}

bool page_cache_bypass(int fd, bool wanted)
{
    int flags = fcntl(fd, F_GETFL);
    return flags != -1 && fcntl(fd, F_SETFL, wanted ? flags | O_DIRECT : flags & ~O_DIRECT) == 0;
}
