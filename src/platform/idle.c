#include "platform/idle.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "platform/files/files.h"

/* The later columns, for guests, are counted in the first two as well. */
enum { IDLE_COLUMN = 3, IO_WAIT_COLUMN = 4, COLUMNS = 8 };

bool idle_read(processor_tick_list *processors, struct error *error)
{
    struct buffer text = {0};
    bool ok = file_read("/proc/stat", 16 * MIB, &text, error);
    processors->count = 0;
    for (char *at = text.data; ok && at && (at = strstr(at, "\ncpu"));) {
        at += strlen("\ncpu");
        struct processor_ticks ticks = {.number = (unsigned)strtoul(at, &at, 10)};
        for (int column = 0; column < COLUMNS && *at == ' '; column++) {
            uint64_t count = strtoull(at, &at, 10);
            ticks.all += count;
            ticks.idle += column == IDLE_COLUMN || column == IO_WAIT_COLUMN ? count : 0;
        }
        *LIST_ADD(*processors) = ticks;
    }
    buffer_free(&text);
    return ok &&
           (processors->count > 0 || FAIL(error, ERROR_USAGE, "/proc/stat lists no processor"));
}
