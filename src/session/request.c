#include "session/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "load/profile.h"

uint64_t request_stall_ns(const struct request *request)
{
    return request->stall_ns ? request->stall_ns : DEFAULT_IO_STALL_NS;
}

bool request_preconditions(const struct request *request)
{
    const struct profile *profile = profile_named(request->profile);
    return profile && profile->preconditions && !request->read_only;
}

string_list request_all_targets(const struct request *request)
{
    string_list all = {0};
    FOR_EACH (const char *, path, request->targets)
        *LIST_ADD(all) = *path;
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (spec->on)
            *LIST_ADD(all) = spec->on;
    return all;
}

void request_note(struct request *request, const char *format, ...)
{
    char *note = *LIST_ADD(request->owned) = memory_zeroed(ERROR_MESSAGE_MAX, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, ERROR_MESSAGE_MAX, format, arguments);
    va_end(arguments);
    *LIST_ADD(request->notes) = note;
}

void request_own_axes(struct request *request, const struct load_axes *axes)
{
    *LIST_ADD(request->owned) = axes->workers.items;
    *LIST_ADD(request->owned) = axes->depths.items;
    *LIST_ADD(request->owned) = axes->records.items;
}

void request_free(struct request *request)
{
    request_own_axes(request, &request->spec.axes);
    FOR_EACH (void *, block, request->owned)
        free(*block);
    free(request->owned.items);
    free(request->targets.items);
    free(request->ids.items);
    free(request->job_files.items);
    free(request->files.items);

    free(request->given.items);
    free(request->loads.items);
    free(request->notes.items);
    free(request->overwrite_serials.items);
    free(request->outputs.items);
    *request = (struct request){0};
}

void request_note_unused(struct request *request, const char *const *names, const char *reason)
{
    FOR_EACH (const struct given_option, given, request->given)
        if (text_index(names, given->name) >= 0)
            request_note(request, "%s has no effect: %s.", given->name, reason);
}
