/* Heap memory for bookkeeping, and growing lists. I/O buffers come from process/process.h. */
#ifndef RAWIO_BASE_MEMORY_H
#define RAWIO_BASE_MEMORY_H

#include <stddef.h>

/* These never return NULL: they call the handler, which must not return. The default aborts. */
void memory_on_exhaustion(void (*handler)(void));
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resized(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* A list starts zeroed and is freed with free(list.items). Adding moves its items. */
#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }

/* Items that lie elsewhere, as in shared memory or in a list. They are never moved or freed. */
#define ARRAY(type)   \
    struct {          \
        type *items;  \
        size_t count; \
    }

/* Adds a zeroed item and gives its address. */
#define LIST_ADD(list)                                                            \
    ((list).items = list_grown((list).items, (list).count, sizeof *(list).items), \
     &(list).items[(list).count++])

/* FOR_EACH (const struct result, result, document->results) */
#define FOR_EACH(type, item, list) \
    for (type *item = (list).items; item && item < (list).items + (list).count; item++)

void *list_grown(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
