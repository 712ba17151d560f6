#include "model/observer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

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
