#include "process/withheld.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/arith.h"
#include "base/schema_field.h"
#include "base/units.h"

#define LARGE_BLOCK (128 * KIB)

struct withheld {
    const void *list;
    size_t item_size;
};

static LIST(struct withheld) lists;

void withhold(const void *list, size_t item_size)
{
#ifdef __GLIBC__
    /* Or large blocks would come to lie in the heap, which keeps their pages once they are free. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
#endif
    *LIST_ADD(lists) = (struct withheld){list, item_size};
}

void withhold_buffer(const struct buffer *buffer)
{
    _Static_assert(offsetof(struct buffer, length) == offsetof(struct any_list, count),
                   "a buffer must begin as a list of bytes does");
    withhold(buffer, 1);
}

void withhold_no_more(const void *list)
{
    for (size_t i = lists.count; i-- > 0;)
        if (lists.items[i].list == list)
            lists.items[i] = lists.items[--lists.count];
}

void withheld_forget(void)
{
    lists.count = 0;
}

/* The BSDs copy no page tables at a fork. */
static void set_inherited(bool inherited)
{
#ifdef __linux__
    uint64_t page = (uint64_t)getpagesize();
    FOR_EACH (const struct withheld, each, lists) {
        struct any_list list = any_list_at(each->list);
        size_t bytes = list.count * each->item_size;
        size_t lead = (size_t)(round_up((uintptr_t)list.items, page) - (uintptr_t)list.items);
        if (bytes >= LARGE_BLOCK + page)
            madvise(list.items + lead, (size_t)round_down(bytes - lead, page),
                    inherited ? MADV_DOFORK : MADV_DONTFORK);
    }
#else
    (void)inherited;
#endif
}

void withheld_hide(void)
{
    set_inherited(false);
}

void withheld_show(void)
{
    set_inherited(true);
}
