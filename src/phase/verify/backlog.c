#include "phase/verify/backlog.h"

#include <stdlib.h>

/* Of writes that begin together, the longest comes first. */
static int by_place(const void *a, const void *b)
{
    const struct backlog_write *one = a, *other = b;
    if (one->file != other->file)
        return one->file > other->file ? 1 : -1;
    if (one->offset != other->offset)
        return one->offset > other->offset ? 1 : -1;
    return (one->length < other->length) - (one->length > other->length);
}

static bool lies_within(const struct backlog_write *write, const struct backlog_write *earlier)
{
    return write->file == earlier->file &&
           write->offset + write->length <= earlier->offset + earlier->length;
}

void backlog_sort(struct backlog *backlog)
{
    struct backlog_write *writes = backlog->writes;
    size_t sorted = 1, kept = 1;
    while (sorted < backlog->count && by_place(&writes[sorted - 1], &writes[sorted]) <= 0)
        sorted++;
    if (sorted < backlog->count)
        qsort(writes, backlog->count, sizeof *writes, by_place);
    for (size_t i = 1; i < backlog->count; i++)
        if (!lies_within(&writes[i], &writes[kept - 1]))
            writes[kept++] = writes[i];
    backlog->count = kept;
}
