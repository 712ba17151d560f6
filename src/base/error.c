#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

void error_set(struct error *error, enum error_class class, int code, const char *format, ...)
{
    /* Formatted aside, since an argument may be the old message. */
    char message[ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error->class = class;
    error->code = code;
    error->device_status = 0;
    error->undecided = false;
    TEXT_COPY(error->message, message);
    if (code != 0)
        error_append(error, ": %s", strerror(code));
}

void error_append(struct error *error, const char *format, ...)
{
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    char rest[ERROR_MESSAGE_MAX];
    TEXT_COPY(rest, error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error_append(error, "%s", rest);
}
