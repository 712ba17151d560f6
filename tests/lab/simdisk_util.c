#include "simdisk.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

void die(const char *what)
{
    perror(what);
    exit(1);
}

double now(void)
{
    struct timespec time;

    if (clock_gettime(CLOCK_MONOTONIC, &time) != 0)
        die("simdisk: clock_gettime");
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

uint64_t scramble(uint64_t value)
{
    for (int round = 0; round < 3; round++) {
        value = (value + 0x5d15c) * 0xd1342543de82ef95;
        value ^= value >> 29;
    }
    return value;
}

/* Zeroed memory that costs nothing until it is written. */
void *sparse_alloc(uint64_t bytes)
{
    void *memory = mmap(NULL, (size_t)bytes + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED)
        die("simdisk: mmap");
    /* With huge pages, each scattered write would cost 2 MiB. */
    (void)madvise(memory, (size_t)bytes, MADV_NOHUGEPAGE);
    return memory;
}

void *sector_table(size_t entry_size)
{
    return sparse_alloc(disk.size / disk.sector * entry_size);
}
