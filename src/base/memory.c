#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

static void *checked(void *block)
{
    if (block)
        return block;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resized(void *block, size_t count, size_t size)
{
    return checked(count > SIZE_MAX / size ? NULL : realloc(block, (count ? count : 1) * size));
}

void *list_grown(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        items = memory_resized(items, count ? count * 2 : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}
