#include "result/observer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"
#include "base/units.h"

#define RATE_WINDOW_NS NS_PER_S

struct progress progress_measure(struct progress_meter *meter, uint64_t elapsed_ns,
                                 struct series_point done, double fraction)
{
    if (elapsed_ns - meter->newer.at_ns >= RATE_WINDOW_NS) {
        meter->older = meter->newer;
        meter->newer = (struct progress_mark){elapsed_ns, done};
    }
    double window = seconds_from_ns(elapsed_ns - meter->older.at_ns);
    fraction = fmin(1, fraction);
    return (struct progress){
        .fraction = fraction,
        .bytes_per_s = (double)(done.bytes - meter->older.done.bytes) / window,
        .iops = (double)(done.ios - meter->older.done.ios) / window,
        .seconds_left = fraction > 0 ? seconds_from_ns(elapsed_ns) * (1 / fraction - 1) : NAN,
    };
}

void observer_progress(const struct observer *observer, const struct progress *lines, size_t count)
{
    if (observer && observer->progress)
        observer->progress(lines, count);
}

void observer_note(const struct observer *observer, const char *format, ...)
{
    if (!observer || !observer->note)
        return;
    char text[2 * ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    observer->note(text);
}
